"""An exam in progress: its students, answers and marks, their history, and the steps that change them.

The unit of work is a *card*: one text, standing for every student who wrote exactly that.
"""
