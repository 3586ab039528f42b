"""A pile is written as words: "a1" is page 1 of a's paper, "?" a foreign page, "-" an empty back, "|" a new file."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from konkyo import read_sheet
from konkyo._scans.batch import write_answers
from konkyo._scans.boxes import Box
from konkyo._scans.page_order import certain_runs
from konkyo._scans.pages import Source
from konkyo._scans.papers import Correction, assemble
from konkyo._scans.pile import PageRecord, fingerprint_of


def records_of(pile, names=False):
    records = []
    for number, file in enumerate(pile.split("|")):
        for page, word in enumerate(file.split(), 1):
            source = Source(f"file{number}.pdf", page, f"s{number}-{page}")
            if word in "?-":
                records.append(PageRecord(source, misfit="foreign" if word == "?" else "empty"))
                continue
            writing = np.random.default_rng(list(word.encode())).random((50, 40)) < 0.05
            fingerprint = fingerprint_of(15 * writing.astype(np.uint8))
            readings = ({"text": word[0] * 4 * names}, {"text": word})
            records.append(PageRecord(source, int(word[1]), readings=readings, fingerprint=fingerprint))
    return records


def gathered(records, page_count=2, **options):
    roles = product(range(1, page_count + 1), ("name", "answer"))
    pile = assemble(records, [Box(role, str(page), page, 0, 0, 1, 1) for page, role in roles], **options)
    assert [page.record for page in pile.pages] == records
    return pile


def words(pile):
    return " ".join("".join(page.readings[1]["text"] for page in paper.pages) for paper in pile.papers)


@pytest.mark.parametrize(
    ("pile", "papers"),
    [
        ("a1 a2 b1 b2", "a1a2 b1b2"),
        ("a2 b1 b2 a1", "a2 b1 b2 a1"),
        ("a1 - a2 - b1 - b2 -", "a1a2 b1b2"),
        ("a2 a1 | b1 b2", "a1a2 b1b2"),
        ("a1 ? a2 ? b1 b2", "a1a2 b1b2"),
        ("a1 a2 a1 a2 b1 b2", "a1a2 b1b2"),
        ("a1 a2 b1 c1 c2 d1 d2", "a1a2 b1 c1c2 d1d2"),
        ("a1 a2 b1 b2 c2 d1 d2", "a1a2 b1 b2 c2 d1d2"),
        ("a1 ? ? b2 c1 c2 d1 d2", "a1 b2 c1 c2 d1 d2"),
        ("a1 b1 c1 c2 b2 a2", "a1 b1 c1 c2 b2 a2"),
    ],
)
def test_pages_join_only_where_their_order_is_certain(pile, papers):
    assert words(gathered(records_of(pile))) == papers


@pytest.mark.parametrize(("page_count", "is_reversed"), [(2, False), (3, False), (3, True)])
def test_no_single_mishap_puts_a_page_in_the_paper_of_another(page_count, is_reversed):
    whole = [f"{student}{page}" for student in "abcd" for page in range(1, page_count + 1)][:: -1 if is_reversed else 1]
    for at in range(len(whole)):
        rest = whole[:at] + whole[at + 1 :]
        moved = [
            [*rest[:to], whole[at], *rest[to:]] for to in range(len(whole)) if abs(to - at) <= 2 or to in (0, len(rest))
        ]
        for pile in (rest, [*rest[:at], "?", *rest[at:]], *moved):
            runs = certain_runs([None if word == "?" else int(word[1]) for word in pile], range(1, page_count + 1))
            assert all(len({pile[position][0] for position in run}) == 1 for run in runs), pile
            assert runs or pile is not rest or is_reversed or at in (0, len(rest))


def test_a_pile_that_lost_a_page_at_one_end_takes_a_persons_word_on_its_direction():
    for pile in ("a1 b2 b1 c2 c1", "a2 a1 b2 b1 c2"):
        assert words(gathered(records_of(pile))) == pile
    assert words(gathered(records_of("a1 b2 b1 c2 c1"), backs="first")) == "a1 b1b2 c1c2"
    assert words(gathered(records_of("a1 a2 b1 b2 c1"), backs="after")) == "a1a2 b1b2 c1"


def test_a_missing_a_loose_and_a_doubled_page_are_each_named():
    pile = gathered(records_of("a1 a2 b1 c1 c2 c2 d1 d2 | b2 ?"))
    notes = {page.record.source.key: (page.fate, str(page.note)) for page in pile.pages if page.note}
    assert [fate for fate, _ in notes.values()] == ["placed", "doubled", "loose", "foreign"]
    assert "lacks page 2" in notes["s0-3"][1]
    assert "file0.pdf, page 5" in notes["s0-6"][1]


def test_a_paper_that_lacks_a_page_has_no_total(tmp_path):
    records = [
        replace(record, readings=tuple({**reading, "crop": "1.jpg"} for reading in record.readings))
        for record in records_of("a1 a2 | b1")
    ]
    boxes = [Box(role, str(page), page, 0, 0, 1, 1) for page, role in product((1, 2), ("name", "answer"))]
    write_answers(tmp_path / "answers.jsonl", assemble(records, boxes), boxes)
    students = read_sheet(tmp_path / "answers.jsonl").roster.students
    assert [(student.missing, student.in_doubt) for student in students] == [((), False), (("2",), True)]


def test_a_person_joins_skips_and_names():
    records = records_of("a1 a2 b1 c1 c2 d1 d2 | b2 ?")
    corrections = {"s1-1": Correction("paper-file0-p3"), "s1-2": Correction(skip=True), "s0-1": Correction("17")}
    pile = gathered(records, corrections=corrections)
    assert words(pile) == "a1a2 b1b2 c1c2 d1d2"
    assert [paper.id for paper in pile.papers][:2] == ["17", "paper-file0-p3"]
    assert not any(page.note for page in pile.pages)


def test_a_mistyped_paper_is_not_taken_for_a_student():
    pile = gathered(records_of("a1 b1"), 1, corrections={"s0-2": Correction("paper-fiel0")})
    assert ([paper.id for paper in pile.papers], len(pile.notes)) == (["paper-file0", "paper-file0-p2"], 1)


def test_the_same_answers_under_another_name_are_no_second_scan():
    first, second = records_of("a1 b1")
    writing = first.writing().copy()
    writing[:4] = second.writing()[:4]
    boxes = [Box("name", "", 1, 0, 0, 1, 0.08), Box("answer", "1", 1, 0, 0.08, 1, 0.9)]
    assert len(assemble([first, replace(second, fingerprint=fingerprint_of(writing))], boxes).papers) == 2


def test_two_papers_that_are_given_to_one_student_both_wait():
    pile = gathered(records_of("a1 b1"), 1, corrections={"s0-1": Correction("17"), "s0-2": Correction("17")})
    assert [(paper.id, paper.unconfirmed) for paper in pile.papers] == [("paper-file0", True), ("paper-file0-p2", True)]


def test_fronts_and_backs_are_paired_as_a_person_says_if_they_are_as_many():
    assert words(gathered(records_of("a1 b1 c1 | c2 ? a2"), backs="reversed")) == "a1a2 b1 c1c2"
    assert words(gathered(records_of("b2 b1 a2 a1"), backs="first")) == "b1b2 a1a2"
    assert words(gathered(records_of("a1 b1 | a2 b2"), backs="same")) == "a1a2 b1b2"
    pile = gathered(records_of("a1 b1 c1 | a2 c2"), backs="same")
    assert (words(pile), len(pile.notes)) == ("a1 b1 c1 a2 c2", 1)


def test_names_join_shuffled_pages_and_overrule_their_order():
    assert words(gathered(records_of("a1 b2 b1 a2", names=True))) == "a1a2 b1b2"


def test_print_that_differs_on_some_copies_is_another_edition_and_on_all_a_serial_number():
    records = [replace(record, changes=((30, 2),)) for record in records_of("a1 b1 c1 d1")]
    records[2] = replace(records[2], changes=((30, 2), (9, 3)))
    pile = gathered(records, 1)
    assert ([page.fate for page in pile.pages], len(pile.notes)) == (["placed", "placed", "edition", "placed"], 1)
