"""What several benchmarks share, through the public interface alone."""

import atexit
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def is_japanese(text: str) -> bool:
    return len(re.findall("[ぁ-ヶ一-鿿]", text)) > len(re.findall("[A-Za-z]+", text))


def example_files() -> tuple[Path, Path]:
    """The packaged example's sheet and rubric, as `konkyo demo` copies them out."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    subprocess.run([sys.executable, "-m", "konkyo", "demo", "-o", folder], check=True, capture_output=True)
    return folder / "synthetic-answers.csv", folder / "synthetic-rubric.yaml"
