"""Tells from its content what kind of file something is."""

import re
from typing import Literal, get_args

from designer.errors import InputError
from designer.importers.documents.reader import next_value
from designer.importers.documents.shell import Malformed, read_value
from designer.importers.folders import SQL_SUFFIXES, suffix
from designer.importers.models.files import before_models
from designer.importers.sources import Window
from designer.importers.sql.recognition import looks_like_sql
from designer.importers.streams import NotImportable

Kind = Literal["sql", "documents", "schema", "models"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_SCHEMA_MARK = re.compile(
    r'"\$schema"\s*:\s*"https?://json-schema\.org|"type"\s*:\s*"object"'
    r'|"(?:openapi|swagger)"\s*:\s*"\d'
)
_LIST_OF_SCHEMAS = re.compile(r'\[\s*\{[^{}]*?"\$schema"\s*:\s*"https?://json-schema\.org')
_SCHEMA_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_SCHEMA_KEYS = frozenset(
    {"type", "bsonType", "$ref", "properties", "enum", "oneOf", "anyOf", "allOf"}
)


def recognise_kind(window: Window) -> Kind:
    text = window.text
    start = next_value(text)
    if not text.startswith(("[", "{"), start) and suffix(window.name) in SQL_SUFFIXES:
        return "sql"  # even if it holds only comments, as a migration may
    from designer.importers.schemas.files import VALIDATOR, is_schema_text, is_yaml_schema

    if text.startswith("[", start):
        is_schema = VALIDATOR.search(text) or _LIST_OF_SCHEMAS.match(text, start)
        return "schema" if is_schema else "documents"
    if text.startswith("{", start):
        return _kind_of_object(window, start)
    # A dump's rows or a schema's descriptions may quote models.
    before = before_models(text)
    if before is not None and not (looks_like_sql(before) or is_yaml_schema(text)):
        return "models"
    if is_schema_text(window):
        return "schema"
    if suffix(window.name) not in (".js", ".yaml", ".yml") and looks_like_sql(text):
        return "sql"
    if text.lstrip().startswith(("mongodb://", "mongodb+srv://")):
        raise InputError("Import a running MongoDB on the command line, with “nestwise infer”.")
    if not text.strip():
        raise NotImportable(window.name, "is empty")
    raise NotImportable(
        window.name,
        "does not look like SQL, JSON documents, a JSON Schema or Mongoose or Prisma models. "
        "If it is one of these, say which kind",
    )


def _kind_of_object(window: Window, start: int) -> Kind:
    from designer.importers.schemas.files import VALIDATOR

    try:
        first, end = read_value(window.text, start)
    except Malformed:
        marked = _SCHEMA_MARK.search(window.text) or VALIDATOR.search(window.text)
        return "schema" if marked else "documents"
    if isinstance(first.get("format"), int) and isinstance(first.get("entities"), list):
        raise NotImportable(
            window.name, "is already a design file. Open it instead of importing it"
        )
    if "_id" in first:
        return "documents"
    if VALIDATOR.search(window.text, start, end) or "json-schema.org" in str(first.get("$schema")):
        return "schema"
    if first.keys() & {"openapi", "swagger"} and first.keys() & {"paths", "components", "info"}:
        return "schema"
    parts = first.get("properties") or first.get("$defs") or first.get("definitions")
    if isinstance(first.get("items"), dict) and first.get("type") == "array":
        parts = {"items": first["items"]}
    if isinstance(options := first.get("oneOf") or first.get("anyOf") or first.get("allOf"), list):
        parts = parts or dict(enumerate(options))
    inner = (
        [part for part in parts.values() if isinstance(part, dict)]
        if isinstance(parts, dict)
        else []
    )
    describes = any(not _SCHEMA_KEYS.isdisjoint(part) for part in inner)
    # Documents have "properties" too, as Notion's pages do, but with types of their own.
    types = (part["type"] for part in inner if isinstance(part.get("type"), str))
    if first.keys().isdisjoint(
        _SCHEMA_KEYS - {"properties"} | {"required", "$defs", "definitions"}
    ):
        describes = describes and all(kind in _SCHEMA_TYPES for kind in types)
    is_of_object = first.get("type", "object") in ("object", "array", ["object", "null"])
    return "schema" if describes and is_of_object else "documents"
