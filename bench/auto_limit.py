"""How often the limit on errors among automatic marks is exceeded, on the error curves that the tests simulate."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    tests = runpy.run_path(str(Path(__file__).parent.parent / "tests/decide/test_auto_limit.py"))
    for curve in tests["CURVES"]:
        cells = (tests["simulate"](curve, marked, runs=4000) for marked in (40, 100, 300))
        print(f"| {curve} |", " | ".join(f"{over:.3f}, {share:.2f}" for share, over in cells), "|")
