"""The process that trains. It reads one job a line, and answers each with a line."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import traceback
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue

from konkyo._core.errors import InputError


def _train(folder: str, question: int, in_groups: bool) -> list[str] | None:
    """What went wrong, if anything, in English and Japanese."""
    from konkyo._exam.library import exam_caches
    from konkyo._exam.store import Exam
    from konkyo._exam.training import read_on, train_question

    try:
        with closing(Exam(Path(folder))) as exam, exam_caches(exam.folder):
            (read_on if in_groups else train_question)(exam, question)
    except InputError as error:
        return [error.message, error.message_ja]
    except Exception as error:
        traceback.print_exc()
        return [f"Training failed: {error!r}", f"学習に失敗しました: {error!r}"]
    return None


def _listen(pipe: int, jobs: SimpleQueue[bytes]) -> None:
    """The pipe closes when the server dies, however it dies, and this process must not outlive it."""
    pending = b""
    while chunk := os.read(pipe, 4096):
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            jobs.put(line)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not be taken for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # On Windows, a thread that waits on standard input stalls the loading of libraries.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, jobs), daemon=True).start()
    while True:
        print(json.dumps(_train(*json.loads(jobs.get()))), file=replies, flush=True)


if __name__ == "__main__":
    main()
