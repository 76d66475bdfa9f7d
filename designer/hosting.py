"""Reads the address at which a team reaches Nestwise."""

from urllib.parse import SplitResult, urlsplit

from designer.errors import InputError


def public_address(text: str) -> SplitResult:
    """The parts of NESTWISE_URL, all empty when it is not set."""
    try:
        address = urlsplit(text.strip().rstrip("/").lower())
        is_plain = address.hostname and address.port != 0 and not any(address[2:])
        if not text.strip() or (is_plain and address.scheme in ("http", "https")):
            return address
    except ValueError:
        pass
    raise InputError("NESTWISE_URL must be an address with no path: https://nestwise.example.com")
