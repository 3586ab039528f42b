"""A Japanese science question with answers, marks and evidence. All of it is synthetic and model-labelled."""

from pathlib import Path

from konkyo._core.messages import tr
from konkyo._core.records import Reason

DEMO_NOTE = Reason(
    "demo.synthetic",
    tr("This is a demo. The answers are synthetic and model-labelled, and are easier to mark than real ones."),
)


def demo_sheet() -> Path:
    """300 answers in CSV, of which the first 200 are marked."""
    return Path(__file__).with_name("synthetic-answers.csv")


def demo_rubric() -> Path:
    return Path(__file__).with_name("synthetic-rubric.yaml")
