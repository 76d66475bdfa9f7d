"""One module per command; `designer.cli` lists them."""
