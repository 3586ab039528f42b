"""The docs' and the docstrings' examples run, and their links lead somewhere."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import konkyo
from konkyo import Answer, Grader

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").rglob("*.md")]
PACKAGES = [konkyo, konkyo.decide, konkyo.explain, konkyo.metrics, konkyo.papers, konkyo.scorers]
PUBLIC = {
    f"{package.__name__}.{name}": value
    for package in PACKAGES
    for name in package.__all__
    if not inspect.ismodule(value := getattr(package, name))
}
MARKED = [
    Answer(text=text.format(height), scores={"A": score})
    for score, text in ((1, "The air pressure is low at {} m."), (0, "It is very cold at {} m."))
    for height in range(20)
]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs(name, tmp_path):
    given = {"marked": MARKED, "grader": Grader.fit(MARKED, model="quick"), "folder": tmp_path / "model"}
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(PUBLIC[name], extraglobs=given):
        runner.run(example)
    assert runner.tries > 0 == runner.failures


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_in_the_reference(name):
    assert f"`{name.rpartition('.')[2]}`" in (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorials")
    subprocess.run([sys.executable, "-m", "konkyo", "demo"], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("page", sorted((ROOT / "docs/tutorials").glob("*.md")), ids=lambda page: page.stem)
def test_a_tutorial_runs_on_public_names(page, after_the_demo, monkeypatch, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    monkeypatch.chdir(after_the_demo)
    exec(compile(code, str(page), "exec"), {"__name__": "tutorial"})
    assert not re.search(r"\._[a-z]", code)
    printed = capsys.readouterr().out
    assert printed.count("\n") >= code.count("print(")
    assert "nan" not in printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
