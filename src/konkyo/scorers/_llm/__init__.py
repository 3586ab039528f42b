"""`llm`, a language model on the user's server: where answers may be sent, and how hard it may be pressed.

Only the user names the server: never a default, a model folder or an exam.
"""

from __future__ import annotations

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo.scorers._base import Settings

OPTIONS = ("llm_url", "llm_name", "llm_allow")
KEY_VARIABLE = "KONKYO_LLM_KEY"

_ROUNDS_A_BATCH = 5
_SMALLEST_BATCH = 20


def variable_of(option: str) -> str:
    return f"KONKYO_{option.upper()}"


def value_of(option: str, given: str | None) -> str:
    """An option's value. The environment stands for one that is None, and not for one that is empty."""
    return (os.environ.get(variable_of(option), "") if given is None else given).strip()


def _host_of(url: str) -> str:
    """The host of a checked address. A refusal never repeats the address, which may hold a password."""
    try:
        parts = urlsplit(url)
        is_plain = url.isascii() and url.isprintable() and not set(url) & set("@?#\\ ") and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(
            tr(
                "The language model's address must look like http://127.0.0.1:8080/v1, with no password and no query. "
                "A key belongs in {key_variable}.",
                key_variable=KEY_VARIABLE,
            )
        )
    return parts.hostname


def _is_this_machine(host: str) -> bool:
    """Whether the host is a loopback one. No name is looked up: what a name stands for can change."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Address:
    url: str
    """Empty where the user has named no server. Replies that were kept can still be read."""
    name: str

    @classmethod
    def of(cls, settings: Settings) -> Address:
        url, name, allowed = (value_of(option, getattr(settings, option)) for option in OPTIONS)
        if not url:
            return cls("", name)
        if not _is_this_machine(host := _host_of(url)) and allowed.lower().strip("[]") != host:
            raise InputError(
                tr(
                    "{host} is not this machine, so nothing was sent. If students' answers may go there, add "
                    "--llm-allow {host}.",
                    host=host,
                )
            )
        # Some servers pass certain models' work on to a cloud, so a stored name must not choose the model.
        if not name:
            raise InputError(
                tr(
                    "Give --llm-name, or set {variable}: the name by which {host} knows its model.",
                    variable=variable_of("llm_name"),
                    host=host,
                )
            )
        return cls(url, name)

    def require(self) -> None:
        if not self.url:
            raise InputError(
                tr(
                    "No server is named for the language model, so nothing was sent. Give --llm-url and --llm-name, "
                    "or set {url} and {name}.",
                    url=variable_of("llm_url"),
                    name=variable_of("llm_name"),
                )
            )


def _limit(variable: str, usual: int) -> int:
    if not re.fullmatch("[1-9][0-9]{0,4}", given := os.environ.get(variable) or str(usual)):
        raise InputError(
            tr("{variable} is {given!r}. Set it to a whole number, 1 or more.", variable=variable, given=given)
        )
    return int(given)


def seconds_for_a_reply() -> int:
    return _limit("KONKYO_LLM_SECONDS", 120)


def requests_at_once() -> int:
    return _limit("KONKYO_LLM_AT_ONCE", 4)


def answers_a_batch() -> int:
    """A batch's size: enough to keep the server busy, and few enough that a slow one is seen to make progress."""
    return max(_SMALLEST_BATCH, _ROUNDS_A_BATCH * requests_at_once())
