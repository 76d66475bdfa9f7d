"""The stored documents, keys and indexes, and the steps of each operation.

This is the only package that knows what a strategy does to documents. Start at `model.Layout`.
"""
