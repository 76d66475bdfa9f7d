"""CouchDB, with PouchDB and Couchbase: one database of typed documents, found through views."""
