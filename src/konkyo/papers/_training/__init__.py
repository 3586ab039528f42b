"""Losses, the training loop and splits, for any network that is cut at its token vectors."""
