"""The grader: fit, grade, save and load."""
