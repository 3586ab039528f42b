"""Words and their offsets in untouched text."""
