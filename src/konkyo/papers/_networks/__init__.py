"""The papers' networks, and the words that they read."""
