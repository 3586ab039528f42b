"""The models that an exam can use, in their own words, and the server of the user's own language model."""

from __future__ import annotations

from dataclasses import dataclass

from fastapi import APIRouter

from konkyo._app.routes import OpenExam, TheTrainer
from konkyo._exam.library import Server, choose_server, chosen_server, offered_server
from konkyo.scorers._registry import model_names, scorer_class

router = APIRouter(tags=["Exams"])


@dataclass(frozen=True)
class ModelView:
    name: str
    title: str
    title_ja: str
    summary: str
    summary_ja: str
    for_research: bool
    download_megabytes: int
    asks_server: bool


@dataclass(frozen=True)
class Models:
    models: list[ModelView]


@dataclass(frozen=True)
class ServerView:
    server: Server
    chosen: bool


def _view(name: str) -> ModelView:
    info = scorer_class(name).info
    megabytes = sum(download.megabytes for download in info.downloads)
    titles = info.title or name, info.title_ja or name
    return ModelView(name, *titles, info.summary, info.summary_ja, info.for_research, megabytes, info.asks_server)


@router.get("/models")
def list_models() -> Models:
    """The values of an exam's `model`."""
    return Models([_view(name) for name in model_names()])


@router.get("/exams/{exam_id}/llm")
def get_server(exam: OpenExam) -> ServerView:
    """Where the model `llm` sends this exam's answers. Until one is `chosen` it sends none, and this is an offer."""
    server = chosen_server(exam)
    return ServerView(server or offered_server(), server is not None)


@router.put("/exams/{exam_id}/llm")
def set_server(exam: OpenExam, trainer: TheTrainer, server: Server) -> ServerView:
    """Choose it. For an address off this machine, `allow` must be its host."""
    with trainer.keeping_off(exam.id):
        choose_server(exam, server)
    trainer.check(exam.id)
    return get_server(exam)
