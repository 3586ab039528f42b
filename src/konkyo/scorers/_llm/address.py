"""Where answers may be sent. Only the user says so: never a default, a model folder or an exam."""

from __future__ import annotations

import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from konkyo._core.errors import InputError
from konkyo.scorers._base import Settings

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
            "The language model's address must look like http://127.0.0.1:8080/v1, with no password and no query. "
            f"A key belongs in {KEY_VARIABLE}.",
            "アドレスは http://127.0.0.1:8080/v1 のように半角で書いてください。パスワードは含められません。",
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
                f"{host} is not this machine, so nothing was sent. If students' answers may go there, add "
                f"--llm-allow {host}.",
                f"{host} はこのコンピューターではないため、何も送っていません。答案を送るには同意が必要です。",
            )
        # Some servers pass certain models' work on to a cloud, so a stored name must not choose the model.
        if not name:
            raise InputError(
                f"Give --llm-name, or set {variable_of('llm_name')}: the name by which {host} knows its model.",
                "サーバーでのモデル名を入力してください。",
            )
        return cls(url, name)

    def require(self) -> None:
        if not self.url:
            raise InputError(
                "No server is named for the language model, so nothing was sent. Give --llm-url and --llm-name, or "
                f"set {variable_of('llm_url')} and {variable_of('llm_name')}.",
                "言語モデルのサーバーが指定されていないため、何も送っていません。アドレスとモデル名を指定してください。",
            )
