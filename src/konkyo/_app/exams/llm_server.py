"""The language model's server that an exam may use. It is kept outside the exam, which may come from anyone."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from konkyo._app.exams.exam import Exam
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.permissions import make_private
from konkyo.scorers._base import Settings
from konkyo.scorers._llm.address import KEY_VARIABLE, OPTIONS, Address, value_of
from konkyo.scorers._parts.cache import cache_folder
from konkyo.scorers._registry import scorer_class


@dataclass(frozen=True)
class Server:
    url: str
    name: str
    allow: str = ""
    """The host of `url`, as consent to send answers off this machine."""


def _record(exam_folder: Path) -> Path:
    return cache_folder() / "servers" / hashlib.sha256(os.fsencode(exam_folder.resolve())).hexdigest()


def offered_server() -> Server:
    """What `konkyo serve` was started with. No exam uses it until somebody chooses it there."""
    return Server(*(value_of(option, None) for option in OPTIONS))


def chosen_server(exam: Exam) -> Server | None:
    try:
        return Server(**json.loads(_record(exam.folder).read_bytes()))
    except (OSError, ValueError):
        return None


def forget_server(exam_folder: Path) -> None:
    _record(exam_folder).unlink(missing_ok=True)


def has_server(exam_folder: Path) -> bool:
    return _record(exam_folder).exists()


def _checked(server: Server) -> Settings:
    settings = Settings(device="auto", llm_url=server.url, llm_name=server.name, llm_allow=server.allow)
    Address.of(settings).require()
    if os.environ.get(KEY_VARIABLE) and server.url != offered_server().url:
        raise InputError(
            f"The key in {KEY_VARIABLE} goes only to the address that Konkyo was started with. Start it again with "
            f"--llm-url {server.url}, or without the key.",
            f"{KEY_VARIABLE} のキーは、起動時に指定したアドレスにだけ送ります。このアドレスを --llm-url に指定するか、"
            "キーを外して起動し直してください。",
        )
    return settings


def choose_server(exam: Exam, server: Server) -> None:
    """Learning that had failed is tried again. Another model's marks come as an offer, as after "Learn again"."""
    _checked(server)
    is_another_model = (before := chosen_server(exam)) is not None and before.name.strip() != server.name.strip()
    try:
        _record(exam.folder).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_file(_record(exam.folder)) as scratch:
            scratch.write_text(json.dumps(asdict(server)))
            make_private(scratch)
    except OSError as error:
        raise InputError(
            f"Cannot write in {cache_folder()}: {error.strerror}. Set KONKYO_CACHE to a folder."
        ) from error
    with exam.writing() as db:
        db.run("UPDATE questions SET failure = NULL, suggested = NULL, epoch = epoch + 1 WHERE finalised IS NULL")
        if is_another_model and scorer_class(db.settings["model"]).info.asks_server:
            db.run("UPDATE questions SET asked = 1 WHERE finalised IS NULL AND run IS NOT NULL")


def settings_for(exam: Exam, model: str) -> Settings:
    if not scorer_class(model).info.asks_server:
        return Settings(device="auto")
    if (server := chosen_server(exam)) is None:
        raise InputError(
            "No language model's server is chosen for this exam, so nothing was sent. Choose one in Settings.",
            "この試験には言語モデルのサーバーが選ばれていないため、何も送っていません。「設定」で選んでください。",
        )
    return _checked(server)
