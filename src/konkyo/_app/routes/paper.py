"""The routes for an exam on paper."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse

from konkyo._app.routes import Number, OpenExam
from konkyo._exam.paper.pictures import answer_picture

paper = APIRouter(prefix="/exams/{exam_id}", tags=["Paper"])


@paper.get("/scans/{copy}/{part}", response_class=FileResponse)
def get_scan(exam: OpenExam, copy: Number, part: Literal["crop", "page"]) -> FileResponse:
    """The image of one student's handwritten answer, or of the whole page that it is on."""
    return FileResponse(answer_picture(exam, copy, part))
