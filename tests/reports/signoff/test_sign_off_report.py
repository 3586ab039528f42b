import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from sklearn.metrics import cohen_kappa_score

from konkyo import Grader
from konkyo._cli.main import main
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._core.rubric import FullStop, OnlyIf, QuestionRubric, Rubric
from konkyo._reports.signoff import build_report, write_report

HOSTILE = '<script>alert(1)</script> $x^$ {{ 7*7 }} "\x00\ud800'


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)


def codes(findings):
    return [finding.code for finding in findings]


def with_slips(answers, every=9):
    return [
        replace(answer, scores={**answer.scores, "B": 1 - answer.scores["B"]}) if row % every == 0 else answer
        for row, answer in enumerate(answers)
    ]


def save_sheet(path, answers):
    path.write_text("".join(json.dumps(answer.to_record()) + "\n" for answer in answers))
    return str(path)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_the_command_reports_what_grading_gives(tmp_path, capsys, cloud_grader, cloud_exam):
    exam = with_slips(cloud_exam)
    cloud_grader.save(tmp_path / "model")
    arguments = [str(tmp_path / "model"), save_sheet(tmp_path / "exam.jsonl", exam), "-o", str(tmp_path / "r.json")]
    with pytest.raises(SystemExit) as exit:
        main(["evaluate", *arguments, "--group", "class", "--sample", "2", "--max-error", "0.04"])
    assert exit.value.code == 0
    report = read_json(tmp_path / "r.json")
    question = report["questions"]["clouds"]

    results = cloud_grader.grade([replace(answer, scores={}) for answer in exam], budget=Budget(max_error=0.04))
    human, machine = [a.scores["B"] for a in exam], [r.criteria["B"].score for r in results]
    assert question["criteria"]["B"]["qwk"] == pytest.approx(cohen_kappa_score(human, machine, weights="quadratic"))
    assert question["criteria"]["B"]["prmse"] is None
    assert question["automatic"]["automatic"] == sum(result.decision == "auto" for result in results)
    assert question["model"] == results[0].model
    assert list(question["total"]["groups"]) == ["class 2", "class 10"]
    assert (report["sheet"], report["group_column"], report["budget"]["max_error"]) == ("exam.jsonl", "Class", 0.04)
    assert {doubt["id"] for doubt in question["doubtful_marks"]["contradicted"]} == {a.id for a in exam[::9]}
    assert [point["marked"] for point in question["learning_curve"]["points"]] == [18, 27, 41, 61, 90]
    assert question["learning_curve"]["marked"] == 80
    assert "of the automatic ones" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"scores": {}}, [], "no marked answers"),
        ({"scores": {"Z": 1}}, [], "the model's criteria are 'A', 'B'"),
        ({"question": "rain"}, [], "has not learned the question"),
        ({}, ["--group", "school"], "one of: 'Class'"),
        ({}, ["--method", "attention"], "--method"),
        ({}, ["--sample", "-1"], "--sample"),
        ({}, ["-o", "report.csv"], ".html or .json"),
    ],
)
def test_bad_input_leaves_no_file(tmp_path, monkeypatch, capsys, cloud_grader, cloud_exam, change, options, message):
    monkeypatch.chdir(tmp_path)
    cloud_grader.save("model")
    sheet = save_sheet(tmp_path / "exam.jsonl", [replace(answer, **change) for answer in cloud_exam[:5]])
    with pytest.raises(SystemExit) as exit:
        main(["evaluate", "model", sheet, "-o", "report.json", *options])
    assert exit.value.code == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["exam.jsonl", "model"]


def test_the_page_is_whole_bilingual_and_keeps_text_as_text(tmp_path, cloud_grader, cloud_exam):
    exam = [replace(a, second_scores=a.scores, extra={HOSTILE: HOSTILE}) for a in with_slips(cloud_exam[:45])]
    exam += [Answer(id=HOSTILE, question="clouds", text=HOSTILE, scores={"A": score, "B": 0}) for score in (0, 2)]
    report = write_report(tmp_path / "r.html", cloud_grader, exam, group=HOSTILE, sample=4)
    page = Page(tmp_path / "r.html")
    assert (page.tags.count("script"), page.tags.count("svg")) == (1, 4)
    assert "<script>alert(1)</script> $x^$ {{ 7*7 }}" in page.text
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name in ("href", "src"))
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))
    question = report.questions["clouds"]
    for expected in (question.model, "Signature", "署名", question.flags[0].message, question.flags[0].message_ja):
        assert expected in page.text
    write_report(tmp_path / "r.json", cloud_grader, exam[-2:], sample=0)
    pair = read_json(tmp_path / "r.json")["questions"]["clouds"]["doubtful_marks"]["inconsistent"][0]
    assert pair["answers"][0]["text"] == HOSTILE


@pytest.mark.usefixtures("no_curve")
class TestWithoutTheCurve:
    def test_a_sound_model_passes_and_its_shortcut_is_found(self, cloud_grader, cloud_exam):
        report = build_report(cloud_grader, cloud_exam, sample=10)
        criteria = report.questions["clouds"].criteria
        assert report.verdict == "passed"
        assert criteria["B"].span_f1 > 0.9
        assert criteria["B"].faithfulness.removal_ratio < criteria["B"].faithfulness.random_removal_ratio
        assert not any(shortcut.changed for shortcut in criteria["B"].shortcuts.words)
        shortcut = criteria["A"].shortcuts.words[0]
        example = shortcut.examples[0]
        assert shortcut.word == example.text[slice(*example.spans[0])] == "rapidly"
        assert shortcut.effect > 0
        assert report == build_report(cloud_grader, cloud_exam, sample=10)

    def test_answers_learned_from_cannot_pass(self, cloud_grader, cloud_training, cloud_exam):
        question = build_report(cloud_grader, cloud_exam + cloud_training[:7], sample=0).questions["clouds"]
        assert (question.learned_from, question.verdict) == (7, "inconclusive")
        assert "learned from 7 of these" in question.warnings[0].message

    def test_long_answers_under_new_ids_are_noticed(self, cloud_training):
        long = [replace(a, text=f"{a.text} That is the reason why we see clouds form.") for a in cloud_training]
        renamed = [replace(answer, id=f"new {answer.id}") for answer in long]
        report = build_report(Grader.fit(long, model="quick"), renamed, sample=0)
        assert "same_text" in codes(report.questions["clouds"].warnings)
        assert report.verdict == "inconclusive"

    def test_held_out_figures_never_see_their_own_marks(self, tmp_path, cloud_training):
        training = with_slips(cloud_training, every=40)
        grader = Grader.fit(training, model="quick")
        others = [Answer(id="u", question="clouds", text="Unmarked."), replace(training[1], id="marked later")]
        report = write_report(tmp_path / "r.html", grader, training + others, held_out=True, sample=1)
        question = report.questions["clouds"]
        assert (question.answers, question.learned_from) == (80, 0)
        assert question.criteria["B"].exact_agreement == 78 / 80
        assert question.criteria["B"].span_f1 is None
        assert {doubt.id for doubt in question.doubtful_marks.contradicted} == {"1-0", "1-40"}
        assert "not_held_out" in codes(question.warnings)
        assert "measured on answers that the model learned from" in Page(tmp_path / "r.html").text

    def test_answers_picked_as_hard_are_left_out_of_held_out_figures(self, cloud_training):
        grader = Grader.fit([replace(a, picked=row >= 50) for row, a in enumerate(cloud_training)], model="quick")
        question = build_report(grader, cloud_training, held_out=True, sample=0).questions["clouds"]
        assert question.answers == 50
        assert "not_random" in codes(question.warnings)

    def test_the_rubrics_rules_apply_to_both_sides(self, cloud_training, cloud_exam):
        rubric = Rubric({"clouds": QuestionRubric(rules=(OnlyIf("B", ("A",)), FullStop(1)))})
        exam = [replace(answer, text=answer.text.rstrip(".")) for answer in cloud_exam]
        report = build_report(Grader.fit(cloud_training, model="quick", rubric=rubric), exam, sample=0)
        total = report.questions["clouds"].total
        assert (total.exact_agreement, total.confusion.scores) == (1, [0, 1, 2])

    def test_a_sheet_marked_on_one_criterion_has_no_error_rates(self, tmp_path, cloud_grader, cloud_exam):
        exam = [replace(answer, scores={"A": answer.scores["A"]}) for answer in cloud_exam]
        exam.append(Answer(text="Unmarked.", question="rain"))
        report = write_report(tmp_path / "r.html", cloud_grader, exam, sample=0)
        question = report.questions["clouds"]
        assert (list(question.criteria), question.total, question.automatic) == (["A"], None, None)
        assert (report.verdict, codes(report.warnings)) == ("inconclusive", ["question_left_out"])

    @pytest.mark.filterwarnings("error::RuntimeWarning")
    def test_undefined_figures_are_null_or_a_dash(self, tmp_path):
        grader = Grader.fit([Answer(id=str(i), text=f"word {i}", scores={"score": 0}) for i in range(5)], model="quick")
        exam = [Answer(id="blank", text="", scores={"score": 0}, second_scores={"score": 0}, extra={"g": "x"})]
        for name in ("r.json", "r.html"):
            assert write_report(tmp_path / name, grader, exam, group="g").verdict == "inconclusive"
        assert read_json(tmp_path / "r.json")["questions"]["q1"]["criteria"]["score"]["qwk"] is None
        assert not re.search(r"\bnan\b", Page(tmp_path / "r.html").text)

    def test_a_column_of_names_is_not_a_grouping(self, cloud_grader, cloud_exam, cloud_training):
        with pytest.raises(InputError, match="170 different values"):
            named = [replace(answer, extra={"name": answer.id}) for answer in cloud_exam + cloud_training]
            build_report(cloud_grader, named, group="name")
