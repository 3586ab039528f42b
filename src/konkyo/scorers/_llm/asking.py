"""Many requests, a few at a time. Each reply is kept as it comes, and no sound one is asked for twice."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pydantic import ValidationError

from konkyo._core.errors import InputError
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer
from konkyo.scorers._llm.address import Address
from konkyo.scorers._llm.examples import Examples
from konkyo.scorers._llm.identity import identify
from konkyo.scorers._llm.limits import requests_at_once
from konkyo.scorers._llm.replies import Reply, read_reply
from konkyo.scorers._llm.request import Brief, Request
from konkyo.scorers._parts.cache import open_cache

if TYPE_CHECKING:
    from konkyo.scorers._llm.client import Client

_LAYOUT = 1
"""Part of every cache key. Change it with what a `Reply` holds."""


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(ascii((_LAYOUT, *parts)).encode(), digest_size=16).digest()


class Replies(NamedTuple):
    each: list[Reply]
    identity: str
    """Of the model that gave them. Empty where that is not known."""


@dataclass(frozen=True)
class Asker:
    address: Address
    brief: Brief
    examples: Examples
    language: str
    identity: str = ""
    """Of the model that was calibrated. Empty before that, and in a model folder from before it was recorded."""

    def _key(self, identity: str, request: Request) -> bytes:
        """Without the address: the same model may move to another. Replies of no known identity have a bare hash."""
        return (_digest(identity) if identity else b"") + _digest(self.address.name, *request)

    def _kept(self, identity: str, requests: Mapping[str, Request]) -> dict[str, Reply]:
        texts, replies = {self._key(identity, request): text for text, request in requests.items()}, {}
        for key, value in open_cache("replies").get(list(texts)).items():
            with suppress(ValidationError):
                replies[texts[key]] = Reply.model_validate_json(value)
        return replies

    def _fresh(
        self, client: Client, identity: str, waiting: Mapping[str, Request], progress: Progress
    ) -> dict[str, Reply]:
        replies, stopped, cache = dict[str, Reply](), threading.Event(), open_cache("replies")

        def ask_one(text: str) -> None:
            if stopped.is_set():
                return
            try:
                completion = client.complete(waiting[text])
                if completion is None or completion.is_all_thought:
                    replies[text] = Reply(fault="too_long" if completion is None else "thinking")
                else:
                    replies[text] = read_reply(completion, self.brief, text, self.language)
                cache.put({self._key(identity, waiting[text]): replies[text].model_dump_json().encode()})
            except BaseException:
                stopped.set()
                raise

        with ThreadPoolExecutor(requests_at_once()) as pool:
            try:
                progress(task := f"Asking the language model {len(waiting):,} times", 0)
                for done, future in enumerate(as_completed([pool.submit(ask_one, text) for text in waiting]), 1):
                    future.result()
                    progress(task, done / len(waiting))
            finally:
                stopped.set()
        return replies

    def ask(self, answers: Sequence[Answer], progress: Progress = silent) -> Replies:
        """Get each answer's reply from the model that the server runs now; with no server, the one that was kept."""
        texts, cache = list(dict.fromkeys(answer.text for answer in answers)), open_cache("replies")
        examples = zip(texts, self.examples.near(texts), strict=True)
        requests = {text: self.brief.request(text, near) for text, near in examples}
        name_key = _digest("latest") + _digest(self.address.name)
        latest = cache.get([name_key]).get(name_key, b"").decode(errors="replace")
        identity = self.identity or latest
        replies = self._kept(identity, requests)
        if not self.identity:
            replies |= self._kept("", requests)
        if not requests or (not self.address.url and len(replies) == len(requests)):
            return Replies([replies[answer.text] for answer in answers], identity)

        from konkyo.scorers._llm.client import Client

        with closing(Client(self.address)) as client:
            try:
                identity = identify(client.opening_words, [self.identity, latest])
            except InputError:
                # An appeal needs no server, even where one is named.
                if len(replies) < len(requests):
                    raise
            else:
                cache.put({name_key: identity.encode()})
                # A faulty reply is asked for again, since the server may have been mended.
                replies = {text: reply for text, reply in self._kept(identity, requests).items() if not reply.fault}
                if waiting := {text: request for text, request in requests.items() if text not in replies}:
                    replies |= self._fresh(client, identity, waiting, progress)
        return Replies([replies[answer.text] for answer in answers], identity)
