"""Make many requests, a few at a time, keep the replies, and tell which model gave them."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pydantic import ValidationError

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer
from konkyo.scorers._cache import open_cache
from konkyo.scorers._llm import Address, requests_at_once
from konkyo.scorers._llm.prompts import Brief, Examples, Reply, Request, read_reply

if TYPE_CHECKING:
    from konkyo.scorers._llm.client import Client

_QUESTIONS = (
    "Invent a strange animal and its name, in one line.",
    "架空の町の名物を考えて、一文で紹介してください。",
    "Write the first sentence of a story about a lost kettle.",
    "List twelve unrelated nouns.",
)
"""Stored identities depend on these, so they never change."""

_LAYOUT = 1
"""Part of every cache key. Change it with what a `Reply` holds."""


def _identify(ask: Callable[[str], str], known: Sequence[str]) -> str:
    """Tell which model stands behind a name: the first of the `known` identities that it fits, or else a new one.

    The protocol has no field for that. Ollama lists a date, llama.cpp the sizes of the weights, and LM Studio only the
    name. But at a temperature of 0, a model answers an open question in the same words each time, and in other words
    than another model. Rounding can change a word, so one equal answer among several is enough. Mostly one request
    does.
    """

    def answer_to(question: str) -> str:
        return hashlib.blake2b(ascii(ask(question)).encode(), digest_size=6).hexdigest()

    known, answers = [identity for identity in known if identity], list[str]()
    for question in _QUESTIONS:
        answers.append(answer_to(question))
        if known and answers[-1] in known[0].split():
            return known[0]
    if fitting := [identity for identity in known if set(answers) & set(identity.split())]:
        return fitting[0]
    # A server that never repeats itself cannot be told from another.
    if known and not any(answer_to(question) in answers for question in _QUESTIONS):
        return known[0]
    return " ".join(answers)


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(ascii((_LAYOUT, *parts)).encode(), digest_size=16).digest()


class Replies(NamedTuple):
    each: list[Reply]
    identity: str
    """Of the model that gave them. Empty where that is not known."""


@dataclass(frozen=True)
class Asker:
    """Gets one question's replies. Each is kept as it comes, and no sound one is asked for twice."""

    address: Address
    brief: Brief
    examples: Examples
    language: str
    identity: str = ""
    """Of the model that was calibrated. Empty before that, and in a model folder from before it was recorded."""

    def _key(self, identity: str, request: Request) -> bytes:
        """A reply's cache key. It has no address, since a model may move; of no known identity, it is a bare hash."""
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
                progress(task := tr("Asking the language model {count:,} times", count=len(waiting)), 0)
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
                identity = _identify(client.opening_words, [self.identity, latest])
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
