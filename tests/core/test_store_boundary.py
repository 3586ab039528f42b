"""SQL stands only in the store, the migrations and the two files that keep a database of their own."""

import ast
import re
from pathlib import Path

import pytest

import konkyo

PACKAGE = Path(konkyo.__file__).parent
HOMES_OF_SQL = ("_exam/store/", "_exam/migrations/", "scorers/_cache.py", "_run/work_folder.py")
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE FROM|CREATE TABLE|PRAGMA|WHERE|JOIN|ORDER BY) |\w [=<>] \?")
PLUMBING = ("sqlite3", "konkyo._exam.store.rows")


def sql_in(source):
    """The strings that hold SQL, and the imports that could run it."""
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            found.append(node.value)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found += [module + alias.name for alias in node.names if (module + alias.name).startswith(PLUMBING)]
    return found


def test_no_other_module_holds_sql():
    modules = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    outside = {name: path for name, path in modules.items() if not name.startswith(HOMES_OF_SQL)}
    assert {name: found for name, path in outside.items() if (found := sql_in(path.read_bytes()))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import sqlite3",
        "from sqlite3 import Row",
        "from konkyo._exam.store import rows",
        'query = f"SELECT {columns} FROM cards"',
        'cards("question = ?", 1)',
    ],
)
def test_sql_is_recognised(source):
    assert sql_in(source)
