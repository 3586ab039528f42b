"""Nothing that a teacher can meet is in English alone."""

import ast
import builtins
import re
from pathlib import Path

import pytest

import konkyo
from konkyo._cli.main import build_command, main
from konkyo._core.messages import terminal_language

PACKAGE = Path(konkyo.__file__).parent

FOR_PROGRAMMERS = (
    "papers/",
    "explain/",
    "metrics/",
    "decide/_threshold.py",
    "scorers/_user_models.py",
    "_cli/commands/reproduce.py",
    "_core/lazy.py",
)
"""The papers' experiments, and what only a Python caller reaches."""
NOT_MESSAGES = ("_exam/store/", "_exam/migrations/", "_text/", "_demo/synthetic_pile.py", "scorers/_llm/prompts.py")
"""SQL, lists of words, a made-up sheet, and what a language model is told. Their refusals are checked all the same."""
READ_BY_PROGRAMS = {
    "wrong_argument",
    "Query",
    "Field",
    "APIRouter",
    "FastAPI",
    "HTTPBearer",
    "compile",
    "execute",
    "exception",
    "filterwarnings",
    "Markup",
}
NO_MESSAGES = {
    "_app/routes/grading.py": ["The air pressure"],
    "_app/routes/preparing.py": ["renamed:"],
    "_app/server.py": ["<!doctype"],
    "_cli/summary.py": ["{of_it["],
    "_core/errors.py": ["{} is {}. {}", "{name} is"],
    "_grading/grader.py": ["Give a list", "to_frame needs", "This list has"],
    "scorers/_llm/replies.py": ["Invent a", "Write the first"],
}
"""By file, the beginnings of English that is for a program, a programmer, or the HTTP API's reference."""
PYTHONS_ERRORS = [name for name in dir(builtins) if name.endswith("Error")]
SHOWN = {"Reason": 1, "ConflictError": 1, "say": 0, "say_remark": 0, "print": 0, "progress": 0, "refusal": -1}
"""The calls that show a message, besides the errors', and its place among their arguments."""

WORD = re.compile(r"(?<![\w./-])[A-Za-z]{2,}\b")
PROSE = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|is|are|was|has|have|of|to|in|for|with|not|no|it|its|and|or|by|that|[Gg]ive) [\w{`-]"
)


def name_of(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def wording(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def bare_strings(node):
    """The strings under a node that no `tr` translates, without docstrings and what only a program reads."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.Call) and (name_of(node) in READ_BY_PROGRAMS or name_of(node) in PYTHONS_ERRORS):
        return
    if isinstance(node, ast.Call) and name_of(node) == "tr":
        children = node.keywords
    elif (text := wording(node)) is not None:
        yield node.lineno, text
        children = [part for part in getattr(node, "values", ()) if isinstance(part, ast.FormattedValue)]
    for child in children:
        yield from bare_strings(child)


def is_message(node):
    return (isinstance(node, ast.Call) and name_of(node) == "tr") or getattr(node, "attr", "") == "message"


def is_english(node):
    """Whether an argument is, or is glued from, an English literal."""
    if isinstance(node, ast.IfExp | ast.BinOp | ast.BoolOp):
        return any(
            is_english(child) for child in ast.iter_child_nodes(node) if child is not getattr(node, "test", None)
        )
    return bool(WORD.search(re.sub("[Kk]onkyo", "", wording(node) or "")))


def is_code(text):
    """Whether it is a pattern, or a few small words that name a column or a state."""
    return text.count("|") > 2 or "(?:" in text or bool(re.fullmatch(r'"?[a-z{} ]{1,18}"?', text))


def is_constant_among(node, names):
    return isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") in names and wording(node.value)


def faults(source, has_prose=True):
    """Yield each line on which a message is English alone, or loses its Japanese by being treated as a string."""
    tree = ast.parse(source)
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and name_of(node) in READ_BY_PROGRAMS)
    theirs = {node.id for call in calls for node in ast.walk(call) if isinstance(node, ast.Name)}
    tree.body = [node for node in tree.body if not is_constant_among(node, theirs)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            name = name_of(node)
            place = SHOWN.get(
                name, 0 if name.endswith("Error") and name not in (*PYTHONS_ERRORS, "UnplacedError") else None
            )
            shown = [*node.args[place:][:1]] if place is not None else []
            shown += [keyword.value for keyword in node.keywords if keyword.arg in ("help", "rich_help_panel")]
            yield from (
                (each.lineno, ast.unparse(each))
                for each in shown
                if is_english(each) or (name == "say" and isinstance(each, ast.JoinedStr))
            )
        glued = [node.value] if isinstance(node, ast.FormattedValue) else []
        glued += [node.left, node.right] if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) else []
        yield from ((part.lineno, ast.unparse(node)) for part in glued if is_message(part))
    for line, text in bare_strings(tree) if has_prose else ():
        if PROSE.search(text) and not is_code(text):
            yield line, text


def left_in_english():
    for path in sorted(PACKAGE.rglob("*.py")):
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(FOR_PROGRAMMERS):
            for line, text in dict(faults(path.read_bytes(), not name.startswith(NOT_MESSAGES))).items():
                if not text.lstrip("f'\"").startswith(tuple(NO_MESSAGES.get(name, ()))):
                    yield f"{name}:{line}: {text}"


def test_no_message_is_made_from_bare_english():
    assert list(left_in_english()) == [], "Put each in tr(), and combine messages with messages.join."


@pytest.mark.parametrize(
    "source",
    [
        'raise InputError("Stop.")',
        'raise ConflictError("code", f"{name} changed")',
        'Reason("code", "Unsure" if doubt else reason)',
        'say(f"Report: {path}")',
        'say(f"- {remark}")',
        'join([f"{note.message}"])',
        'say(tr("One.") + " " + more)',
        'tr("Cannot read {what}.", what="the rubric of this exam")',
        'yield "Give it another name."',
        'typer.Option(help="Overwrite")',
    ],
)
def test_each_way_of_losing_the_japanese_is_found(source):
    assert list(faults(source))


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANG": "ja_JP.UTF-8"}, "ja"),
        ({"LANG": "ja_JP.UTF-8", "LC_ALL": "C.UTF-8"}, "en"),
        ({"LANG": "ja_JP.UTF-8", "KONKYO_LANGUAGE": "en"}, "en"),
        ({"LANG": "en_GB.UTF-8", "KONKYO_LANGUAGE": "ja"}, "ja"),
        ({"LC_MESSAGES": "Japanese_Japan.932"}, "ja"),
        ({"LANG": "jam_JM"}, "en"),
    ],
)
def test_the_terminal_follows_the_locale_unless_told(monkeypatch, variables, language):
    for name in ("KONKYO_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert terminal_language() == language


def test_the_commands_speak_japanese(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("KONKYO_LANGUAGE", "ja")
    monkeypatch.chdir(tmp_path)
    Path("組.csv").write_text("番号,氏名,解答,得点\n1,甲,光合成,1\n2,乙,呼吸,0\n3,丙,蒸散,\n", encoding="utf-8")
    for command in (
        "rubric 組.csv -o 基準.yaml",
        "mark 組.csv --model quick -o 結果.csv --feedback 個人票.zip --rank",
        "audit 結果.csv -o 検査.csv",
        "convert 組.csv -o 組.csv",
        "mark 無い.csv -o 結果.csv",
    ):
        with pytest.raises(SystemExit):
            main(command.split())
        said = re.sub(
            r"`.*?`|--[\w-]+( [A-Za-z]+)?|[Kk]onkyo|\.[a-z]+|quick|score|utf-8|MARK NEXT", "", capsys.readouterr().err
        )
        assert said.strip() and not re.search("[A-Za-z]{4,}", said), said
    for name in ("mark", "scan", "boxes", "rubric", "convert", "audit", "serve", "demo"):
        command = build_command().commands[name]
        # The help of --model lists the models, and was worded when it was imported.
        helps = [command.help, *(option.help for option in command.params if option.help and option.name != "model")]
        assert [text for text in helps if text.isascii()] == []
