"""Find a pretrained model's files, and download them if need be. No PyTorch.

They go into Hugging Face's cache as plain files, so that a folder can be copied. The hub's own `snapshot_download`
starts a file again after an interruption, and leaves links where files should be.
"""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, TypeVar

from konkyo._core.errors import InputError, cause_of
from konkyo._core.files import atomic_file
from konkyo._core.messages import Text, for_terminal, tr
from konkyo.scorers._registry import Download

_LAST_FILE = "config.json"
"""It arrives last, so a download that was cut short never passes for a model."""
_FILES = (_LAST_FILE, "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt", "*.model")

ENCODER = Download(
    option="encoder",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    megabytes=470,
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)

_TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
_Model = TypeVar("_Model")


def needed(names: Sequence[str]) -> list[str]:
    """Of a model's files, those that are read, in the order to write them."""
    patterns = _FILES if any(name.endswith(".safetensors") for name in names) else (*_FILES, "pytorch_model.bin")
    chosen = (name for name in names if Path(name).name == name and any(fnmatch(name, pattern) for pattern in patterns))
    return sorted(chosen, key=lambda name: (name == _LAST_FILE, name))


def cache_of(repository: str) -> Path:
    from huggingface_hub import constants
    from huggingface_hub.file_download import repo_folder_name

    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"))


def _progress_lines(repository: str, total: int) -> Callable[[int], None]:
    """Report progress by a line for each tenth. Unlike a second bar, lines can share the command's terminal."""
    said = -1

    def say(done: int) -> None:
        nonlocal said
        if (tenths := 10 * done // max(total, 1)) > said:
            said = tenths
            print(
                for_terminal(
                    tr(
                        "Downloading {repository}: {done:,.0f} of {total:,.0f} MB",
                        repository=repository,
                        done=done / 1000000.0,
                        total=total / 1000000.0,
                    )
                ),
                file=sys.stderr,
                flush=True,
            )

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
        raise OSError(tr("{path} arrived damaged. Run the same command again.", path=entry.path))


def fetch(repository: str, revision: str | None, files: Sequence[str] = ()) -> Path:
    """Download that commit, or the latest, and give its folder. An earlier attempt's work is not done again.

    With no `files`, it takes those that a language model needs.
    """
    from filelock import FileLock
    from huggingface_hub import HfApi, RepoFile, hf_hub_url

    api, cache = HfApi(), cache_of(repository)
    commit = Path(revision or str(api.model_info(repository).sha)).name
    entries = {
        item.path: item for item in api.list_repo_tree(repository, revision=commit) if isinstance(item, RepoFile)
    }
    names, folder = files or needed(list(entries)), cache / "snapshots" / commit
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


def unusable(download: Download, name: str, why: object) -> InputError:
    cause, flag = cause_of(why), f"--{download.option}"
    detail = Text(*(wording.strip().partition("\n")[0][:200] for wording in (cause, cause.ja)))
    return InputError(
        tr(
            "Cannot load the {option} {name}: {detail}\nUse --model quick, which needs no download. Or run `konkyo "
            "download FOLDER` on a machine with a network, carry that folder here, and run `konkyo download --from "
            "FOLDER` once or give {flag} FOLDER.",
            option=download.option,
            name=name,
            detail=detail,
            flag=flag,
        )
    )


def recorded_name(name: str) -> str:
    """The name by which a model folder records a pretrained model: for a local folder, its whole path."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def carried_name(download: Download) -> str:
    """The name of a model's folder among those that `konkyo download` writes."""
    return f"{download.repository.rpartition('/')[2]}-{download.revision[:8]}"


def _weights_are_whole(folder: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    index = folder / "model.safetensors.index.json"
    try:
        names = set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {"model.safetensors"}
        for name in names:
            # Opening reads only the header, and checks the file's length against it.
            safe_open(folder / name, "numpy")
    except FileNotFoundError:
        return any(path.is_file() for path in folder.glob("pytorch_model*.bin"))
    except (SafetensorError, OSError, ValueError, KeyError):
        return False
    return True


def fault_of(folder: Path) -> str | None:
    """Why a folder is not a whole model. transformers would make up a missing tokenizer without a word."""
    if broken := [path.name for path in sorted(folder.iterdir()) if not path.exists()]:
        return tr("{broken} is a link to a file that was not copied with it.", broken=broken[0])
    if not (folder / _LAST_FILE).is_file() and any(folder.glob("snapshots/*")):
        return tr("it holds several revisions. Name one of the folders in its `snapshots`.")
    if not (folder / _LAST_FILE).is_file():
        return tr("it has no {last_file}.", last_file=_LAST_FILE)
    if not any(any(folder.glob(pattern)) for pattern in _TOKENIZERS):
        return tr("it has no tokenizer: no tokenizer.json, vocab file or SentencePiece model.")
    return None if _weights_are_whole(folder) else tr("its weights (model.safetensors) are missing or cut short.")


def _is_whole(download: Download, name: str, snapshot: Path) -> bool:
    """Whether a snapshot has every file. Another program may have filled the cache in any order, and been stopped."""
    lacks_settings = name == download.repository and not (snapshot / "tokenizer_config.json").exists()
    return snapshot.is_dir() and not lacks_settings and fault_of(snapshot) is None


def _cached_folders(download: Download, name: str) -> list[Path]:
    """Every whole revision on this machine. A stored model may have learned with one from before the pinning."""
    snapshots = [] if Path(name).expanduser().is_dir() else sorted(cache_of(name).glob("snapshots/*"))
    return [snapshot for snapshot in snapshots if _is_whole(download, name, snapshot)]


def hub_folder(download: Download, name: str) -> Path:
    """The default model at its pinned revision, or another as it was when first used."""
    revision, latest = download.revision if name == download.repository else None, cache_of(name) / "refs" / "main"
    if commit := revision or (latest.read_text().strip() if latest.is_file() else None):
        snapshot = cache_of(name) / "snapshots" / commit
        if _is_whole(download, name, snapshot):
            return snapshot
    return fetch(name, revision)


def _given_folder(download: Download, given: Path) -> Path:
    """The model itself, in a folder from `konkyo download` or a copy of its part of the cache."""
    inside = [given / carried_name(download), given / "snapshots" / download.revision]
    # Of several revisions, none of them the pinned one, the user must name one.
    if len(snapshots := list(given.glob("snapshots/*"))) == 1:
        inside += snapshots
    return given if (given / _LAST_FILE).exists() else next(filter(Path.is_dir, inside), given)


def local_folder(download: Download, name: str) -> Path:
    """The folder of `name`, which stands in for `download`. It is fetched once; then nothing touches the network."""
    if (given := Path(name).expanduser()).is_dir():
        folder = _given_folder(download, given)
    elif given.is_absolute() or name.startswith((".", "~")):
        raise unusable(download, name, tr("there is no such folder."))
    else:
        try:
            folder = hub_folder(download, name)
        except Exception as error:  # The hub's client raises many unrelated types, from its own to httpx's.
            raise unusable(download, name, error) from error
    if fault := fault_of(folder):
        raise unusable(download, name, fault)
    return folder


def matching_revision(
    download: Download, name: str, load: Callable[[Path | None], _Model], matches: Callable[[_Model], bool]
) -> _Model | None:
    """Load the revision that a stored model learned with: the usual one (None, to `load`), or a cached one."""
    failure = None
    for folder in (None, *_cached_folders(download, name)):
        try:
            if matches(model := load(folder)):
                return model
        except InputError as error:
            failure = failure or error
    if failure:
        raise failure
    return None
