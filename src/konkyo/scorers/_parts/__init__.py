"""What several scorers are made of."""
