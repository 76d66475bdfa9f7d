"""Designs to start from. Their rates and sizes are invented (model-labelled), not measured."""

from pathlib import Path

from designer.design.file import load_design
from designer.design.model import Design

EXAMPLES = (
    "blog",
    "shop",
    "address-book",
    "cosmicworks",
    "blog-platform",
    "assistant",
    "device-dashboard",
)


def example_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.design.json")


def load_example(name: str) -> Design:
    """`name` is one of EXAMPLES."""
    return load_design(example_path(name))
