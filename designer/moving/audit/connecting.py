"""Opens the database that an address names, if it is of the design's target."""

from collections.abc import Iterator
from contextlib import contextmanager

from pymongo import ReadPreference, WriteConcern

from designer import mongo_client
from designer.advice import Advice
from designer.errors import InputError
from designer.exports import Export
from designer.importers.documents.natives import EXACT_VALUES
from designer.importers.live import database_of
from designer.moving import cosmos_client
from designer.moving.audit.database import Database
from designer.moving.audit.mongodb import MongoDatabase
from designer.targets.cosmos.target import Cosmos
from designer.targets.mongodb.target import MongoDB


@contextmanager
def opened(uri: str, advice: Advice, *, writes: bool) -> Iterator[Database]:
    target, is_mongodb = advice.target, uri.startswith(("mongodb://", "mongodb+srv://"))
    failure = f"Cannot audit {target.label}"
    if isinstance(target, MongoDB) and is_mongodb:
        with mongo_client.connected(uri, failure) as client:
            database = database_of(client).with_options(codec_options=EXACT_VALUES)
            if writes:
                # What a secondary holds may be out of date, and only an answer tells of a conflict.
                database = database.with_options(
                    read_preference=ReadPreference.PRIMARY, write_concern=WriteConcern("majority")
                )
            yield MongoDatabase(database, Export(advice))
    elif isinstance(target, Cosmos) and not is_mongodb:
        with cosmos_client.connected(uri, failure) as (account, name):
            from designer.moving.audit.cosmos import CosmosDatabase

            yield CosmosDatabase(account.get_database_client(name), Export(advice))
    elif isinstance(target, MongoDB | Cosmos):
        raise InputError(
            f"The design is for {target.label}, but the address is not. Give mongodb://HOST/"
            "DATABASE with --target mongodb, or https://ACCOUNT/DATABASE with --target cosmos."
        )
    else:
        raise InputError(f"An audit reads MongoDB or Cosmos DB, and not {target.label}.")
