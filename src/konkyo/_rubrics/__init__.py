"""Rubric files, and the mechanical rules that they hold."""

from konkyo._rubrics.checking import rubric_notes
from konkyo._rubrics.drafting import draft_rubric, draft_to_yaml
from konkyo._rubrics.reading import parse_rubric, read_rubric, rubric_from_dict
from konkyo._rubrics.rules import Ruling, apply_rules
from konkyo._rubrics.wording import measure_length
from konkyo._rubrics.writing import rubric_to_dict, rubric_to_yaml

__all__ = [
    "Ruling",
    "apply_rules",
    "draft_rubric",
    "draft_to_yaml",
    "measure_length",
    "parse_rubric",
    "read_rubric",
    "rubric_from_dict",
    "rubric_notes",
    "rubric_to_dict",
    "rubric_to_yaml",
]
