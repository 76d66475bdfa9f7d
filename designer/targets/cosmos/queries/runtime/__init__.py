"""Source text for generated modules, which take from it only the definitions that they use.

Nestwise never imports these files. They are Python so that the linter and type checker see them.
What they hand to generated code is JSON, of type Any: only the design says what it holds.
"""
