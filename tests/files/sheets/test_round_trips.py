"""Any text and any spans survive each format."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from konkyo._core.records import Answer
from konkyo._files import read_sheet, write_results, write_sheet

AWKWARD = [
    "=", "'", '"', ",", ";", "|", "\t", "\r", "\n", "\r\n", " ", "\x00", "\ufeff", "\u2028", "_x000D_", "_x005F_", "[]",
    "[0:1]", "NA", "total", "answer", "score", "-", "1", "a", "ab", "気圧", "ｶﾞ", "𠮟", "😀", "<b>", "&amp;",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=8).map("".join)
CRITERIA = st.sampled_from(["score", "A", "a", "内容", "total", "1", "2", "max", "①", "use of evidence", "Q1"])
SCORES = st.sampled_from([0, 1, 2, 0.5, -1, 12.25])
SEEDED = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


@st.composite
def sheets(draw):
    answers = []
    for number in range(draw(st.integers(1, 4))):
        text = draw(TEXTS)
        edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)
        spans = st.lists(edges.map(sorted).map(tuple), max_size=3).map(tuple) if text else st.just(())
        answers.append(
            Answer(
                id=f"{number:03}",
                question=draw(st.sampled_from(["q1", "問2"])),
                text=text,
                scores=draw(st.dictionaries(CRITERIA, SCORES, max_size=2)),
                second_scores=draw(st.dictionaries(CRITERIA, SCORES, max_size=1)),
                evidence=draw(st.dictionaries(CRITERIA, spans, max_size=2)),
                extra=draw(
                    st.dictionaries(st.sampled_from(["name", "score", "answer", "Q2", "A"]), TEXTS.filter(bool))
                ),
            )
        )
    return answers


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
@SEEDED
@given(answers=sheets())
def test_clean_sheets(suffix, answers):
    with tempfile.TemporaryDirectory() as folder:
        write_sheet(Path(folder, f"clean{suffix}"), answers)
        assert list(read_sheet(Path(folder, f"clean{suffix}"))) == answers


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@settings(SEEDED, max_examples=30)
@given(answers=sheets())
def test_sheets_with_results(results_for, suffix, answers):
    with tempfile.TemporaryDirectory() as folder:
        clean, marked = Path(folder, f"clean{suffix}"), Path(folder, f"marked{suffix}")
        write_sheet(clean, answers)
        write_results(marked, read_sheet(clean), results_for(answers, ["score", "A"], doubtful=["001"]))
        # Marks on a row that the model sorted may have been added for that reason, so they are no random sample.
        sorted_by_model = {a.id for a in answers if a.scores and not a.scores.keys() >= {"score", "A"}}
        assert list(read_sheet(marked)) == [replace(a, picked=a.id in sorted_by_model) for a in answers]


def test_colouring_half_of_what_looks_like_an_escape_changes_no_text(results_for, tmp_path):
    write_sheet(tmp_path / "clean.xlsx", [Answer(id="1", text="_x000D_a")])
    sheet = read_sheet(tmp_path / "clean.xlsx")
    write_results(tmp_path / "marked.xlsx", sheet, results_for(sheet))
    assert read_sheet(tmp_path / "marked.xlsx")[0].text == "_x000D_a"
