"""What an export holds, in the order to show it."""

from designer.exports import diagram, mermaid, readme, samples
from designer.targets.cosmos.exports import (
    containers,
    deployment,
    pydantic_models,
    schemas,
    seed,
    typescript,
)
from designer.targets.cosmos.queries import export as queries

WRITERS = (
    schemas.files,
    samples.files,
    containers.files,
    deployment.files,
    queries.files,
    seed.files,
    typescript.files,
    pydantic_models.files,
    diagram.files,
    mermaid.files,
    readme.files,
)
