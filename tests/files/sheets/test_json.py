import json

import pytest

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files import answer_from_record

RECORDS = [{"id": "001", "text": "a\u2028b", "scores": {"A": 2}}, {"id": "002", "text": "c"}]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"answers": RECORDS}),
        json.dumps(RECORDS).encode("utf-16"),
    ],
    ids=range(6),
)
def test_containers(read, content):
    wanted = [Answer(id="001", text="a\u2028b", scores={"A": 2}), Answer(id="002", text="c")]
    assert list(read(content, "answers.json")) == wanted


def test_a_whole_record():
    answer = Answer(
        id="1", question="q", text="ab", scores={"A": 0.5}, second_scores={"A": 1}, evidence={"A": ((0, 1),), "B": ()},
        words=((0, 1), (1, 2)), extra={"name": "Ann"},
    )  # fmt: skip
    assert answer_from_record(answer.to_record(), "request", "9") == answer


def test_keys_are_read_as_headers_are():
    record = {"Student ID": 7, "Answer": "low air", "A_score": "２", "A_evidence": "air", "score": 2, "age": 14}
    assert answer_from_record(record, "request", "9") == Answer(
        id="7", text="low air", scores={"A": 2}, evidence={"A": ((4, 7),)}, extra={"age": "14", "score": "2"}
    )
    assert answer_from_record({"text": "a", "score": 1}, "request", "9") == Answer(
        id="9", text="a", scores={"score": 1}
    )


def test_flags_name_keys(read):
    (answer,) = read('{"body": "a", "n": 2}', "answers.jsonl", text_columns=["body"], score_columns=["A=n"])
    assert (answer.text, answer.scores) == ("a", {"A": 2})


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"id": "1", "text": "b"}', 'duplicate id "1"'),
        ('{"text": "ab", "evidence": {"A": [[1, 3]]}}', "outside the text"),
        ('{"text": "ab", "evidence": {"A": [0, 1]}}', "a span"),
        ('{"text": "ab", "words": [[0, 2], [1, 2]]}', "without overlap"),
        ('{"text": "a", "scores": {"A": NaN}}', "a number"),
        ('{"text": "a", "scores": {"A": true}}', "a number"),
        ('{"text": "a", "scores": {"A": 1, "A": 2}}', "appears twice"),
        ('{"text": "a", "scores": {"A": ' + "9" * 5000 + "}}", "too long"),
        ('{"text": "\\ud800"}', "surrogate"),
        ('{"text": ["a"]}', "a string"),
        ('{"id": "2"}', 'no "text"'),
        ('{"id": "2", "decision": "auto", "criteria": {}}', "results"),
        ('{"text": "a",}', "not valid JSON"),
        ('{"text": "a", "x": ' + "[" * 40 + "]" * 40 + "}", "nested"),
        ('{"text": "a", "x": ' + "[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(refusal, line, words):
    message = refusal('{"id": "1", "text": "a"}\n' + line, "answers.jsonl")
    assert message.startswith("answers.jsonl, line 2: ")
    assert words in message


def test_a_bad_record_names_its_origin():
    with pytest.raises(InputError, match=r"^answers\[3\]: the record"):
        answer_from_record("words", "answers[3]", "4")
