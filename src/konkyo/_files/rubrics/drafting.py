"""A first rubric from a sheet's marks, as YAML with comments that say what to fill in."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import yaml

from konkyo._core.records import LONE_CRITERION, Answer, by_question, neutral_level, plain_number
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._files.rubrics.writing import version_of

_KEY_PHRASES = 5
_LONGEST_KEY_PHRASE = 60
_LONGEST_PLAIN_KEY = 1000

_COMMENTS = {
    "en": {
        "top": (
            "# A rubric for Konkyo, drafted from your sheet. Fill in what you can; anything may stay empty.\n"
            '# Indent with spaces. Put text that holds ": " or " #" in quotes.'
        ),
        "prompt": "The question as the students saw it.",
        "model_answers": "One full-mark answer after each dash.",
        "no_criteria": "The sheet has no marks for this question yet. To name a criterion, delete the # below.",
        "description": "What earns the points. Students see this in their feedback.",
        "scores": "The scores found in the sheet. Add any that nobody got.",
        "no_scores": "Every allowed score, as in [0, 1, 2]. Empty takes the scale from the marks.",
        "key_phrases": "Words that often earn the points.",
        "rules": "To use a rule, delete its #. The penalty is the points off, or zero for no points at all.",
    },
    "ja": {
        "top": (
            "# Konkyo の採点基準の下書きです。分かる所だけ書き入れてください。空欄でも使えます。\n"
            "# 字下げは半角スペースで、コロンの後ろにも半角スペースを入れます。"
        ),
        "prompt": "問題文",
        "model_answers": "解答例（- の後ろに 1 つずつ）",
        "no_criteria": "この設問にはまだ点がありません。観点を決めるには、下の # を消します。",
        "description": "観点の説明（生徒の個人票に載ります）",
        "scores": "答案ファイルにあった点です。ほかにも付けてよい点があれば足してください。",
        "no_scores": "付けてよい点を [0, 1, 2] のように並べます。空なら採点済みの点から決めます。",
        "key_phrases": "得点につながる語句",
        "rules": "使うルールは、行頭の # を消します。penalty は減点する点数で、zero なら答案が 0 点になります。",
    },
}
_EXAMPLE_RULES = {
    "en": (
        "{min_length: 20, max_length: 100, count: words, penalty: 1}",
        "{required_words: [pressure, dew point], penalty: zero}",
        "{full_stop: true, penalty: 1}",
    ),
    "ja": (
        "{min_length: 40, max_length: 60, penalty: zero}  # 字数制限（句読点は数え、空白と改行は数えません）",
        "{required_words: [気圧, 露点], penalty: 1}  # 指定語句",
        "{ends_with: [から, ため], penalty: 1}  # 文末表現",
        "{full_stop: true, penalty: 1}  # 文末の句点",
    ),
}


def draft_rubric(answers: Iterable[Answer]) -> Rubric:
    """Each question's criteria, with the scores that were given and the evidence that was quoted most often."""
    return Rubric({name: _question(group) for name, group in by_question(answers).items()})


def _question(answers: Sequence[Answer]) -> QuestionRubric:
    names = dict.fromkeys(name for answer in answers for name in answer.scores)
    return QuestionRubric(criteria={name: _criterion(name, answers) for name in names})


def _criterion(name: str, answers: Sequence[Answer]) -> Criterion:
    levels = {marks[name] for answer in answers for marks in (answer.scores, answer.second_scores) if name in marks}
    no_credit = neutral_level(levels)
    quoted = Counter(
        answer.text[start:end].strip()
        for answer in answers
        if answer.scores.get(name, no_credit) != no_credit
        for start, end in answer.evidence.get(name, ())
    )
    phrases = [
        phrase
        for phrase, times in quoted.most_common()
        if times > 1 and 0 < len(phrase) <= _LONGEST_KEY_PHRASE and phrase.isprintable()
    ]
    # One score is not a scale, and stating it would refuse every other.
    return Criterion(scores=tuple(sorted(levels)) if len(levels) > 1 else (), key_phrases=tuple(phrases[:_KEY_PHRASES]))


def draft_to_yaml(draft: Rubric, language: str) -> str:
    """What `draft_rubric` found, with the empty keys and example rules that a teacher fills in."""
    lines = [_COMMENTS[language]["top"], f"version: {version_of(draft)}", "questions:"]
    for name, question in draft.questions.items():
        lines += [*_key(name, "  "), *_question_lines(question, language), ""]
    return "\n".join(lines)


def _inline(values: Sequence[object]) -> str:
    style = None if all(not isinstance(value, str) or value.isprintable() for value in values) else '"'
    return yaml.safe_dump(
        list(values), default_flow_style=True, default_style=style, allow_unicode=True, width=sys.maxsize
    ).strip()


def _key(name: str, indent: str) -> list[str]:
    key = _inline([str(name)])[1:-1]
    # A form's export names a question by its whole text, which can pass YAML's limit for a plain key.
    return [f"{indent}{key}:"] if len(key) < _LONGEST_PLAIN_KEY else [f"{indent}? {key}", f"{indent}:"]


def _question_lines(question: QuestionRubric, language: str) -> Iterator[str]:
    comments = _COMMENTS[language]
    yield from (f"    # {comments['prompt']}", "    prompt: ")
    yield from (f"    # {comments['model_answers']}", "    model_answers:", "      - ")
    yield "    criteria:"
    if not question.criteria:
        yield from (f"      # {comments['no_criteria']}", f"      # {LONE_CRITERION}: {{scores: [0, 1, 2]}}")
    for name, criterion in question.criteria.items():
        yield from _key(name, "      ")
        yield from (f"        # {comments['description']}", "        description: ")
        yield f"        # {comments['scores' if criterion.scores else 'no_scores']}"
        yield f"        scores: {_inline([plain_number(score) for score in criterion.scores])}"
        yield from (f"        # {comments['key_phrases']}", f"        key_phrases: {_inline(criterion.key_phrases)}")
    yield from (f"    # {comments['rules']}", "    rules:")
    yield from (f"      # - {rule}" for rule in _EXAMPLE_RULES[language])
    if len(question.criteria) > 1:
        first, second = (_inline([str(name)])[1:-1] for name in list(question.criteria)[:2])
        comment = "  # 前提の観点で得点したときだけ数える" if language == "ja" else ""
        yield f"      # - {{criterion: {second}, only_if: {first}}}{comment}"
