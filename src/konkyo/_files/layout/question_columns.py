"""Which columns say what question a row answers, and which questions a student was asked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from konkyo._files.asking import AmbiguityError, Choice
from konkyo._files.layout.cell_values import Rows
from konkyo._files.layout.column_flags import listed, reference
from konkyo._files.layout.columns import Layout, QuestionColumns, TableSample, cell_at
from konkyo._files.layout.headers import Meaning, fold, is_model_answer, names_a_person, split_question_number, tidy

_ABOUT_QUESTIONS = re.compile("question|ques$|^qn$|prompt|^(?:item|prob|task|exercise)|問|題")
_NO_NAME_OF_ONE = re.compile("type|level|difficulty|count|time|形式|種別|種類|難易度|数$|度$|時間")
_ASKS = re.compile(r"(?:\?|(?:なさい|ください|せよ|答えよ|述べよ|書け|ですか|ますか|だろうか)。?)$")
_ASKS_WHICH = re.compile("^(?:which|choose|select)|(?:どの|どちらの|選んだ|選択した|解答する)(?:設問|問)|題を選", re.I)
_FEWEST_TO_SHOW_A_CHOICE = 10


def question_columns(meanings: Sequence[Meaning], table: TableSample, text: int) -> list[int]:
    """One column, or several that only together tell questions apart, as 大問 and 小問 do."""
    values = table.values
    named = [at for at, own in enumerate(meanings) if own.kind == "question" and (values[at] or own.flagged)]
    prompts = [at for at, own in enumerate(meanings) if own.kind == "prompt" and len(set(values[at])) > 1]
    columns = named or prompts[:1] or _by_values(meanings, table, text)
    if len(columns) < 2:
        return columns
    together = {tuple(cell_at(cells, index).strip() for index in columns) for cells in table.rows}
    enough = [index for index in columns if len(set(values[index])) == sum(map(all, together))]
    # Of an id and a wording that say the same, the id is the better name.
    is_wording = {index: max(map(len, values[index]), default=0) > 20 for index in columns}
    return sorted(enough, key=lambda index: sum(map(len, values[index])))[:1] or (
        [index for index in columns if not is_wording[index]] or columns
    )


def _divides(rows: Rows, index: int) -> bool:
    """Whether a column is filled on every row, and sorts the rows into groups."""
    groups = Counter(cell_at(cells, index).strip() for cells in rows)
    return "" not in groups and 1 < len(groups) <= len(rows) / 2


def _by_values(meanings: Sequence[Meaning], table: TableSample, text: int) -> list[int]:
    """A column with an unknown header that holds 問1 and 問2, or prompts. It asks about one that merely might."""
    rows = table.answered(text)
    unknown = [at for at, own in enumerate(meanings) if own == Meaning("unknown") and _divides(rows, at)]
    for index in unknown:
        names, header = {tidy(cell_at(cells, index)) for cells in rows}, fold(table.headers[index])
        is_so_headed = bool(_ABOUT_QUESTIONS.search(header)) and not _NO_NAME_OF_ONE.search(header)
        # "問2 湿度は何％か" and "この問題は難しかったですか" are questions themselves.
        wording = tidy(table.headers[index])
        if (split_question_number(wording)[0] or _ASKS.search(wording)) and not _ASKS_WHICH.search(wording):
            is_so_headed = False
        if is_so_headed or all(split_question_number(name)[0] or _ASKS.search(name) for name in names):
            return [index]
    keys = [at for at, own in enumerate(table.headers) if is_model_answer(own) and not meanings[at].flagged]
    keys = [index for index in keys if _divides(rows, index)][:1]
    people = [at for at, own in enumerate(meanings) if own.kind == "name" and _divides(rows, at)][:1]
    # Groups that each have their own model answer, or that each have the same students.
    likely = [at for at in unknown for key in keys if _count(rows, [at]) == _count(rows, [at, key])] or keys
    likely += [at for at in unknown for name in people if _count(rows, [at, name]) == len(rows) and at not in likely]
    if likely and not any(meaning.kind == "question" for meaning in meanings):
        headers = table.headers
        left_out = tuple(reference(headers, index) for index in dict.fromkeys(likely + keys))
        raise AmbiguityError(
            f"{listed(headers, likely)} may tell several questions apart.",
            f"{listed(headers, likely)} は、複数の設問を区別する列かもしれません。",
            [
                *(_names_the_question(headers, index) for index in likely[:4]),
                Choice("If all rows answer one question", "すべて同じ設問の解答", {"ignore_columns": left_out}),
            ],
        )
    return []


def _count(rows: Rows, columns: Sequence[int]) -> int:
    return len({tuple(cell_at(cells, index).strip() for index in columns) for cells in rows})


def _names_the_question(headers: Sequence[str], index: int) -> Choice:
    name = listed(headers, [index])
    return Choice(f"If {name} is the question", f"{name} が設問", {"question_column": reference(headers, index)})


def ways_to_tell_rows_apart(layout: Layout, rows: Rows) -> list[Choice]:
    """For a table in which an id repeats."""
    headers, own = layout.headers, [*layout.ids, *layout.question_names]
    ids = tuple(reference(headers, index) for index in layout.ids)
    carried = [index for index, column in enumerate(layout.columns()) if column.role == "carried"]
    telling = [index for index in carried[:50] if _count(rows, [*own, index]) == len(rows)]
    telling = sorted(telling, key=lambda index: _count(rows, [index]))[:3]
    choices = []
    if len(layout.questions) == 1 and not layout.question_names:
        dividing = [index for index in telling if _count(rows, [index]) ** 2 <= max(len(rows), 4) * 2][:1]
        dividing += [index for index in layout.ids if not layout.ids[1:] and _divides(rows, index) and not dividing]
        choices += [_names_the_question(headers, index) for index in dividing]
    for index in telling:
        name, joined = listed(headers, [index]), (*ids, reference(headers, index))
        choices.append(Choice(f"To add {name} to the id", f"{name} を ID に加える", {"id_columns": joined}))
    apart = {"id_columns": (), "ignore_columns": ids}
    if any(names_a_person(headers[index]) for index in layout.ids):
        apart["student_columns"] = ids
    return [*choices, Choice("To keep every row, as an answer of its own", "重複した行も別の答案として読む", apart)]


def check_every_question_was_asked(questions: Sequence[QuestionColumns], table: TableSample) -> None:
    """Where all students leave the same number of questions empty, but not the same ones, they had a choice."""
    answered = [{own.text for own in questions if cell_at(cells, own.text).strip()} for cells in table.rows]
    answered = [own for own in answered if own]
    counts = Counter(index for own in answered for index in own)
    optional = {index for index, count in counts.items() if 3 <= count <= 0.8 * len(answered)}
    taken = [len(own & optional) for own in answered]
    if len(answered) < _FEWEST_TO_SHOW_A_CHOICE or not 0 < max(taken) < len(optional):
        return
    if taken.count(max(taken)) >= 0.85 * len(taken):
        names = listed(table.headers, sorted(optional))
        raise AmbiguityError(
            f"nobody answers all of {names}. Did students choose among them?",
            f"{names} のすべてに答えた生徒がいません。選択問題ですか。",
            [
                Choice("To mark only what was chosen", "選択問題（空欄は採点しない）", {"blanks": "absent"}),
                Choice("If an empty cell is a blank answer", "全員が答える問題（空欄は無解答）", {"blanks": "answers"}),
            ],
        )
