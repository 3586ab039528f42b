"""The sheet screen asks what the command asks, and marking waits for the answer. The students are synthetic."""

import pytest
from app.test_sheet_form import Screen

TWICE = "タイムスタンプ,名前,なぜ？,なぜ？ [スコア]\n9:00,甲,寒いから,1 / 2\n9:01,乙,熱いから,\n9:05,甲,気圧,2 / 2\n"
ZEROS = "タイムスタンプ,名前,なぜ？,なぜ？ [スコア]\n9:00,甲,寒いから,0.00 / 3\n9:01,乙,熱いから,0.00 / 3\n"
TICKS = "番号,問1,問1_得点,問2,問2_得点\n1,ア,○,寒いから,1\n2,イ,×,気圧が低いから,3\n"
SLIP = "番号,解答,得点\n1,寒い,0\n2,気圧,1\n3,沸点,2\n4,低い,1\n5,薄い,11\n"


@pytest.mark.parametrize(
    ("content", "words", "marked", "scale"),
    [
        (TWICE, "いちばん下", {"なぜ?": 1}, [0, 1, 2]),
        (ZEROS, "未採点", {"なぜ?": 0}, [0, 1, 2, 3]),
        (TICKS, "○=1", {"問1": 2, "問2": 2}, [0, 1]),
        (SLIP, "正しい", {"q1": 5}, [0, 1, 2, 11]),
    ],
    ids=["twice", "zeros", "ticks", "slip"],
)
def test_marking_waits_for_the_answer(client, content, words, marked, scale):
    screen = Screen.of(client, content.encode())
    assert "--" not in screen.view["problem"]["question"]["message"]
    assert screen.call("POST", "start").status_code == 422
    assert screen.choose(words).marked == marked
    assert next(iter(screen.rubric.values()))["criteria"]["score"]["scores"] == scale
    screen.ok("POST", "start")


def test_ticks_are_not_counted_as_two_of_five_points(client):
    screen = Screen.of(client, "番号,解答,得点\n1,ア,○\n2,イ,×\n3,ウ,\n".encode())
    screen.ok("PUT", "rubric", json={"questions": {"q1": {"criteria": {"score": {"scores": [0, 1, 2, 3, 4, 5]}}}}})
    assert "out of 5" in screen.call("POST", "start").text
    screen.view = screen.ok("GET", "sheet-form")
    screen.read(grades="×=0,○=5").ok("POST", "start")


@pytest.mark.parametrize(
    ("content", "words"), [(TWICE, "いちばん下"), (ZEROS, "未採点"), (SLIP, "正しい")], ids=["twice", "zeros", "slip"]
)
def test_a_file_that_replaces_the_sheet_is_asked_about_afresh(client, content, words):
    screen = Screen.of(client, content.encode()).choose(words)
    other = content.replace("甲", "丙").replace("11", "22")
    assert screen.ok("PUT", "sheet-form/file?file=other.csv", content=other.encode())["problem"]
    assert screen.call("POST", "start").status_code == 422
