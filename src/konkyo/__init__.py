"""Marks written exam answers, with the words that earned each mark."""
