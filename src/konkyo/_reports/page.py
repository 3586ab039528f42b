"""Rendering a template that extends base.html to one self-contained file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._reports import evidence, words
from konkyo._text.words import is_blank, language_of

_TEXTS_TO_TELL_LANGUAGE = 2000


def page_language(language: str | None, texts: Iterable[str]) -> str:
    if language not in (None, "ja", "en"):
        raise InputError(
            f"The language {language!r} is not known. Use ja or en.", f"言語 {language!r} は使えません。ja か en です。"
        )
    return language or language_of(islice(texts, _TEXTS_TO_TELL_LANGUAGE))


@cache
def shared_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("konkyo._reports"),
        autoescape=True,
        # Every value passes through here, so no template can forget about control characters.
        finalize=words.as_html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(say=words.say, word=words.word, highlight=evidence.highlight, tag=evidence.tag)
    environment.filters.update(points=words.points, percent=words.percent, thousands="{:,}".format)
    environment.tests.update(blank=is_blank)
    return environment


def write_page(path: str | os.PathLike[str], template: str, *, language: str, **context: object) -> None:
    with atomic_file(Path(path)) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(shared_environment().get_template(template).generate(language=language, **context))
