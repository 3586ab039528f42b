"""Where a pretrained model's files lie. No PyTorch."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from konkyo._core.errors import InputError
from konkyo.scorers._encoders.fetching import LAST_FILE, cache_of, fetch
from konkyo.scorers._info import Download

ENCODER = Download(
    option="encoder",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    megabytes=470,
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)

_TOKENIZERS = ("tokenizer.json", "vocab.*", "*.model")
_Model = TypeVar("_Model")


def unusable(download: Download, name: str, why: object) -> InputError:
    detail, flag = str(why).strip().partition("\n")[0][:200], f"--{download.option}"
    return InputError(
        f"Cannot load the {download.option} {name}: {detail}\nUse --model quick, which needs no download. Or run "
        "`konkyo download FOLDER` on a machine with a network, carry that folder here, and run "
        f"`konkyo download --from FOLDER` once or give {flag} FOLDER.",
        f"言語モデル {name} を読み込めません: {detail}\nダウンロード不要の --model quick を使うか、"
        "ネットワークにつながる計算機で `konkyo download FOLDER` を実行し、そのフォルダーを運んで "
        f"`konkyo download --from FOLDER` を 1 回実行するか、{flag} FOLDER で指定してください。",
    )


def recorded_name(name: str) -> str:
    """How a model folder names it: a local folder by its whole path."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def carried_name(download: Download) -> str:
    """Its folder among those that `konkyo download` writes."""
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
        return f"{broken[0]} is a link to a file that was not copied with it."
    if not (folder / LAST_FILE).is_file() and any(folder.glob("snapshots/*")):
        return "it holds several revisions. Name one of the folders in its `snapshots`."
    if not (folder / LAST_FILE).is_file():
        return f"it has no {LAST_FILE}."
    if not any(any(folder.glob(pattern)) for pattern in _TOKENIZERS):
        return "it has no tokenizer: no tokenizer.json, vocab file or SentencePiece model."
    return None if _weights_are_whole(folder) else "its weights (model.safetensors) are missing or cut short."


def _is_whole(download: Download, name: str, snapshot: Path) -> bool:
    """Another program may have filled the cache, in any order, and been stopped."""
    lacks_settings = name == download.repository and not (snapshot / "tokenizer_config.json").exists()
    return snapshot.is_dir() and not lacks_settings and fault_of(snapshot) is None


def cached_folders(download: Download, name: str) -> list[Path]:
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


def given_folder(download: Download, given: Path) -> Path:
    """The model itself, in a folder from `konkyo download` or a copy of its part of the cache."""
    inside = [given / carried_name(download), given / "snapshots" / download.revision]
    # Of several revisions, none of them the pinned one, the user must name one.
    if len(snapshots := list(given.glob("snapshots/*"))) == 1:
        inside += snapshots
    return given if (given / LAST_FILE).exists() else next(filter(Path.is_dir, inside), given)


def local_folder(download: Download, name: str) -> Path:
    """The folder of `name`, which stands in for `download`. It is fetched once; then nothing touches the network."""
    if (given := Path(name).expanduser()).is_dir():
        folder = given_folder(download, given)
    elif given.is_absolute() or name.startswith((".", "~")):
        raise unusable(download, name, "there is no such folder.")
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
    for folder in (None, *cached_folders(download, name)):
        try:
            if matches(model := load(folder)):
                return model
        except InputError as error:
            failure = failure or error
    if failure:
        raise failure
    return None
