"""Global secondary indexes: read-only copies of a container under another key, kept up by Azure.

They are weighed once the layout is chosen, since one can be added to any container. Only reads use
them: they lag behind their source, so a write that looked there could miss what it has to change.
"""
