"""What CouchDB and Couchbase allow, and what they add to a document."""

# The default of CouchDB's `max_document_size` since 3.0.
DOCUMENT_BYTES = 8_000_000
# Couchbase's size-limitations. Neither can be raised.
COUCHBASE_KEY_BYTES = 250
COUCHBASE_DOCUMENT_BYTES = 20 * 2**20
# With their types in JSON Schema.
SYSTEM_FIELDS = {
    "_rev": "string", "_deleted": "boolean", "_attachments": "object", "_conflicts": "array",
    "_revisions": "object",
}  # fmt: skip
