"""Bring `.venv` up to date with a requirements file, and install Konkyo in it. Standard library only.

Usage: environment.py REQUIREMENTS [the arguments that konkyo is about to get]
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PAPERS = "requirements-papers.txt"
TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*arguments: str, quietly: bool = False) -> bool:
    output = subprocess.DEVNULL if quietly else sys.stderr
    return not subprocess.run([str(PYTHON), *arguments], cwd=ROOT, stdout=output, stderr=output).returncode


def install(*arguments: str, quietly: bool = False) -> bool:
    return succeeds("-m", "pip", "install", "--quiet", "--no-compile", *arguments, quietly=quietly)


def requirements_for(requirements: str, arguments: Sequence[str]) -> str:
    wants_word_vectors = any(argument.partition("=")[0] in ("--vectors", "--corpus") for argument in arguments)
    return PAPERS if wants_word_vectors else requirements


def prefer_cpu_torch() -> None:
    """On Linux the default PyTorch brings about 5 GB of CUDA libraries, which only an NVIDIA GPU can use."""
    index = os.environ.get("KONKYO_TORCH_INDEX", TORCH_INDEX)
    if sys.platform != "linux" or shutil.which("nvidia-smi") or not index:
        return
    (pinned,) = re.findall(r"^torch==\S+", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    # In turn: what is already installed, the user's own mirror, and PyTorch's index.
    sources = ([pinned, "--no-index"], [f"{pinned}+cpu"], [f"{pinned}+cpu", "--index-url", index])
    if not any(install("--no-deps", "--retries", "1", *source, quietly=True) for source in sources):
        say(f"PyTorch's CPU build could not be had from {index}. Taking the default build, about 3 GB to download.")


def create() -> None:
    """A folder whose Python has gone or was upgraded, or whose making was cut short, starts afresh."""
    if PYTHON.exists() and succeeds("-m", "pip", "--version", quietly=True):
        return
    try:
        venv.create(FOLDER, clear=True, with_pip=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make an environment. On Debian or Ubuntu: sudo apt install python3-venv")


def main(requirements: str, *arguments: str) -> None:
    requirements = requirements_for(requirements, arguments)
    inputs = [ROOT / "pyproject.toml", *sorted(ROOT.glob("requirements*.txt"))]
    wanted = hashlib.sha256(os.fsencode(ROOT) + b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = FOLDER / f"{requirements}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"Setting up .venv from {requirements}. This happens once, and takes a few minutes.")
    create()
    prefer_cpu_torch()
    if not install("-r", requirements, "--editable", "."):
        sys.exit("The set-up failed, for the reason above. Check the network, and run the same command again.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    main(*sys.argv[1:])
