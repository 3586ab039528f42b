"""Files of answers, read as sheets."""
