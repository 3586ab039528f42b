"""`reader`: an entailment model reads each answer against what the rubric says a right answer claims."""
