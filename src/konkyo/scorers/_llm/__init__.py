"""The user's server: where answers may be sent, how hard it may be pressed, and what is said when it fails."""

from __future__ import annotations

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Reason, plain_number
from konkyo.scorers._base import Settings

# Where answers may be sent. Only the user says so: never a default, a model folder or an exam.


OPTIONS = ("llm_url", "llm_name", "llm_allow")
KEY_VARIABLE = "KONKYO_LLM_KEY"


def variable_of(option: str) -> str:
    return f"KONKYO_{option.upper()}"


def value_of(option: str, given: str | None) -> str:
    """The environment stands for an option that is None, and not for one that is empty."""
    return (os.environ.get(variable_of(option), "") if given is None else given).strip()


def host_of(url: str) -> str:
    """It never repeats a bad address, which may hold a password."""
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


def is_this_machine(host: str) -> bool:
    """No name is looked up: what a name stands for can change."""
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
        if not is_this_machine(host := host_of(url)) and allowed.lower().strip("[]") != host:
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
                    "Give --llm-name, or set {value}: the name by which {host} knows its model.",
                    value=variable_of("llm_name"),
                    host=host,
                )
            )
        return cls(url, name)

    def require(self) -> None:
        if not self.url:
            raise InputError(
                tr(
                    "No server is named for the language model, so nothing was sent. Give --llm-url and --llm-name, "
                    "or set {value} and {value_2}.",
                    value=variable_of("llm_url"),
                    value_2=variable_of("llm_name"),
                )
            )


# How hard the user lets a run press their server.


_ROUNDS_A_BATCH = 5
_SMALLEST_BATCH = 20


def _limit(variable: str, usual: int) -> int:
    if not re.fullmatch("[1-9][0-9]{0,4}", given := os.environ.get(variable) or str(usual)):
        raise InputError(f"{variable} is {given!r}. Set it to a whole number, 1 or more.")
    return int(given)


def seconds_for_a_reply() -> int:
    return _limit("KONKYO_LLM_SECONDS", 120)


def requests_at_once() -> int:
    return _limit("KONKYO_LLM_AT_ONCE", 4)


def answers_a_batch() -> int:
    """Enough to keep the server busy, and few enough that a slow one is seen to make progress."""
    return max(_SMALLEST_BATCH, _ROUNDS_A_BATCH * requests_at_once())


# Why a language model's answer needs a person, and what it said.


FAULTS = {
    "unreadable": Reason(
        "guard.llm_unreadable", tr("The language model gave no reply that could be read as scores on the scale.")
    ),
    "too_long": Reason(
        "guard.llm_context",
        tr("The language model's server has too little context for this answer. Start it with more, and mark again."),
    ),
    "thinking": Reason(
        "guard.llm_thinking",
        tr(
            "The language model thought until its tokens ran out, even with more. Turn its thinking off, and mark "
            "again."
        ),
    ),
}
NO_CHANCES = Reason(
    "guard.llm_changed",
    tr("The language model's scores were calibrated with their probabilities, and this reply has none."),
)
ANOTHER_MODEL = Reason(
    "guard.llm_changed",
    tr("The server now runs another language model under this name than the one that was calibrated. Learn again."),
)
PLEADING = Reason("guard.addresses_marker", tr("The answer seems to speak to the marker, or to ask for marks."))


def unquoted(criterion: str) -> Reason:
    return Reason(
        "guard.llm_quotation",
        tr(
            "The language model's score on {criterion} has no quotation that is really in the answer.",
            criterion=criterion,
        ),
    )


def unsupported(criterion: str) -> Reason:
    return Reason(
        "guard.llm_alone",
        tr(
            "The score on {criterion} rests on the language model alone: answers worded like this were marked lower.",
            criterion=criterion,
        ),
    )


def said(model: str, criterion: str, score: float) -> Reason:
    points = plain_number(score)
    return Reason(
        "llm.score", tr("{model} gave {points} on {criterion}.", model=model, points=points, criterion=criterion)
    )
