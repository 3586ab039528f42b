"""The papers' experiments, on any marked sheet."""
