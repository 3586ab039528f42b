"""A real `konkyo serve` on a free loopback port, for the app's benchmarks."""

from __future__ import annotations

import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Every exam draws the same random order, so that runs can be compared.
_SEEDED = "import secrets, konkyo._cli.main as cli; secrets.randbits = lambda bits: 1; cli.main()"
TOKEN = secrets.token_urlsafe(24)
AUTHORISED = {"authorization": f"Bearer {TOKEN}"}


@contextmanager
def running_server(folder: Path, *options: str) -> Iterator[str]:
    """Yields the address, which needs `TOKEN`. The exams and the server's log are kept in `folder`."""
    command = [sys.executable, "-c", _SEEDED, "serve", "--port", "0", "--data", str(folder / "exams"), *options]
    log, environment = folder / "server.log", {**os.environ, "KONKYO_TOKEN": TOKEN}
    with log.open("wb") as output, subprocess.Popen(command, stderr=output, env=environment) as server:
        try:
            while not (address := re.search(r"is at (http://[^/]+/)", log.read_text(encoding="utf-8"))):
                if server.poll() is not None:
                    sys.exit(log.read_text(encoding="utf-8"))
                time.sleep(0.1)
            yield address[1]
        finally:
            server.terminate()
            server.wait()
            if "Traceback" in (text := log.read_text(encoding="utf-8")):
                print(text, file=sys.stderr)
