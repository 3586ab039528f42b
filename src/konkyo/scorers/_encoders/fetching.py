"""Download a pretrained model into Hugging Face's cache, as plain files, so that its folder can be copied.

The hub's own `snapshot_download` starts a file again after an interruption, and leaves links where files should be.
"""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from konkyo._core.files import atomic_file

LAST_FILE = "config.json"
"""It arrives last, so a download that was cut short never passes for a model."""
_FILES = (LAST_FILE, "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt", "*.model")


def needed(names: Sequence[str]) -> list[str]:
    """Of a model's files, those that are read, in the order to write them."""
    patterns = _FILES if any(name.endswith(".safetensors") for name in names) else (*_FILES, "pytorch_model.bin")
    chosen = (name for name in names if Path(name).name == name and any(fnmatch(name, own) for own in patterns))
    return sorted(chosen, key=lambda name: (name == LAST_FILE, name))


def cache_of(repository: str) -> Path:
    from huggingface_hub import constants
    from huggingface_hub.file_download import repo_folder_name

    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"))


def _progress_lines(repository: str, total: int) -> Callable[[int], None]:
    """A line for each tenth. Unlike a second bar, lines can share a terminal with the command's own."""
    said = -1

    def say(done: int) -> None:
        nonlocal said
        if (tenths := 10 * done // max(total, 1)) > said:
            said = tenths
            print(f"Downloading {repository}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB", file=sys.stderr, flush=True)

    return say


def _fetch_file(url: str, entry: Any, partial: Path, progress: Callable[[int], None]) -> None:
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    with partial.open("a+b") as file:

        class Listener(nullcontext[Any]):
            """As much of a tqdm bar as `http_get` uses."""

            def __init__(self, **options: object) -> None:
                super().__init__(self)

            def update(self, count: int) -> None:
                progress(file.tell() + count)

        if file.tell() > entry.size:
            file.seek(file.truncate(0))
        progress(file.tell())
        options = {"expected_size": entry.size, "headers": build_hf_headers(), "tqdm_class": Listener}
        http_get(url, file, resume_size=file.tell(), **options)
        file.seek(0)
        damaged = entry.lfs and hashlib.file_digest(file, "sha256").hexdigest() != entry.lfs.sha256
    if damaged:
        partial.unlink()
        raise OSError(f"{entry.path} arrived damaged. Run the same command again.")


def fetch(repository: str, revision: str | None) -> Path:
    """The folder of that commit, or of the latest. What an earlier attempt fetched is not fetched again."""
    from filelock import FileLock
    from huggingface_hub import HfApi, RepoFile, hf_hub_url

    api, cache = HfApi(), cache_of(repository)
    commit = Path(revision or str(api.model_info(repository).sha)).name
    entries = {own.path: own for own in api.list_repo_tree(repository, revision=commit) if isinstance(own, RepoFile)}
    names, folder = needed(list(entries)), cache / "snapshots" / commit
    for place in (folder, cache / "blobs"):
        place.mkdir(parents=True, exist_ok=True)
    progress, before = _progress_lines(repository, sum(entries[name].size for name in names)), 0
    with FileLock(cache / "blobs" / "konkyo.lock"):
        for entry in (entries[name] for name in names):
            target, partial = folder / entry.path, cache / "blobs" / f"{commit}-{entry.path}.incomplete"
            if not target.is_file() or target.stat().st_size != entry.size:
                url = hf_hub_url(repository, entry.path, revision=commit)
                _fetch_file(url, entry, partial, lambda done: progress(before + done))  # noqa: B023
                partial.replace(target)
            before += entry.size
    if revision is None:
        with atomic_file(cache / "refs" / "main") as latest:
            latest.write_text(commit)
    return folder
