"""The folder, outside the package, that holds the database and the secret key."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path

from designer.errors import InputError


def data_folder() -> Path:
    given = os.environ.get("NESTWISE_DATA")
    folder = Path(given).expanduser() if given else user_data_path("nestwise", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {folder} as the data folder: {error.strerror}.") from None
    return folder.resolve()


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists() or not path.stat().st_size:
        # Processes that start together may each append a line. They all read the first.
        path.touch(mode=0o600)
        with path.open("a") as file:
            file.write(f"{secrets.token_urlsafe(50)}\n")
    return path.read_text().partition("\n")[0]
