"""Build the site, with the API under /v1 and the pages that use it, and serve it on a port."""

from __future__ import annotations

import html
import mimetypes
import os
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from konkyo._app.access import Access, Gate
from konkyo._app.refusals import Refusal, handle_errors
from konkyo._app.routes import marking, paper, preparing, results, students, team, whole_test
from konkyo._app.routes.grading import grading_routes
from konkyo._core.errors import InputError, cause_of
from konkyo._core.messages import catalogue, tr
from konkyo._demo import demo_rubric, demo_sheet
from konkyo._exam.instant_grading import Service
from konkyo._exam.library import Library
from konkyo._exam.paper.reader import PileReader
from konkyo._exam.queue import Desk
from konkyo._exam.trainer import Trainer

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
_EVERY_ADDRESS = ("0.0.0.0", "::")
_FORWARDING_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<a href="{link}">Konkyo</a>
"""
_ROUTERS = (
    preparing.models,
    preparing.exams,
    preparing.sheet_form,
    preparing.rubric_form,
    students.files,
    students.students,
    marking.one_by_one,
    marking.grid,
    whole_test.whole_test,
    paper.paper,
    results.exports,
    results.ledger,
    results.commenting,
    team.team,
)


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]
    version: str
    grader: bool


def _serve_file(app: FastAPI, route: str, path: Path) -> None:
    app.get(route, include_in_schema=False)(lambda: FileResponse(path))


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.trainer.start()
    app.state.reader.start()
    try:
        yield
    finally:
        app.state.reader.stop()
        app.state.trainer.stop()
        app.state.library.close()


def open_library(app: FastAPI, library: Library) -> None:
    """Give the site its exams, before it starts."""
    app.state.library, app.state.trainer, app.state.desk = library, Trainer(library), Desk()
    app.state.reader = PileReader(library, app.state.trainer)


def create_app(library: Library, service: Service | None = None, access: Access | None = None) -> FastAPI:
    """Build the site. With no `access`, it makes a token, which is in `app.state.access`."""
    release = version("konkyo")
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="Konkyo",
        version=release,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    open_library(app, library)
    app.state.access = access or Access()

    @app.get("/v1/health", tags=["Health"])
    async def health() -> Health:
        """Whether the server is up, and has a model for `/v1/grade`. It needs no token."""
        return Health("ok", release, service is not None)

    # The gate checks the token. This only tells OpenAPI of it.
    bearer = Depends(HTTPBearer(auto_error=False, description="KONKYO_TOKEN, or the end of the printed link."))
    for router in (grading_routes(service), *_ROUTERS):
        app.include_router(router, prefix="/v1", dependencies=[bearer], responses={"4XX": {"model": Refusal}})
    for route, path in _FILES.items():
        _serve_file(app, route, path)
    # The pages need their words before they have a token.
    app.get("/messages.json", include_in_schema=False)(lambda: catalogue())
    # Windows may have these registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=_STATIC))
    handle_errors(app)
    app.add_middleware(Gate, access=app.state.access)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(
            tr(
                "Cannot listen on {host}, port {port}: {error}. If Konkyo is already running, open the link "
                "that it printed; otherwise give another --port or --host.",
                host=host,
                port=port,
                error=cause_of(error),
            )
        ) from error
    # Connections inherit this. Without it, each reply waits some 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(host: str, port: int) -> str:
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"


def _browse(target: str) -> None:
    threading.Thread(target=webbrowser.open, args=(target,), daemon=True).start()


@contextmanager
def shown_in_browser(link: str, folder: Path) -> Iterator[None]:
    """Open `link` in a browser, by way of a private page in `folder` that lasts as long as the block.

    The link holds the token, and other users can read a browser's arguments, except on Windows. The page is not in
    a temporary or a hidden folder, because a sandboxed browser cannot read those.
    """
    if os.name == "nt":
        _browse(link)
        yield
        return
    page = folder / f"open-{urlsplit(link).port}.html"
    # Where it cannot be written, the printed link serves.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        page.unlink(missing_ok=True)
        with open(page, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(_FORWARDING_PAGE.format(link=html.escape(link)))
        _browse(page.as_uri())
    try:
        yield
    finally:
        with suppress(OSError):
            page.unlink()


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl+C. Requests are not logged, because a search can hold a student's words."""
    # BLAS threads spin while they wait for each other, so with a core taken by training a small product takes seconds.
    threadpool_limits(1, user_api="blas")
    config = uvicorn.Config(
        app, log_level="warning", ws="none", server_header=False, proxy_headers=False, timeout_graceful_shutdown=5
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
