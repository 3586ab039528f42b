import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from konkyo._core.errors import InputError
from konkyo._core.rubric import (
    Criterion,
    FullStop,
    LengthLimit,
    OnlyIf,
    QuestionRubric,
    RequiredEnding,
    RequiredWords,
    Rubric,
)
from konkyo._files.rubrics import (
    draft_to_yaml,
    parse_rubric,
    read_rubric,
    rubric_from_dict,
    rubric_to_dict,
    rubric_to_yaml,
)

TEXT = """\
version: 1
questions:
  010:
    prompt: 雲ができるのはなぜか。
    model_answers: [yes, 1.50, 12:30]
    criteria:
      A: {description: no, scores: [２点, 0, 0.5], key_phrases: 気圧}
      B:
    rules:
      - {min_length: 010, max_length: 40字, penalty: zero}
      - {required_words: [気圧、露点, [膨張, ふくらむ]], each: yes, penalty: 0.5}
      - {ends_with: 「から」、「ため」, penalty: -1}
      - {full_stop: true, penalty: 1}
      - {criterion: B, only_if: A, at_least: 2}
"""
QUESTION = QuestionRubric(
    "雲ができるのはなぜか。",
    ("yes", "1.50", "12:30"),
    {"A": Criterion("no", (0, 0.5, 2), ("気圧",)), "B": Criterion()},
    (
        LengthLimit("zero", 10, 40),
        RequiredWords(0.5, (("気圧",), ("露点",), ("膨張", "ふくらむ")), each=True),
        RequiredEnding(1, ("から", "ため")),
        FullStop(1),
        OnlyIf("B", ("A",), 2),
    ),
)
RUBRIC = Rubric({"010": QUESTION})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "euc_jp", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_values_are_read_as_typed_however_the_file_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "rubric.yaml"
    path.write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert read_rubric(path) == RUBRIC


@pytest.mark.parametrize(("encoding", "prompt"), [("cp1252", "Why’s the café warm?"), ("cp932", "理由説明①")])
def test_windows_encodings_without_kana(tmp_path, encoding, prompt):
    path = tmp_path / "rubric.yaml"
    path.write_bytes(f"questions:\n  q1:\n    prompt: {prompt}\n".encode(encoding))
    assert read_rubric(path).questions["q1"].prompt == prompt


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "{}", "questions:\n", "---\nversion: 1\n---\n"])
def test_every_key_is_optional(text):
    assert parse_rubric(text) == Rubric()


def test_json_with_tabs_and_escaped_pairs():
    text = json.dumps({"questions": {"q": {"prompt": "𠮟る", "criteria": None}}}, indent="\t")
    assert parse_rubric(text) == Rubric({"q": QuestionRubric("𠮟る")})


def test_an_alias_shares_rules():
    rubric = parse_rubric("questions:\n a: {rules: &all [{full_stop: true, penalty: 1}]}\n b: {rules: *all}")
    assert rubric.questions["b"].rules == (FullStop(1),)


def under_question(*lines):
    return "questions:\n  q1:\n" + "".join(f"    {line}\n" for line in lines)


def rule(text):
    return under_question("criteria: {A: {scores: [0, 1]}, B: }", f"rules: [{{{text}}}]")


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("version: 4\nfuture: 1", 1, "Upgrade Konkyo"),
        (under_question("model_answer: x"), 3, "Did you mean model_answers?"),
        ('{\n"questions": {"q1": {\n"promt": "x"}}}', 3, "Did you mean prompt?"),
        ("prompt: x", 1, "Move it under"),
        ("questions:\n  prompt: x", 2, "stands where a name is expected"),
        (under_question("prompt: a", "prompt: b"), 4, "given twice (first on line 3)"),
        ('{"questions": {"a": {},\n"a": {}}}', 2, "given twice"),
        (under_question("prompt: Note: be brief"), 3, "in quotes"),
        (under_question("model_answers:", "- Note: be brief"), 4, "in quotes"),
        (under_question("prompt：なぜか。"), 3, "half-width colon"),
        (under_question("prompt: a", "model_answers：b", "rules: []"), 4, "half-width colon"),
        ("questions:\n\tq1:", 2, "tab"),
        ("questions:\n\u3000q1:", 2, "wide space"),
        (under_question("prompt: !!python/object/apply:os.getcwd []"), 3, "begins with !"),
        (under_question("prompt: *bold"), 3, "refers to nothing"),
        ("questions: &a {q1: *a}", 1, "refers to nothing"),
        (under_question("prompt: a\0"), 3, "U+0000"),
        ('{"questions": {"\\ud800": {}}}', 1, "half of a character"),
        ("version: 1\n---\nversion: 1", 3, "second document"),
        ("[" * 21 + "]" * 21, 1, "nested more than 20"),
        ("[" * 100_000, 1, "nest"),
        ("```yaml\nversion: 1\nquestion:\n```\n", 3, "Did you mean questions?"),
        ("version:\xa01\nquestions:", 1, "ordinary space"),
        (under_question("criteria: {A: {scores: [null, 1]}}"), 3, "must be a number"),
        (under_question("criteria: {A: {scores: 2}}"), 3, "every allowed score"),
        (under_question("criteria: {A: {scores: [0, 0,5, 1]}}"), 3, "not 0,5"),
        (under_question("criteria: {A: {scores: [0, .nan]}}"), 3, "must be a number"),
        (under_question("criteria: {A: {scores: [0, 1e999]}}"), 3, "must be a number"),
        (under_question("criteria: {A: {scores: [0, 1/2]}}"), 3, "must be a number"),
        ("version: 3\n" + rule("required_words: [気圧と露点], penalty: 1"), 5, "one word or several"),
        (rule("max_length: 40"), 4, "needs its penalty"),
        (rule("max_length: 40, penalty: 0"), 4, "`penalty: zero`"),
        (rule("max_length: 4.5, penalty: 1"), 4, "whole number"),
        (rule("min_length: 50, max_length: 40, penalty: 1"), 4, "Swap"),
        (rule("max_length: 40, count: bytes, penalty: 1"), 4, "count must be one of"),
        (rule("max_length: 40, full_stop: true, penalty: 1"), 4, "does not go with"),
        (rule("penalty: 1"), 4, "does not say what to check"),
        (rule("full_stop: no, penalty: 1"), 4, "checks nothing"),
        (rule("required_words: [], penalty: 1"), 4, "is empty"),
        (rule("required_words: 気圧・露点, penalty: 1"), 4, "one word or several"),
        (rule("required_words: 気圧\u3000露点, penalty: 1"), 4, "one word or several"),
        (rule("ends_with: 「から」「ため」, penalty: 1"), 4, "one word or several"),
        (rule("ends_with: 。, penalty: 1"), 4, "full_stop: true"),
        (rule("criterion: B, only_if: Z"), 4, '"Z", which is not under'),
        (rule("criterion: B, only_if: B"), 4, "another criterion"),
        (rule("criterion: B, only_if: A, at_least: 2"), 4, "above the top score"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_refusals_name_the_line_and_the_mend(text, line, says):
    with pytest.raises(InputError, match=re.escape(says)) as refusal:
        parse_rubric(text, "r.yaml")
    assert refusal.value.message.startswith(f"r.yaml, line {line}: ")
    assert refusal.value.message_ja.startswith(f"r.yaml {line}行目: ")


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_rubrics_words_keep_their_meaning_and_keep_it_when_written(version):
    words = "気圧または露点", "more or less", "力と運動", "①水"
    rubric = parse_rubric(f"version: {version}\n" + rule(f"required_words: [{', '.join(words)}], penalty: 1"))
    assert rubric.questions["q1"].rules == (RequiredWords(1, tuple((word,) for word in words)),)
    assert parse_rubric(rubric_to_yaml(rubric)) == parse_rubric(draft_to_yaml(rubric, "ja")) == rubric


def test_a_list_keeps_a_phrase_whole_and_quotes_keep_anything_whole():
    rubric = parse_rubric("version: 3\n" + rule("required_words: [dew point, up or down, 'AまたはB'], penalty: 1"))
    assert rubric.questions["q1"].rules[0].words == (("dew point",), ("up", "down"), ("AまたはB",))


def test_an_alias_bomb_is_refused():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="too large"):
        parse_rubric("\n".join(["l0: &l0 x", *levels]))


def test_files_that_are_no_rubric(tmp_path):
    path = tmp_path / "rubric.yaml"
    with pytest.raises(InputError, match=r"rubric\.yaml: cannot read"):
        read_rubric(path)
    for content, says in ((b"#" * 4_000_001, "too large"), (b"", "empty"), (b"PK\3\4", "Excel or Word")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=says):
            read_rubric(path)


def test_data_gets_the_same_checks():
    with pytest.raises(InputError, match=r'model.json, at "questions.q1".*Did you mean rules'):
        rubric_from_dict({"questions": {"q1": {"rule": []}}}, "model.json")
    endless = {}
    endless["questions"] = endless
    with pytest.raises(InputError, match="nested"):
        rubric_from_dict(endless)


texts = st.text(st.characters(codec="utf-8") | st.sampled_from(" \n\r\x85\u2028#:-、・'\""), min_size=1, max_size=12)
texts |= st.sampled_from(["null", "~", "no", "010", "Null"])


@settings(derandomize=True, database=None, deadline=None)
@given(texts, texts)
def test_any_text_survives_writing(name, text):
    criteria = {name: Criterion(text, (-1, 0.1), (text,))}
    rules = (RequiredWords(1, ((f"語{text}",),)),)
    rubric = Rubric({name + "!": QuestionRubric(text, (text,), criteria, rules), "all": QUESTION})
    assert parse_rubric(rubric_to_yaml(rubric)) == rubric
    assert parse_rubric(json.dumps(rubric_to_dict(rubric))) == rubric
    assert rubric_from_dict(rubric_to_dict(rubric)) == rubric
