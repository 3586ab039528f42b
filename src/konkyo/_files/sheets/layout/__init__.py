"""Which row and column of a table holds what."""
