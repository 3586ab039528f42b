"""Many requests, a few at a time. Each reply is kept as it comes, and none is asked for twice."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass

from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer
from konkyo.scorers._llm.address import Address
from konkyo.scorers._llm.examples import Examples
from konkyo.scorers._llm.limits import requests_at_once
from konkyo.scorers._llm.replies import Reply, read_reply
from konkyo.scorers._llm.request import Brief, Request
from konkyo.scorers._parts.cache import Cache, open_cache

_LAYOUT = 1
"""Part of every cache key. Change it with what a `Reply` holds."""


def _kept() -> Cache:
    """Nothing is ever dropped, since an appeal may need it."""
    return open_cache("replies", most_entries=None)


@dataclass(frozen=True)
class Asker:
    address: Address
    brief: Brief
    examples: Examples
    language: str

    def _key(self, request: Request) -> bytes:
        """Without the address: the same model may move to another."""
        return hashlib.blake2b(ascii((_LAYOUT, self.address.name, *request)).encode(), digest_size=16).digest()

    def _fresh(self, waiting: Mapping[bytes, tuple[str, Request]], progress: Progress) -> dict[bytes, Reply]:
        from konkyo.scorers._llm.client import Client

        replies, stopped = dict[bytes, Reply](), threading.Event()

        def ask_one(key: bytes) -> None:
            if stopped.is_set():
                return
            text, request = waiting[key]
            try:
                completion = client.complete(request)
            except BaseException:
                stopped.set()
                raise
            if completion is None or completion.is_all_thought:
                # Not kept, since the server may be given more context, or its thinking turned off.
                replies[key] = Reply(fault="too_long" if completion is None else "thinking")
                return
            replies[key] = read_reply(completion, self.brief, text, self.language)
            _kept().put({key: replies[key].model_dump_json().encode()})

        with closing(Client(self.address)) as client, ThreadPoolExecutor(requests_at_once()) as pool:
            try:
                progress(task := f"Asking the language model {len(waiting):,} times", 0)
                for done, future in enumerate(as_completed([pool.submit(ask_one, key) for key in waiting]), 1):
                    future.result()
                    progress(task, done / len(waiting))
            finally:
                stopped.set()
        return replies

    def ask(self, answers: Sequence[Answer], progress: Progress = silent) -> list[Reply]:
        texts = list(dict.fromkeys(answer.text for answer in answers))
        requests = [self.brief.request(text, own) for text, own in zip(texts, self.examples.near(texts), strict=True)]
        keys = dict(zip(texts, map(self._key, requests), strict=True))
        replies = {key: Reply.model_validate_json(value) for key, value in _kept().get(list(keys.values())).items()}
        waiting = {keys[text]: (text, own) for text, own in zip(texts, requests, strict=True)}
        if waiting := {key: own for key, own in waiting.items() if key not in replies}:
            replies |= self._fresh(waiting, progress)
        return [replies[keys[answer.text]] for answer in answers]
