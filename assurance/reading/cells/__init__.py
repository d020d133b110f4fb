"""From cells of text to values.

Each parser takes a column's cells, `text`, beside the `_file` that each is from. It tries the one cast that reads a
tidy column, and looks harder only at the cells that are left.
"""
