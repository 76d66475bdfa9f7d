"""Makes one entity of the sources that describe one collection or table.

The rules come from code, and the counts and sizes from data. A note says where they disagree.
"""
