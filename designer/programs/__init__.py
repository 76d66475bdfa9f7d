"""Generated code: a tree of statements, its builder, a printer for each language, and helpers."""
