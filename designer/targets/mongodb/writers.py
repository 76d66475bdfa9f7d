"""What an export holds, in the order to show it."""

from designer.exports import diagram, mermaid, readme, samples
from designer.targets.mongodb.exports import (
    mongoose,
    pydantic_models,
    schemas,
    setup,
    typescript,
    validators,
)
from designer.targets.mongodb.queries import export as queries

WRITERS = (
    schemas.files,
    samples.files,
    validators.files,
    setup.files,
    queries.files,
    mongoose.files,
    typescript.files,
    pydantic_models.files,
    diagram.files,
    mermaid.files,
    readme.files,
)
