"""The whole site: the API under /v1, and the pages that use it."""

from __future__ import annotations

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from konkyo._app.exams.library import Library
from konkyo._app.exams.ordering import Desk
from konkyo._app.exams.trainer import Trainer
from konkyo._app.web import comments, exams, grid, ledger, marking, models, rubric_form, sheet_form
from konkyo._app.web.access import Access, Gate
from konkyo._app.web.bodies import Health
from konkyo._app.web.errors import Refusal, handle_errors
from konkyo._app.web.grading import Service, grading_routes
from konkyo._demo import demo_rubric, demo_sheet

_STATIC = Path(__file__).with_name("static")
_DESCRIPTION = """Marks written answers, shows the evidence, and hands doubtful answers to a person.

Send the server's token with each request, as the header `Authorization: Bearer TOKEN`. It is the value of
`KONKYO_TOKEN`, or else the end of the link that `konkyo serve` printed."""
_FILES = {
    "/": _STATIC / "index.html",
    "/docs": _STATIC / "docs.html",
    "/example/answers.csv": demo_sheet(),
    "/example/rubric.yaml": demo_rubric(),
}


def _serve_file(app: FastAPI, route: str, path: Path) -> None:
    app.get(route, include_in_schema=False)(lambda: FileResponse(path))


def create_app(library: Library, service: Service | None = None, access: Access | None = None) -> FastAPI:
    """Build the site. With no `access`, it makes a token, which is in `app.state.access`."""
    trainer, release = Trainer(library), version("konkyo")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        trainer.start()
        try:
            yield
        finally:
            trainer.stop()
            library.close()

    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="Konkyo",
        version=release,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.library, app.state.trainer, app.state.desk = library, trainer, Desk()
    app.state.access = access or Access()

    @app.get("/v1/health", tags=["Health"])
    async def health() -> Health:
        """Whether the server is up, and has a model for `/v1/grade`. It needs no token."""
        return Health("ok", release, service is not None)

    # The gate checks the token. This only tells OpenAPI of it.
    bearer = Depends(HTTPBearer(auto_error=False, description="KONKYO_TOKEN, or the end of the printed link."))
    api = APIRouter(prefix="/v1", dependencies=[bearer], responses={"4XX": {"model": Refusal}})
    for router in (grading_routes(service), models.router, exams.router, marking.router, ledger.router):
        api.include_router(router)
    api.include_router(sheet_form.router)
    api.include_router(rubric_form.router)
    api.include_router(grid.router)
    api.include_router(comments.router)
    app.include_router(api)
    for route, path in _FILES.items():
        _serve_file(app, route, path)
    # Windows may have these registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=_STATIC))
    handle_errors(app)
    app.add_middleware(Gate, access=app.state.access)
    return app
