"""Reads the profile of a running MongoDB, and never switches it on.

For the command line: a web server must not connect to an address that a visitor types.
"""

from contextlib import suppress

from bson import json_util
from pymongo.errors import OperationFailure

from designer.capture.mongodb.recordings.recording import Recording, Setting, Stretch, parsed
from designer.errors import InputError
from designer.importers.documents.natives import DECODING
from designer.importers.live import database_of
from designer.mongo_client import connected

SOURCE = "the server's profile"
_SLOW_ONLY = 1


def read_profile(uri: str, recording: Recording) -> None:
    with connected(uri, "Cannot read from MongoDB", **DECODING) as client:
        database = database_of(client)
        profile = database["system.profile"]
        # With the profiler on, our own reading adds entries, and would never come to an end.
        own = {"appName": {"$ne": "nestwise"}}
        if (newest := profile.find_one(own, ["ts"], sort=[("$natural", -1)])) is None:
            raise InputError(
                "That database has no profile, and Nestwise never switches the profiler on. "
                "Run db.setProfilingLevel(2) there while the application works, and then "
                "db.setProfilingLevel(0). A mongos has no profile: capture its log instead."
            )
        recording.begin(stretch := Stretch(SOURCE, is_profile=True))
        found = profile.find(own | {"ts": {"$lte": newest["ts"]}}, {"execStats": 0, "locks": 0})
        recording.add_documents(parsed(json_util.dumps(one)) for one in found)
        # Level -1 only asks. A user who may read the profile may still not be allowed that.
        with suppress(OperationFailure):
            if (status := database.command("profile", -1)).get("was") == _SLOW_ONLY:
                stretch.setting = Setting.of(status)
