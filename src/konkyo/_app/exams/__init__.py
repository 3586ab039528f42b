"""Exams in progress: what the marking app stores, and what it asks a person to mark next.

The unit of work is a *card*: one text, standing for every student who wrote exactly that.
"""
