"""Scorers: each learns one question, and predicts scores, their chances and their evidence."""
