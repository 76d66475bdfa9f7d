"""Tells the address of a database from the name of a file."""

import re

MONGODB = re.compile(r"mongodb(\+srv)?://")
POSTGRESQL = re.compile(r"postgres(ql)?://")
COSMOS = re.compile(r"https?://")


def is_address(text: str) -> bool:
    """Or a mistyped one. No message may repeat it, since it may hold a password."""
    return bool(re.search(r"://|:[^\\/]*@|^(mongodb|postgres\w*|https?):|(Key|password)=", text))
