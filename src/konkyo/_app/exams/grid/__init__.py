"""Marking a class in groups: a person sees every answer, a screen of like ones at a time."""
