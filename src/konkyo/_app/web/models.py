"""`GET /v1/models`: the models that an exam can use, in their own words."""

from __future__ import annotations

from dataclasses import dataclass

from fastapi import APIRouter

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


@dataclass(frozen=True)
class Models:
    models: list[ModelView]


def _view(name: str) -> ModelView:
    info = scorer_class(name).info
    megabytes = sum(download.megabytes for download in info.downloads)
    titles = info.title or name, info.title_ja or name
    return ModelView(name, *titles, info.summary, info.summary_ja, info.for_research, megabytes)


@router.get("/models")
def list_models() -> Models:
    """The values of an exam's `model`."""
    return Models([_view(name) for name in model_names()])
