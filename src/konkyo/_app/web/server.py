"""Listening on a port."""

from __future__ import annotations

import os
import re
import secrets
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from konkyo._app.web.access import OWN_NAMES
from konkyo._core.errors import InputError

TOKEN_VARIABLE = "KONKYO_TOKEN"
_EVERY_ADDRESS = ("0.0.0.0", "::")


def token_for(host: str) -> str | None:
    """The user's own if there is one. Otherwise a new one, unless only this computer can connect."""
    if given := os.environ.get(TOKEN_VARIABLE):
        if not re.fullmatch(r"[A-Za-z0-9._~+/=-]{16,}", given):
            raise InputError(f"{TOKEN_VARIABLE} must be 16 or more letters, digits or ._~+/=- . Choose a longer one.")
        return given
    return None if host in OWN_NAMES else secrets.token_urlsafe(24)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}. If Konkyo is already "
            f"running, open {address(host, port)}; otherwise give another --port or --host."
        ) from error
    # Connections inherit this. Without it, each reply waits some 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(host: str, port: int) -> str:
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/"


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Until Ctrl+C. Requests are not logged, because a search can hold a student's words."""
    # BLAS threads spin while they wait for each other, so with a core taken by training a small product takes seconds.
    threadpool_limits(1, user_api="blas")
    config = uvicorn.Config(
        app, log_level="warning", ws="none", server_header=False, proxy_headers=False, timeout_graceful_shutdown=5
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
