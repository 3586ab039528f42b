"""The two papers: their networks, losses, training and experiments."""
