"""Tells a full disk from other faults, whichever part of the server ran into it."""

import errno
import shutil
import sqlite3
from secrets import token_hex
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.cache.backends.db import DatabaseCache
from django.utils import timezone

_POSTGRESQL_DISK_FULL = "53100"
# With less than this free, SQLite cannot make the files that it keeps beside a database.
_NO_ROOM_BYTES = 100_000
_WHAT_TO_DO = "What was saved before is safe. Ask whoever runs Nestwise to free some space."
DATABASE_FULL = f"The disk that holds the database is full, so nothing can be saved. {_WHAT_TO_DO}"
TEMPORARY_FULL = (
    f"The server’s disk for temporary files is full, so this could not be done. {_WHAT_TO_DO}"
)


def full_disk(error: BaseException | None) -> str | None:
    """What to tell the user, if that is what lies behind `error`."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return TEMPORARY_FULL
        if getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL or _is_sqlite_full(error):
            return DATABASE_FULL
        error = error.__cause__ or error.__context__
    return None


def _is_sqlite_full(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        return shutil.disk_usage(settings.DATA_DIR).free < _NO_ROOM_BYTES
    return code == sqlite3.SQLITE_FULL


class Cache(DatabaseCache):
    """Django's hides a write that failed, which the rate limits then take for too many requests."""

    def add(self, key: Any, *arguments: Any, **named: Any) -> bool:
        is_added = super().add(key, *arguments, **named)
        if not (is_added or self.has_key(key)):
            # Any write will do, to raise what the database has to say.
            Session.objects.create(session_key=token_hex(16), expire_date=timezone.now()).delete()
        return is_added
