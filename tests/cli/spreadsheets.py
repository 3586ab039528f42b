"""A synthetic, model-labelled cohort, and what a person does to its spreadsheet."""

import csv
from pathlib import Path

import openpyxl
from english import english_answers

CRITERIA = ("pressure", "boiling")
DECISION, TOTAL, RECORD = "Konkyo: decision", "Konkyo: total", "Konkyo: record"
PRESSURE, BOILING = CELLS = [f"Konkyo: {name} score" for name in CRITERIA]
ANSWERS = list({answer.text: answer for answer in english_answers(260)}.values())[:220]
TRUTH = {answer.text: answer.scores for answer in ANSWERS}
ODD = [f"Je ne sais pas pourquoi {word}, vraiment désolé monsieur." for word in ("ça", "l'eau", "donc", "ici")]


def rows_of(path):
    if path.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(path).active.values
        return [{name: "" if c is None else str(c) for name, c in zip(header, row, strict=True)} for row in rows]
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows):
    table = [list(rows[0]), *([row.get(name, "") for name in rows[0]] for row in rows)]
    if path.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in table:
            book.active.append([int(cell) if str(cell).isdecimal() else cell for cell in row])
        book.save(path)
    else:
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)


def having(rows, decision):
    return [row for row in rows if row[DECISION] == decision]


def marks(rows):
    return {row["id"]: [row[name] for name in (DECISION, TOTAL, *CELLS)] for row in rows}


def type_reviews(rows):
    for row in having(rows, "review"):
        row.update(zip(CELLS, TRUTH.get(row["answer"], dict.fromkeys(CRITERIA, 0)).values(), strict=True))


def flipped(cell):
    return str(1 - int(cell))


def exam():
    """80 marked answers, and the rest, of which some must go to a person."""
    rows = [
        {"id": a.id, "answer": a.text} | {f"{name}_score": a.scores[name] if n < 80 else "" for name in CRITERIA}
        for n, a in enumerate(ANSWERS)
    ]
    return rows + [{"id": f"odd{n}", "answer": text} for n, text in enumerate(ODD)]


def audited(rows, wrong):
    for n, row in enumerate(rows):
        scores = TRUTH[row["answer"]]
        row |= {"pressure_score": scores["pressure"] ^ (n < wrong), "boiling_score": scores["boiling"]}
    return rows
