"""The catalogue has the Japanese for every message, with names that the code supplies, and nothing else."""

import ast
import pickle
import re
from pathlib import Path
from string import Formatter

from jinja2 import Environment, nodes

import konkyo
from konkyo import InputError, Reason
from konkyo._core.messages import Text, catalogue, join, tr
from konkyo._reports.page import figure, percent

PACKAGE = Path(konkyo.__file__).parent


def calls():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "tr":
                yield f"{path.name}:{node.lineno}", node


def names_in(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_message_is_a_literal_that_the_catalogue_has_and_is_given_its_values():
    for where, call in calls():
        assert isinstance(call.args[0], ast.Constant), where
        english = call.args[0].value
        assert english in catalogue(), where
        assert names_in(english) | names_in(catalogue()[english]) == {value.arg for value in call.keywords}, where


def test_a_message_keeps_both_languages_wherever_it_goes():
    text = pickle.loads(pickle.dumps(join([Text("One.", "一。"), "", Text("Two.", "二。")])))
    assert (text, text.ja) == ("One. Two.", "一。二。")
    assert Reason("code", text) == Reason("code", "One. Two.", "一。二。")
    assert pickle.loads(pickle.dumps(InputError(text))).in_language("ja") == "一。二。"


def test_a_half_is_rounded_up_as_a_teacher_does():
    assert [figure(mean) for mean in (1.25, 0.35, 2.5 / 2, -1.25, 1.249)] == ["1.3", "0.4", "1.3", "−1.3", "1.2"]
    assert (percent(0.125), percent(0.145), percent(0.999), figure(1.005, ".2f")) == ("13%", "15%", "99%", "1.01")
    text = tr(
        "Wrong automatic marks are {rate:.1%} of {whole}, and the budget is {limit:g}%.",
        rate=1 / 16,
        whole="",
        limit=5.0,
    )
    assert "6.3%" in text and "6.3%" in text.ja


def calls_in_templates():
    for path in PACKAGE.rglob("templates/*.html"):
        for node in Environment().parse(path.read_text(encoding="utf-8")).find_all(nodes.Call):
            if isinstance(node.node, nodes.Name) and node.node.name in ("say", "tr"):
                yield f"{path.name}:{node.lineno}", node


def test_every_message_of_a_template_is_in_the_catalogue_too():
    found = list(calls_in_templates())
    assert len(found) > 100
    for where, call in found:
        assert [type(argument) for argument in call.args] == [nodes.Const], where
        english = call.args[0].value
        assert english in catalogue(), where
        assert names_in(english) | names_in(catalogue()[english]) == {value.key for value in call.kwargs}, where


def calls_in_scripts():
    """Each `t(` of the pages, with the string that follows it, or None."""
    call = re.compile(r"""(?<!function )\bt\(\s*(?:("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')\s*[,)])?""")
    for path in (PACKAGE / "_app" / "static").rglob("*.js"):
        for found in call.finditer(source := path.read_text(encoding="utf-8")):
            line = source.count("\n", 0, found.start()) + 1
            yield f"{path.name}:{line}", found[1] and ast.literal_eval(found[1])


def test_every_message_of_a_page_is_in_the_catalogue_too():
    found = list(calls_in_scripts())
    assert len(found) > 500
    for where, english in found:
        assert english in catalogue(), where


def test_the_catalogue_holds_no_message_that_nothing_says():
    said = {call.args[0].value for _, call in (*calls(), *calls_in_templates())}
    assert catalogue().keys() == said | {english for _, english in calls_in_scripts()}
