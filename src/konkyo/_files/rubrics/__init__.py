"""Rubric files: reading, checking, drafting and writing them."""

from konkyo._files.rubrics.checking import rubric_notes
from konkyo._files.rubrics.draft_text import draft_to_yaml
from konkyo._files.rubrics.drafting import draft_rubric
from konkyo._files.rubrics.proposals import propose_rubric
from konkyo._files.rubrics.reading import parse_rubric, read_rubric, rubric_from_dict
from konkyo._files.rubrics.writing import rubric_to_dict, rubric_to_yaml

__all__ = [
    "draft_rubric",
    "draft_to_yaml",
    "parse_rubric",
    "propose_rubric",
    "read_rubric",
    "rubric_from_dict",
    "rubric_notes",
    "rubric_to_dict",
    "rubric_to_yaml",
]
