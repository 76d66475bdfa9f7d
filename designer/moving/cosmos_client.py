"""Connects to a user's Cosmos DB, and says what went wrong without repeating a secret."""

import binascii
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from designer.errors import InputError

if TYPE_CHECKING:
    from azure.cosmos import CosmosClient

_FORM = (
    "Give a Cosmos DB database as https://ACCOUNT.documents.azure.com/DATABASE, "
    "and its key in the environment variable COSMOS_KEY."
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _address(uri: str) -> tuple[str, str]:
    """The account's endpoint, and the database's name. Only an emulator may go without TLS."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        raise InputError(_FORM) from None
    is_safe = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
    name = parts.path.strip("/")
    if not (is_safe and parts.hostname and name) or "/" in name or set(uri) & set("@;?#"):
        raise InputError(_FORM)
    return f"{parts.scheme}://{parts.netloc}", unquote(name)


def _credential() -> Any:
    if key := os.environ.get("COSMOS_KEY"):
        return key
    try:
        return import_module("azure.identity").DefaultAzureCredential()
    except ImportError:
        raise InputError(
            "Set COSMOS_KEY, or install azure-identity to sign in with Microsoft Entra."
        ) from None


@contextmanager
def connected(uri: str, failure: str, **options: Any) -> Iterator[tuple["CosmosClient", str]]:
    """A client and the database's name. The SDK's errors, also from inside the block, become
    "`failure`: why"."""
    endpoint, name = _address(uri)
    try:
        from azure.core.exceptions import AzureError
        from azure.cosmos import CosmosClient
    except ImportError:
        raise InputError("Cosmos DB needs its SDK. Run: pip install azure-cosmos") from None
    try:
        # Only the address that was given is used, which also suits an emulator behind a port.
        with CosmosClient(
            endpoint, _credential(), enable_endpoint_discovery=False, **options
        ) as client:
            yield client, name
    except binascii.Error:
        raise InputError(f"{failure}: COSMOS_KEY is not an account's key.") from None
    except AzureError as error:
        raise InputError(f"{failure}: {problem_in(error)}") from None


def problem_in(error: Exception) -> str:
    return " ".join(str(error).split("\n")[:2])[:300]
