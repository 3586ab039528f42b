"""Where a pretrained model's files lie. No PyTorch."""

from __future__ import annotations

from pathlib import Path

from konkyo._core.errors import InputError
from konkyo.scorers._info import Download

ENCODER = Download(
    option="encoder",
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    megabytes=470,
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)

_FILES = ["config.json", "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt", "*.model"]


def unusable(download: Download, name: str, why: object) -> InputError:
    detail, flag = str(why).strip().partition("\n")[0][:200], f"--{download.option}"
    return InputError(
        f"Cannot load the {download.option} {name}: {detail}\nUse --model quick, which needs no download, or copy the "
        f"{download.option} from a machine that has it and give {flag} FOLDER.",
        f"言語モデル {name} を読み込めません: {detail}\nダウンロード不要の --model quick を使うか、"
        f"別の計算機からコピーして {flag} FOLDER で指定してください。",
    )


def recorded_name(name: str) -> str:
    """How a model folder names it: a local folder by its whole path."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def local_folder(download: Download, name: str) -> Path:
    """The folder of `name`, which stands in for `download`. It is fetched once; then nothing touches the network."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if Path(name).is_absolute() or name.startswith((".", "~")):
        raise unusable(download, name, "there is no such folder.")
    revision = download.revision if name == download.repository else None
    try:
        if isinstance(cached := try_to_load_from_cache(name, "config.json", revision=revision), str):
            folder = Path(cached).parent
            if any(folder.glob("*.safetensors")) and any(any(folder.glob(f)) for f in ("tokenizer.json", "vocab.*")):
                return folder
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
        if not any(folder.glob("*.safetensors")):
            snapshot_download(name, revision=revision, allow_patterns=["pytorch_model.bin"])
    except Exception as error:  # The hub's client raises many unrelated types, from its own to httpx's.
        raise unusable(download, name, error) from error
    return folder
