"""Time the marked papers of a synthetic class, with 42 boxes a sheet and a comment on one answer in ten.

Usage: python bench/marked_papers.py [STUDENTS]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from konkyo._core.marked_paper_style import PaperStyle
from konkyo._demo.synthetic_pile import SyntheticTest, scanned
from konkyo._files import Student
from konkyo._reports.marked_papers.contents import Mark, MarkedPaper, ScannedPage
from konkyo._reports.marked_papers.pdf import write_marked_papers

COMMENT = "「比例」という言葉を使って書きましょう。"


def main(students: int) -> None:
    test, rng = SyntheticTest(rows=7), np.random.default_rng(0)
    boxes = [box for box in test.boxes if box.role == "answer"]
    sheets = [scanned(test.filled(number), number) for number in range(1, 9)]
    sheets = [
        Image.fromarray((sheet + rng.normal(0, 2, sheet.shape)).clip(0, 255).astype(np.uint8)) for sheet in sheets
    ]
    with tempfile.TemporaryDirectory() as scratch:
        papers = []
        for number in range(students):
            sheets[number % len(sheets)].save(picture := Path(scratch, f"{number}.jpg"), quality=85)
            marks = [
                Mark(box.question, (box.left, box.top, box.width, box.height), "right", "2", COMMENT * has_comment, "")
                for box, has_comment in zip(boxes, (rng.random(len(boxes)) < 0.1).tolist(), strict=True)
            ]
            student = Student(str(number), "山田", {})
            papers.append(MarkedPaper(student, [ScannedPage(picture, marks)], "84/84", True, ["知識: 84/84"], []))
        for name in ("papers.pdf", "papers.zip"):
            start = time.process_time()
            write_marked_papers(path := Path(scratch, name), papers, PaperStyle(), "理科", "ja")
            seconds, memory = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"{name}: {seconds:.1f} CPU seconds, {path.stat().st_size / 1e6:.0f} MB, peak {memory / 1024:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 320)
