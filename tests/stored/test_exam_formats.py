"""The keys of the JSON that an exam stores. One may be added here, but a released one never changes."""

import json
from dataclasses import dataclass
from typing import get_type_hints

import pytest

from konkyo._core.records import Answer
from konkyo._exam.formats import dump, load, schemas
from konkyo._files.sheets.mark_cells import Notation
from konkyo._files.sheets.sheet import Entry

KEYS = [
    "max_error max_auto_error confidence tolerance",
    "encoding delimiter worksheet worksheets_are header_row id_columns student_columns name_columns keep_apart"
    " question_column text_columns score_columns evidence_columns second_score_columns ignore_columns blanks grades"
    " repeats zeros accept_scores marks_only",
    "description problem columns rows answers marked questions marked_on doubt",
    "header role letter question criterion",
    "code message message_ja",
    "score evidence marker how at",
    "key meaning mark reopened",
    "score evidence unmet rival",
    "claim contradicted_by",
    "stream questions joined_by names details",
    "language entries layout notations given_notation student_hints worksheet parts",
    "text id question scores evidence second_scores markers words extra picked comment absent scan out_of origin"
    " earlier",
    "file page sheet box image crop area folder reading kind confidence doubts empty characters unconfirmed candidates",
    "header_row headers ids question_names questions results export picked own_columns names blanks_are_absent"
    " unused_marks",
    "name text scores second_scores markers evidence comment prompt full_marks full_marks_column decision result_total"
    " result_scores result_evidence result_confidence result_reasons result_record",
    "points spellings mixes_numbers",
    "id_columns is_row_a_student student_columns name_columns likely_names ignored keep_apart",
    "name is_hidden part styles_part strings_part table_parts has_macros workbook",
    "row result automatic first had_rules award check outdated person total student place drawn taught options audited"
    " sample_scores finalised appealed after_finalising",
    "by at reason",
    "id question total decision criteria reasons confidence model",
    "score confidence probabilities evidence by_person epistemic_variance by_key unmet",
    "budget marks_are_random flags to_repeat looks rubric",
]
CHECK = [2, "2026-04-01", "quick-1", 85, 30, 1.5, 3, None]


def through_json(value):
    return json.loads(json.dumps(dump(value)))


def test_every_stored_object_keeps_its_keys():
    stored = [sorted(keys) for keys in schemas().values() if isinstance(keys, dict)]
    assert sorted(stored) == sorted(sorted(keys.split()) for keys in KEYS)


@pytest.mark.parametrize("kind", schemas())
def test_no_field_of_a_stored_class_is_left_out(kind):
    keys = schemas()[kind]
    assert sorted(keys.values() if isinstance(keys, dict) else keys) == sorted(get_type_hints(kind))


def test_what_is_stored_as_a_list_keeps_its_order():
    earlier = {"row": "r", "automatic": ["quick-1", {"A": 1}], "check": CHECK}
    earlier["options"] = {"looks": [2, 40, "sample", "quick-2", 0.9]}
    stored = [7, ["s1", "rain"], [{"text": "rain", "evidence": {"A": [[0, 4]]}, "earlier": earlier}], [1]]
    number, cells, (answer,), not_asked = entry = load(Entry, stored)
    assert (number, cells, not_asked) == (7, ["s1", "rain"], [1])
    assert answer == Answer(text="rain", evidence={"A": ((0, 4),)})
    assert (answer.earlier.automatic.model, answer.earlier.check.population, answer.earlier.check.size) == (
        "quick-1",
        85,
        30,
    )
    again = through_json(entry)[2][0]["earlier"]
    assert (again["automatic"], again["check"]) == (earlier["automatic"], CHECK)
    assert again["options"]["looks"] == earlier["options"]["looks"]


def test_numbers_that_are_keys_come_back_as_numbers():
    notation = Notation({"○": 2.0, "△": 0.5}, {2.0: "○", 0.5: "△"}, False)
    assert load(Notation, through_json(notation)) == notation


def test_a_class_with_no_schema_is_not_stored():
    @dataclass
    class Private:
        field: int = 0

    with pytest.raises(TypeError, match="Private has no stored form"):
        dump([Private()])
