"""How long does `konkyo scan` take? `python bench/scan_speed.py [SHEETS]`, on synthetic sheets at 300 dpi."""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from PIL import Image

from konkyo._demo.synthetic_pile import SyntheticTest, scanned, write_pile


def main(sheets: int) -> None:
    test = SyntheticTest(rows=7)
    with tempfile.TemporaryDirectory() as name:
        files = write_pile(Path(name), test, [test.blank()], sheets)
        for number in range(1, sheets + 1):
            page = cv2.resize(scanned(test.filled(number), number), None, fx=2, fy=2)
            Image.fromarray(page).convert("RGB").save(files.scans, append=number > 1, resolution=300)
        command = ["scan", files.scans, "--blank", files.blank, "--boxes", files.boxes, "--rubric", files.rubric]
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "konkyo", *command, "-o", Path(name, "answers.jsonl")], check=True)
        seconds, used = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {
        "seconds": seconds,
        "cpu_s_a_page": (used.ru_utime + used.ru_stime) / sheets,
        "mb": used.ru_maxrss / 1024,
    }
    print(json.dumps({"sheets": sheets, "boxes": len(test.options), **{k: round(v, 2) for k, v in figures.items()}}))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 320)
