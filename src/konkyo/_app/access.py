"""Who gets in, and how much they may send. Every request passes here before anything reads it."""

from __future__ import annotations

import asyncio
import os
import re
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from konkyo._app.refusals import refusal
from konkyo._core.errors import InputError
from konkyo._core.messages import tr

TOKEN_VARIABLE = "KONKYO_TOKEN"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
MEGABYTE = 2**20
_LARGEST_UPLOAD, _LARGEST_BODY = 64 * MEGABYTE, 8 * MEGABYTE
_UPLOADS = re.compile("/v1/exams(/[^/]+/(sheet-form/file|sources|sources/preview))?")
_LARGEST_PILE, _PILES = 256 * MEGABYTE, re.compile("/v1/exams/[^/]+/paper/files")
_SECONDS_OF_SILENCE = 30
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_ON_EVERY_REPLY = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    # A browser's cache would keep students' answers after their exam is deleted.
    "cache-control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """What a request must show: the token and, unless `any_host` is set, a loopback name as its Host."""

    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    any_host: bool = False

    @classmethod
    def for_host(cls, host: str) -> Access:
        """Take the user's token or make one. Other names are for other addresses, and for a proxy given that token."""
        if not (given := os.environ.get(TOKEN_VARIABLE)):
            return cls(any_host=host not in _LOOPBACK)
        if not re.fullmatch(r"[A-Za-z0-9._~+/=-]{16,}", given):
            raise InputError(
                tr(
                    "{token_variable} must be 16 or more letters, digits or ._~+/=- . Choose a longer one.",
                    token_variable=TOKEN_VARIABLE,
                )
            )
        return cls(given, any_host=True)


def _too_large(limit: int) -> Response:
    size = f"{limit // MEGABYTE} MB"
    return refusal(
        413, "too_large", tr("The request is over the limit of {size}. Send it in smaller parts.", size=size)
    )


def _is_whole_number(text: str) -> bool:
    return re.fullmatch("[0-9]{1,20}", text) is not None


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._access.any_host and not _LOOPBACK_HOST.fullmatch(host):
            return refusal(
                403,
                "bad_host",
                tr("Open Konkyo as 127.0.0.1 or localhost. To reach it by another name, set KONKYO_TOKEN."),
            )
        is_private = path.startswith("/v1/") and path != "/v1/health"
        is_foreign = origin is not None and origin.lower() not in (f"http://{host}".lower(), f"https://{host}".lower())
        if is_foreign or (is_private and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return refusal(
                403, "bad_origin", tr("Pages of other sites may not use Konkyo. Call it from your site's server.")
            )
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if not is_private:
            return None
        if scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self._access.token.encode()):
            return None
        return refusal(
            401,
            "bad_token",
            tr(
                "This needs the token. Open the link that Konkyo printed when it last started, in a new tab, and then "
                "try again here. A program sends Authorization: Bearer TOKEN."
            ),
            {"www-authenticate": "Bearer"},
        )

    async def _body(self, receive: Receive, headers: Headers, limit: int) -> bytes | Response:
        declared = headers.get("content-length", "0")
        if not _is_whole_number(declared) or int(declared) > limit:
            return _too_large(limit)
        body, more = bytearray(), True
        while more:
            try:
                async with asyncio.timeout(_SECONDS_OF_SILENCE):
                    message = await receive()
            except TimeoutError:
                message = {"type": "http.disconnect"}
            if message["type"] != "http.request":
                return refusal(408, "incomplete", tr("The request broke off. Send it again."))
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limit:
                return _too_large(limit)
        return bytes(body)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ON_EVERY_REPLY)
            await send(message)

        headers, path = Headers(scope=scope), scope["path"]
        limit = (
            _LARGEST_PILE if _PILES.fullmatch(path) else _LARGEST_UPLOAD if _UPLOADS.fullmatch(path) else _LARGEST_BODY
        )
        body = self._refusal(path, headers) or await self._body(receive, headers, limit)
        if isinstance(body, Response):
            await body(scope, receive, send_with_headers)
            return
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send_with_headers)
