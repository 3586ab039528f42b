"""Frozen types, errors and atomic files. Standard library only."""
