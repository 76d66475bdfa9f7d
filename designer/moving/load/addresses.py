"""Tells the address of a database from the name of a file."""

import re

MONGODB = re.compile(r"mongodb(\+srv)?://")
POSTGRESQL = re.compile(r"postgres(ql)?://")
COSMOS = re.compile(r"https?://")
# By target, for those whose servers can be loaded.
EXAMPLE_SERVERS = {
    "mongodb": "mongodb://localhost",
    "cosmos": "https://ACCOUNT.documents.azure.com",
}


def is_address(text: str) -> bool:
    """Or a mistyped one. No message may repeat it, since it may hold a password."""
    return bool(re.search(r"://|:[^\\/]*@|^(mongodb|postgres\w*|https?):|(Key|password)=", text))
