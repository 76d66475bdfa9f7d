"""What an export holds, in the order to show it."""

from designer.exports import diagram, mermaid, readme, samples
from designer.targets.couchdb.exports import schemas, setup, sqlpp

WRITERS = (
    schemas.files,
    samples.files,
    setup.files,
    sqlpp.files,
    diagram.files,
    mermaid.files,
    readme.files,
)
