"""Find the header rows of a table of right answers, and say what each column of each block holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from konkyo._core.question_names import leading_path, name_path
from konkyo._core.rubric import Aspect
from konkyo._files.rubrics.key_table.grids import DateCell, Grid
from konkyo._files.rubrics.key_table.notes import MARKING_WORDS
from konkyo._text.wording import fold

_ROLES = {
    role: re.compile(pattern)
    for role, pattern in {
        "section": r"大問(?:番号|no)?|大問題|大設問|大|section(?:no|number)?",
        "name": r"(?:[小中枝]問|問題|設問|問|解答|回答|解答欄|通し|マーク)(?:番号|no|記号)|[小中枝]問題?|[小中]|枝番"
        r"|番号|通番|連番|no|#|id"
        r"|(?:question|item|q)(?:no|number|num|#|id)|number|part|sub(?:part|question)?|qn|qu",
        "name or prompt": r"問題|設問|問い?|項目|questions?|items?|q|problem|task",
        "prompt": r"(?:問題|設問|質問|出題|問い?)の?(?:文|内容|概要|の概要)|質問|内容|prompt|question(?:text|wording)"
        r"|stem|text",
        "answer": r"(?:模範|標準|正しい)?(?:解答|回答|正答|正解|答え?|こたえ)例?(?:[・/と]?(?:解答|正答)例|欄|等|など)?"
        r"|(?:正答|正解|解答|模範解答)例?(?:及び|および|と|・|/)(?:採点基準|採点上の注意|備考|解説)"
        r"|(?:(?:model|right|correct|expected|sample|suggested|acceptable)?(?:answers?|responses?)(?:key)?|key"
        r"|solutions?)"
        r"|markscheme|ans",
        "points": r"(?:小問)?配点|点数?|得点|満点|(?:max(?:imum)?|full)?(?:points?|pts?|marks?|score)(?:possible"
        r"|available)?"
        r"|value|weight|outof|max",
        "aspect": r"(?:評価の?)?観点別?(?:評価)?|aspect|strand|criterion",
        "kind": r"(?:問題|解答|回答|出題|設問)?の?(?:形式|種類|種別|タイプ|方式)|解答方法|(?:question|answer|item)?"
        r"(?:type|kind|format)",
        "choices": r"選択肢|語群|choices?|options?",
        "accept": r"別解答?|許容(?:解答?|する解答|範囲|例)?|(?:その)?他の(?:正答|正解)|準正答"
        r"|(?:also)?(?:accept(?:ed|able)?|allow(?:ed)?)"
        r"|alternat(?:iv)?es?(?:answers?)?|otheranswers",
        "reject": r"誤答例?|不可(?:の例|とする解答)?|不正解例?|reject(?:ed)?|donot(?:accept|allow)|wronganswers?",
        "unit": r"単位|units?",
        "labelled note": r"(?:許容)?誤差|有効数字|(?:制限)?(?:文字|字|語)数(?:制限)?|指定語句?|キーワード|tolerance"
        r"|sigfigs?"
        r"|significantfigures|wordlimit|keywords?|requiredwords|順不同|完答|漢字指定",
        "note": r".{0,8}(?:備考|基準|注意|留意|メモ|部分点|補足|特記|条件).{0,8}|採点.{0,8}|注記?|コメント"
        r"|.{0,12}(?:notes?|comments?|remarks?|guidance|guide|rubric|criteria|instructions?|information|partialcredit)",
        "unused": r"解説|単元名?|領域|分野|(?:出題の)?(?:ねらい|趣旨|意図)|難易度|難度|(?:予想)?(?:正答|通過)率|出典"
        r"|教科書|ページ|小計|合?計"
        r"|大問(?:配点|計)|explanation|topic|difficulty|standard|source|page|(?:sub)?total|objective",
        "student": r"氏名|名前|生徒名?|(?:学籍|出席|受験|生徒)番号|組|クラス|(?:student|first|last|full)(?:name|id)?"
        r"|name|email"
        r"|タイムスタンプ|timestamp",
    }.items()
}
_ASPECTS: Mapping[Aspect, re.Pattern[str]] = {
    "knowledge": re.compile(r"知識?(?:及び|および|と)?(?:技能?|理解?)?|技能?|k|knowledge(?:and)?(?:skills?)?|skills?"),
    "thinking": re.compile(
        r"(?=.)(?:思考?力?)?(?:判断?力?)?(?:表現?力?等?)?|t|thinking(?:judge?ment)?(?:and)?(?:expression)?"
    ),
    "attitude": re.compile(
        r"主(?:体[性的]?)?(?:に学習に取り組む)?(?:態度?)?|態度?|学びに向かう力.*|attitude(?:tolearning)?"
    ),
}
_ASPECT_SYMBOLS = ("abc", "123", "アイウ", ("i", "ii", "iii"))
_NAMING = ("section", "name", "name or prompt")
_MOSTLY = 0.7
_LONGEST_PART = 6


def aspect_in(text: str, *, by_symbol: bool = True) -> Aspect | None:
    """Read a 観点 by any usual name, or as A, B or C in the official order."""
    word = "".join(filter(str.isalnum, fold(text))).removeprefix("観点")
    for place, (aspect, pattern) in enumerate(_ASPECTS.items()):
        is_symbol = word in [symbols[place] for symbols in _ASPECT_SYMBOLS]
        is_named = pattern.fullmatch(re.sub(r"^[abc123](?=[^a-z])", "", word)) and (by_symbol or len(word.encode()) > 1)
        if is_named or (by_symbol and is_symbol):
            return aspect
    return None


def role_of(header: str) -> str:
    """Say what a column with this header holds. It is empty for a header that is not known."""
    if len(header) > 40:
        return ""
    bare = re.sub(r"[\s._:*※-]", "", fold(header).replace("№", "no"))
    for word in (bare, re.sub(r"[(\[【].*?[)\]】]", "", bare), re.sub(r"[①-⑨\d]+$", "", bare) if bare[2:] else ""):
        for role, pattern in _ROLES.items():
            # 問題1 and Question 1 are names, though 別解1 and 正答2 are headers.
            if pattern.fullmatch(word) and not (role in _NAMING and re.search(r"\d", bare)):
                return role
    return aspect_in(header, by_symbol=False) or ""


def as_label(cell: str) -> str:
    """Give a question's name as it was typed, where a spreadsheet took 1-2 for a date or (1) for -1."""
    if isinstance(cell, DateCell):
        return f"{cell.month}-{cell.day}"
    return re.sub(r"\A-(\d\d?)\Z", r"(\1)", re.sub(r"\A(\d+)\.0\Z", r"\1", " ".join(cell.split())))


def is_label(cell: str) -> bool:
    return bool(name_path(as_label(cell)))


@dataclass
class Block:
    """A run of rows under one set of headers."""

    rows: Sequence[int]
    header_row: int = 0
    roles: dict[int, str] = field(default_factory=dict)
    """By column. Those of the name come in their order, from the 大問 down."""
    headers: dict[int, str] = field(default_factory=dict)
    continues_rows: bool = False
    """Its questions follow those to their left in the same 大問, as on an answer sheet."""

    def columns(self, *roles: str) -> list[int]:
        return [column for column, role in self.roles.items() if role in roles]


def _is_header(cells: Mapping[int, str]) -> bool:
    roles = [role for role in map(role_of, cells.values()) if role]
    is_of_points = "points" in roles and bool({*roles} & {*_NAMING})
    has_data = any(is_label(text) and not role_of(text) for text in cells.values())
    return ("answer" in roles or is_of_points) and not has_data and (2 * len(roles) >= len(cells) or len(roles) > 2)


def _mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return bool(cells) and sum(bool(test(cell)) for cell in cells) >= _MOSTLY * len(cells)


def _is_total(cell: str) -> bool:
    return bool(re.search(r"計|満点|total|^[※*注]", fold(cell)))


def _role_by_content(grid: Grid, header_row: int, column: int, cells: Sequence[str], block: Block) -> str:
    """Give a role to a column whose header is missing or not known."""
    has_answer, last = bool(block.columns("answer")), max(block.roles, default=-1)
    if (header_row, column) not in grid.cells:
        if grid.merges.get((header_row, last), (0, -1))[1] >= column and block.roles[last] == "answer":
            return "more of the answer"
        further = [text for at, text in grid.rows[header_row].items() if at > column]
        next_roles = [role for role in map(role_of, further) if role in (*_NAMING, "answer")]
        opens_a_block = next_roles[:1] == ["answer"] or (bool(next_roles) and not has_answer)
        if opens_a_block and _mostly(cells, lambda cell: leading_path(as_label(cell))):
            return "name"
        # The parts of a question may be called 記号 and 理由.
        is_a_part = block.roles.get(last) == "name" and max(map(len, cells)) <= _LONGEST_PART
        return "note" if has_answer else "name" if is_a_part else "prompt"
    if not block.roles and _mostly(cells, is_label):
        return "name"
    if _mostly(cells, lambda cell: aspect_in(cell, by_symbol=False)):
        return "aspect"
    return "note" if any(map(MARKING_WORDS.search, cells)) else "unknown"


def _blocks_under(grid: Grid, header_row: int, rows: Sequence[int]) -> Iterator[Block]:
    headers = dict(grid.rows[header_row])
    # A second row of headers parts 問題 into 大問 and 小問, or 観点 into 知, 思 and 主.
    if rows and all(map(role_of, (second := grid.rows[rows[0]]).values())):
        headers, rows = headers | second, rows[1:]
    block = Block(rows, header_row)
    for column in sorted({*headers, *(column for row in rows for column in grid.rows[row])}):
        cells = [text for row in rows if (text := grid.rows[row].get(column)) and not _is_total(text[:6])]
        header = headers.get(column, "")
        role = role_of(header) or (_role_by_content(grid, header_row, column, cells, block) if cells else "unused")
        if role == "name or prompt":
            role = "name" if _mostly(cells, is_label) else "prompt"
        repeats = header in block.headers.values() and role in ("answer", "prompt") and bool(header)
        has_more = any(at >= column and role_of(text) == "answer" for at, text in headers.items())
        is_whole = block.columns("answer") and block.columns("section", "name", "prompt")
        if is_whole and has_more and (role in _NAMING or repeats):
            yield block
            block = Block(rows, header_row)
        if role == "answer" and block.columns("answer"):
            role = "further answer"
        block.roles[column], block.headers[column] = role, header
    yield block


def _with_shared_columns(grid: Grid, blocks: list[Block]) -> list[Block]:
    """Where a row runs 1, (1), its answer, (2), its answer, give each block the row's 大問 and its points."""
    if not blocks[1:] or len(names := blocks[0].columns("section", "name")) < 2:
        return blocks
    for block in blocks[1:]:
        own = block.columns("section", "name")
        labels = [grid.rows[row][own[0]] for row in block.rows if own and own[0] in grid.rows[row]]
        if len(own) != len(names) - 1 or len({*labels}) == len(labels):
            continue
        block.continues_rows = True
        block.roles[names[0]], block.headers[names[0]] = "section", ""
    for block in blocks if blocks[1].continues_rows else ():
        for role in ("points", "aspect"):
            for column in blocks[-1].columns(role) * (not block.columns(role)):
                block.roles[column], block.headers[column] = role, ""
    return blocks


def find_blocks(grid: Grid) -> list[Block]:
    """List the blocks, from left to right under each header row in turn."""
    numbers = list(grid.rows)
    header_rows = [row for row in numbers if _is_header(grid.rows[row])]
    blocks = [
        block
        for row, end in zip(header_rows, [*header_rows[1:], max(numbers, default=0) + 1], strict=False)
        for block in _with_shared_columns(
            grid, list(_blocks_under(grid, row, [at for at in numbers if row < at < end]))
        )
    ]
    if any(block.columns("student") for block in blocks):
        return []
    return [
        block for block in blocks if block.columns("section", "name", "prompt") and block.columns("answer", "points")
    ]


def has_students(grid: Grid) -> bool:
    """Whether a row near the top heads a column of students."""
    return any(
        role_of(text) == "student" and sum(column in cells for cells in grid.rows.values()) > 2 and len(row) > 1
        for row in list(grid.rows.values())[:10]
        if not any(is_label(text) for text in list(row.values())[:1])
        for column, text in row.items()
    )


def guess_blocks(grid: Grid) -> list[Block]:
    """Read a table with no headers: names, then answers, and perhaps points, 観点 and notes."""
    rows = [row for row, cells in grid.rows.items() if len(cells) > 1]
    blocks = [Block(list(grid.rows))]
    for column in sorted({column for row in rows for column in grid.rows[row]}):
        cells = [text for row in rows if (text := grid.rows[row].get(column)) and not _is_total(text[:6])]
        block = blocks[-1]
        is_numbering = _mostly(cells, lambda cell: re.fullmatch(r"(?:問|q) ?\d+.*|\(\d+\)", fold(as_label(cell))))
        if is_numbering and block.columns("answer"):
            blocks.append(block := Block(block.rows))
        if not block.columns("answer"):
            paths = [name_path(as_label(cell))[:1] for cell in cells]
            numbers = [path[0] for path in paths if path and isinstance(path[0], int)]
            counts_up = bool(numbers) and len(numbers) == len(cells) and numbers == sorted(numbers)
            is_name = is_numbering or (counts_up and not block.roles)
            asks = _mostly(cells, lambda cell: re.search(r"なさい|[せえべけ]よ|か。?$|[?？]", cell))
            role = "name" if is_name else "prompt" if asks else "answer"
        elif not block.columns("points") and _mostly(
            cells, lambda cell: re.fullmatch(r"各?[\d.]+ ?\D{0,6}", fold(cell))
        ):
            role = "points"
        else:
            role = "aspect" if _mostly(cells, lambda cell: aspect_in(cell, by_symbol=False)) else "note"
        block.roles[column], block.headers[column] = role, ""
    return _with_shared_columns(grid, [b for b in blocks if b.columns("name") and b.columns("answer") and rows[1:]])
