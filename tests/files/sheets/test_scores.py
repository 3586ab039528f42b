import pytest


def table(*cells):
    return "id\tanswer\tscore\n" + "".join(f"{number}\tsome words\t{cell}\n" for number, cell in enumerate(cells))


def scores(sheet):
    return [answer.scores.get("score") for answer in sheet]


def test_numbers_as_typed(read):
    typed = {
        "２": 2, "1,5": 1.5, "１．５": 1.5, "2 / 3": 2, "２／３": 2, "2点": 2, "2 pts": 2, "3 out of 5": 3, " 1 ": 1,
        "5点中4点": 4, "−1": -1, "▲1": -1, "+1": 1, ".5": 0.5, "1½": 1.5, "2.00": 2, "2e0": 2, "0,125": 0.125,
    }  # fmt: skip
    assert scores(read(table(*typed))) == list(typed.values())


def test_unmarked(read):
    cells = ("", " ", "-", "-- / 2", "Not yet graded", "未採点", "欠席", "N/A", "NaN")
    assert scores(read(table(*cells))) == [None] * len(cells)


@pytest.mark.parametrize(
    ("cells", "points"),
    [
        (("○", "△", "×", "〇", "x", ""), [2, 1, 0, 2, 0, None]),
        (("○", "×"), [2, 0]),
        (("◎", "○", "✕"), [3, 2, 0]),
        (("A", "b", "Ｃ"), [2, 1, 0]),
        (("A", "B"), [2, 1]),
        (("A", "D"), [3, 0]),
        (("Correct", "incorrect"), [1, 0]),
    ],
)
def test_grades(read, cells, points):
    assert scores(read(table(*cells))) == points


def test_the_line_says_what_grades_are_worth(read):
    assert "×=0 △=1 ○=2" in read(table("○", "×")).description


def test_a_letter_is_worth_the_same_in_every_column(read):
    assert read("answer,X_score,Y_score\nsome,A,A\nmore,B,D\n")[0].scores == {"X": 3, "Y": 3}


def test_given_grades(read):
    assert scores(read(table("good", "poor", "fair"), grades="poor,fair,good")) == [2, 0, 1]
    assert scores(read(table("○", "3", "×"), grades="×=0,○=5")) == [5, 3, 0]
    assert scores(read(table("1", "1/2"), grades="1/2=0.5")) == [1, 0.5]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (("○", "○", "3"), "--grades"),
        (("1", "2", "○"), "--grades"),
        (("1", "1/2", "0"), "half a point"),
        (("1", "2月3日"), "is a date"),
        *(
            (("1", cell), f'row 3: in "score", "{cell}"')
            for cell in ("1,234", "1 2", "inf", "#REF!", "2?", "1-2", "1e99")
        ),
    ],
)
def test_doubtful_scores_are_refused(refusal, cells, words):
    assert words in refusal(table(*cells))
