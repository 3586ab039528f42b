"""What a class, or a student, must not be shown. The answers are synthetic and model-labelled."""

from dataclasses import replace

import pytest
from reports.test_class_page_and_aspects import MIXED, class_page, marked
from reports.test_pages import browser, graded, page  # noqa: F401

from konkyo._core.records import Reason
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._files import Student
from konkyo._reports import write_class_page, write_feedback_pages
from konkyo._reports.class_page import Names

CLASS = [
    "山田太郎",
    "佐々木　陽翔",
    "森 さくら",
    "林 光",
    "織田 太陽",
    "Will O'Brien",
    "Nguyen, Anna",
    "ｽｽﾞｷ ｹﾝﾀ",
    "J. Li",
]
SUBJECT = "織田信長は、太陽の動きをどう考えたか。花子さんの意見に答えなさい。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("山田です。わかりません", "○○です。わかりません"),
        ("山田　太郎と佐々木が言った", "○○と○○が言った"),
        ("陽翔に聞いた。やまだも、ヤマダも", "○○に聞いた。○○も、○○も"),
        ("森くんと林さんと鈴木君とけんた", "○○くんと○○さんと○○君と○○"),
        ("わかりませんでした。林です", "わかりませんでした。○○です"),
        ("高橋さんに聞いた", "○○さんに聞いた"),
        ("織田くんと織田太陽", "○○くんと○○"),
        ("o’brien and ANNA told Will, so it will rise", "○○ and ○○ told ○○, so it will rise"),
        ("Ｎｇｕｙｅｎ's idea, says Li", "○○'s idea, says ○○"),
        ("s2400001 (taro@school.example)", "○○ (○○)"),
        ("森林では光が当たり、光合成をする。", None),
        ("光", None),
        ("織田信長は太陽が動くと考えた。花子さんは正しい。", None),
        ("A little light on the banana, in J", None),
        ("\0\ud800ｶﾞ…", None),
    ],
)
def test_names_are_masked_and_the_subjects_words_stay(text, expected):
    names = Names(Student(id=f"s240000{number}", name=name, answers={}) for number, name in enumerate([*CLASS, ""]))
    assert names.masked(text, SUBJECT) == (expected or text)


def test_the_class_page_masks_a_classmate_who_awaits_review(tmp_path):
    rubric = Rubric({"問1": MIXED})
    rows = [("1", "山田 太郎", "問1", "山田は、中村の答えを写しました", 0, 0), ("2", "中村 花", "問1", "未", "", "")]
    write_class_page(tmp_path / "class.html", *marked(tmp_path, rows, rubric), rubric=rubric)
    assert "○○は、○○の答えを写しました" in (tmp_path / "class.html").read_text(encoding="utf-8")


def test_an_unticked_answer_leaves_the_page_and_the_saved_file(browser, tmp_path):  # noqa: F811
    class_page(
        tmp_path, [("母が入院して勉強できなかった", 0, 0), ("母が入院して勉強できなかったため", 0, 0), ("寒い", 1, 0)]
    )
    (tab := browser.new_page()).goto((tmp_path / "class.html").as_uri())
    box = tab.locator(".wrong input").first
    box.uncheck()
    assert "入院" not in tab.content()
    box.check()
    assert tab.content().count("入院") == 2 and tab.locator("#save").is_hidden()
    box.uncheck()
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(tmp_path / "shared.html")
    assert "入院" not in (tmp_path / "shared.html").read_text(encoding="utf-8")
    tab.goto((tmp_path / "shared.html").as_uri())
    assert tab.locator(".wrong .text").all_inner_texts() == ["寒い"] and tab.locator("#save").is_hidden()
    tab.locator(".wrong input").uncheck()
    assert "寒い" not in tab.content()


@pytest.mark.parametrize("essay", ["The pressure falls. " * 60, "私は読書が大切だと考える。" * 30], ids=["en", "ja"])
def test_feedback_on_an_essays_traits_shows_only_what_a_person_underlined(tmp_path, essay):
    def quotes(text=essay, by_person=False, reasons=(), **fields):
        answer, result = graded("1", text=text, reasons=reasons)
        result = replace(result, criteria={"A": replace(result.criteria["A"], by_person=by_person)})
        rubric = Rubric({"q1": QuestionRubric(criteria={"A": Criterion("Organisation", (0, 1, 2), **fields)})})
        return "<q>" in page(write_feedback_pages, tmp_path, (answer, result), rubric=rubric)

    assert not quotes()
    assert not quotes(by_person=True, reasons=(Reason("evidence.agreed", "Found by Konkyo.", "自動です。"),))
    assert quotes(by_person=True) and quotes(key_phrases=("pressure",)) and quotes(text=essay[:40])
