"""Are real scans placed on their blanks? `python bench/scan_placing.py FOLDER... [--overlays FOLDER]`.

Each folder is named for its source: `markus` (MarkUsProject/Markus), `zesje` (zesje/zesje) or `omrchecker`
(Udayraj123/OMRChecker), and holds the files that are listed below. In an overlay, print that lies on the blank's is
black, the scan's own ink is red, and print that the scan lacks is blue-green.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np

from konkyo._scans.alignment import Aligner, UnplacedError
from konkyo._scans.blank import open_blank, save_pages
from konkyo._scans.pages import list_pages, load

# The blank, the scans, and what each of their pages is (model-labelled).
CASES = {
    "markus": [
        ("midterm1-v2-test.pdf", "midterm_scan_100.pdf", [1, 2, 4, 3, 5, 6]),
        ("midterm1-v2-test.pdf", "midterm_scan_101.pdf", [5, 6, 1, 2, 3, 4]),
    ],
    "zesje": [("reference.jpg", "student_*.jpg", [1, 1])],
    "omrchecker": [("reference.png", "sample_roll_*.jpg", ["edition"] * 3), ("angle-1.jpg", "angle-*.jpg", [1, 1, 1])],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--overlays", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for folder in arguments.folders:
        for blank, pattern, expected in CASES[folder.name]:
            pages, started = open_blank([folder / blank]).pages, time.process_time()
            aligner, found = Aligner(pages), []
            for source in list_pages(sorted(folder.glob(pattern))):
                try:
                    placement = aligner.place(load(source))
                except UnplacedError as error:
                    found.append(error.misfit)
                    continue
                found.append(placement.page)
                if arguments.overlays:
                    overlay = np.dstack([pages[placement.page - 1], placement.grey, placement.grey])
                    save_pages(arguments.overlays / f"{Path(source.file).stem}-{source.page}.png", [overlay])
            seconds = round((time.process_time() - started) / len(found), 2)
            print(json.dumps({"scans": pattern, "found": found, "right": found == expected, "cpu_s_a_page": seconds}))


if __name__ == "__main__":
    main()
