"""Listening on a port, and showing the app in a browser."""

from __future__ import annotations

import html
import os
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from konkyo._core.errors import InputError

_EVERY_ADDRESS = ("0.0.0.0", "::")
_FORWARDING_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<a href="{link}">Konkyo</a>
"""


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}. If Konkyo is already "
            "running, open the link that it printed; otherwise give another --port or --host."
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
    """Until Ctrl+C. Requests are not logged, because a search can hold a student's words."""
    # BLAS threads spin while they wait for each other, so with a core taken by training a small product takes seconds.
    threadpool_limits(1, user_api="blas")
    config = uvicorn.Config(
        app, log_level="warning", ws="none", server_header=False, proxy_headers=False, timeout_graceful_shutdown=5
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
