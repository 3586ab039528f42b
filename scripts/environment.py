"""Bring `.venv` up to date with a requirements file, and install Konkyo in it. Standard library only."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def main(requirements: str) -> None:
    inputs = [ROOT / name for name in ("pyproject.toml", "requirements.txt", requirements)]
    wanted = hashlib.sha256(os.fsencode(ROOT) + b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = FOLDER / f"{requirements}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. This happens once, and takes a few minutes.", file=sys.stderr, flush=True)
    venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-compile", "-r", requirements, "--editable", "."]
    if subprocess.run(install, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The set-up failed, for the reason above. Check the network, and run the same command again.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    main(sys.argv[1])
