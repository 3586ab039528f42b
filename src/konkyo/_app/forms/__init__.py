"""The rubric form. The page sends what was typed, and all that it means is decided here."""
