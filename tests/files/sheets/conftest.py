import openpyxl
import pytest

from konkyo._core.errors import InputError
from konkyo._core.records import Mark, Reason, Result
from konkyo._files import read_sheet


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file."""

    def read(content, name="answers.csv", **overrides):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(path, **overrides)

    return read


@pytest.fixture
def refusal(read):
    """The message with which a file is refused."""

    def refusal(content, name="answers.csv", **overrides):
        with pytest.raises(InputError) as caught:
            read(content, name, **overrides)
        assert name in caught.value.message
        assert name in caught.value.message_ja != caught.value.message
        return caught.value.message

    return refusal


@pytest.fixture
def workbook(tmp_path):
    """Save worksheets, given as lists of rows by name; `edit` may change the workbook first."""

    def workbook(edit=None, **worksheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in worksheets.items():
            worksheet = book.create_sheet(name)
            for row in rows:
                worksheet.append(row)
        if edit:
            edit(book)
        book.save(tmp_path / "answers.xlsx")
        return tmp_path / "answers.xlsx"

    return workbook


@pytest.fixture
def results_for():
    """Results for a sheet: a person's where it has marks, 1 otherwise, and "review" for the ids in `doubtful`."""

    def results_for(sheet, criteria=("score",), doubtful=()):
        results = []
        for answer in sheet:
            spans = ((0, min(2, len(answer.text))),) if answer.text else ()
            marks = {
                name: Mark(answer.scores.get(name, 1), 0.9, {}, spans, by_person=name in answer.scores)
                for name in criteria
            }
            is_marked = all(mark.by_person for mark in marks.values())
            decision = "marked" if is_marked else "review" if answer.id in doubtful else "auto"
            results.append(
                Result(
                    id=answer.id,
                    question=answer.question,
                    total=sum(mark.score for mark in marks.values()),
                    decision=decision,
                    criteria=marks,
                    reasons=(Reason("unsure", "Unsure.", "自信がありません。"),) if decision == "review" else (),
                    confidence=0.9,
                )
            )
        return results

    return results_for
