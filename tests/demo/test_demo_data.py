import csv

from compose_demo import compose_sheet

from konkyo._demo import demo_rubric, demo_sheet
from konkyo._files.rubrics import read_rubric
from konkyo.decide._rules import apply_rules


def test_the_packaged_sheet_is_the_generators():
    assert demo_sheet().read_text(encoding="utf-8-sig") == compose_sheet()


def test_marks_and_quotations_agree_with_the_rubric():
    question = read_rubric(demo_rubric()).questions["問1"]
    rows = list(csv.DictReader(compose_sheet().splitlines()))
    marked = [row for row in rows if row["A_得点"]]
    assert (len(marked), len(rows)) == (200, 300)
    assert {row["解答"] for row in marked} & {row["解答"] for row in rows[200:]} == {""}
    for name, criterion in question.criteria.items():
        assert {int(row[f"{name}_得点"]) for row in marked} == set(criterion.scores)
        for row in marked:
            quotations = [words for words in row[f"{name}_根拠"].split("|") if words]
            assert [row["解答"].count(words) for words in quotations] == [1] * int(row[f"{name}_得点"])


def test_every_rule_bites_some_unmarked_answer():
    question = read_rubric(demo_rubric()).questions["問1"]
    rows = list(csv.DictReader(compose_sheet().splitlines()))[200:]
    codes = {reason.code for row in rows for reason in apply_rules(question, row["解答"], {"A": 1}).reasons}
    assert codes == {"rule.too_long", "rule.ending", "rule.full_stop"}
