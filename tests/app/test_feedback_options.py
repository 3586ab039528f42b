"""The export page's choices reach the students' files."""

import zipfile

from app.classroom import Marker, as_csv

RUBRIC = {"questions": {"q1": {"model_answers": ["dew point"], "criteria": {"score": {"scores": [0, 1]}}}}}
ROWS = [("id", "name", "answer", "score"), (1, "Ann", "dew", 1), (2, "Bob", "fog", 0), (3, "Cy", "ice", 0)]


def test_a_file_each_has_the_rank_and_the_right_answer_as_ticked(page, api, link):
    exam = Marker.starting(api, as_csv(ROWS), RUBRIC)
    page.goto(f"{link.split('#')[0]}#/exams/{exam.id}/export")

    def bobs():
        with page.expect_download() as download:
            page.click("[data-file='feedback.zip']")
        with zipfile.ZipFile(download.value.path()) as archive:
            source = archive.read("2_2_Bob.html").decode()
        return "dew point" in source, ">Rank<" in source

    assert bobs() == (False, False)
    page.check("[name=rank]")
    page.check("[name=right_answers]")
    assert bobs() == (True, True)
