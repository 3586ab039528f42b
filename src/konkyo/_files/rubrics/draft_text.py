"""A drafted rubric as YAML, with comments that say what to check and what to fill in."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping

import yaml

from konkyo._core.records import LONE_CRITERION, plain_number
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric, TermKey
from konkyo._files.rubrics.proposals import Source
from konkyo._files.rubrics.word_lists import LIST_SEPARATOR, ONE_OR_SEVERAL
from konkyo._files.rubrics.writing import claim_to_data, key_to_data, rule_to_data, version_of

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
        "scores": "Every allowed score. Add any that are missing.",
        "no_scores": "Every allowed score, as in [0, 1, 2]. Empty takes the scale from the marks.",
        "key_phrases": "Words that often earn the points.",
        "aspect": "For subtotals: knowledge, thinking or attitude.",
        "claims": "One plain statement that a right answer makes after each dash. Each earns 1 unless it has points.",
        "key": "The right answer. A match gets the top score with no person.",
        "spelling": "Other spellings go to a person. Add spelling: exact to fail them, or loose to allow capitals.",
        "no_key": "For a term, {accept: [photosynthesis]}; for a number, {number: 2.5, unit: g/cm3}.",
        "from_description": "CHECK: drafted from the description, and used in its place. Correct it, or delete it.",
        "from_model_answers": "CHECK: drafted from the model answers. Correct it, or delete it.",
        "from_marks": "CHECK: drafted from answers that were given full marks. Correct it, or delete it.",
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
        "scores": "付けてよい点です。足りない点があれば足してください。",
        "no_scores": "付けてよい点を [0, 1, 2] のように並べます。空なら採点済みの点から決めます。",
        "key_phrases": "得点につながる語句",
        "aspect": "観点別評価（知識・技能、思考・判断・表現、主体的に学習に取り組む態度 のどれか）",
        "claims": "正答が述べる要点（- の後ろに 1 文ずつ。points がなければ 1 点）",
        "key": "正答です。一致した答案は、人が見ずに満点になります。",
        "spelling": "別の表記は人に回します。誤答にするなら spelling: exact、カタカナも可なら loose を加えます。",
        "no_key": "正答が語句なら {accept: [光合成]}、数値なら {number: 2.5, unit: g/cm3} のように書きます。",
        "from_description": "要確認：観点の説明から作った下書きで、説明の代わりに使われます。違う所は直してください。",
        "from_model_answers": "要確認：解答例から作った下書きです。違う所は直すか、消してください。",
        "from_marks": "要確認：満点の答案から作った下書きです。違う所は直すか、消してください。",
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


def draft_to_yaml(draft: Rubric, language: str, sources: Mapping[tuple[str, str], Source] | None = None) -> str:
    """The rubric, with the empty keys and example rules that a teacher fills in. `sources` are a `Draft`'s."""
    lines = [_COMMENTS[language]["top"], f"version: {version_of(draft)}", "questions:"]
    for name, question in draft.questions.items():
        own = {criterion: source for (of, criterion), source in (sources or {}).items() if of == name}
        lines += [*_key(name, "  "), *_question_lines(question, language, own), ""]
    return "\n".join(lines)


class _Dumper(yaml.SafeDumper):
    pass


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    # Quotes keep a word whole where the reader would take it for several.
    is_plain = text.isprintable() and not LIST_SEPARATOR.search(text) and not ONE_OR_SEVERAL.search(text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), None if is_plain else '"')


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(str, _represent_text)


def _inline(value: object) -> str:
    listed = yaml.dump(
        [value], Dumper=_Dumper, default_flow_style=True, allow_unicode=True, sort_keys=False, width=sys.maxsize
    )
    return "" if value == "" else listed.strip()[1:-1]


def _key(name: str, indent: str) -> list[str]:
    key = _inline(name) or '""'
    # A form's export names a question by its whole text, which can pass YAML's limit for a plain key.
    return [f"{indent}{key}:"] if len(key) < _LONGEST_PLAIN_KEY else [f"{indent}? {key}", f"{indent}:"]


def _question_lines(question: QuestionRubric, language: str, sources: Mapping[str, Source]) -> Iterator[str]:
    comments = _COMMENTS[language]
    yield from (f"    # {comments['prompt']}", f"    prompt: {_inline(question.prompt)}")
    yield from (f"    # {comments['model_answers']}", "    model_answers:")
    yield from (f"      - {_inline(text)}" for text in question.model_answers or [""])
    yield from (f"    # {comments['aspect']}", f"    aspect: {question.aspect or ''}")
    yield "    criteria:"
    if not question.criteria:
        yield from (f"      # {comments['no_criteria']}", f"      # {LONE_CRITERION}: {{scores: [0, 1, 2]}}")
    for name, criterion in question.criteria.items():
        yield from _key(name, "      ")
        yield from (f"        {line}" for line in _criterion_lines(criterion, comments, sources.get(name)))
    yield from (f"    # {comments['rules']}", "    rules:")
    yield from (f"      - {_inline(rule_to_data(rule))}" for rule in question.rules)
    yield from (f"      # - {rule}" for rule in _EXAMPLE_RULES[language])
    if len(question.criteria) > 1:
        first, second = map(_inline, list(question.criteria)[:2])
        comment = "  # 前提の観点で得点したときだけ数える" if language == "ja" else ""
        yield f"      # - {{criterion: {second}, only_if: {first}}}{comment}"


def _criterion_lines(criterion: Criterion, comments: Mapping[str, str], source: Source | None) -> Iterator[str]:
    yield from (f"# {comments['description']}", f"description: {_inline(criterion.description)}")
    yield f"# {comments['scores' if criterion.scores else 'no_scores']}"
    yield f"scores: {_inline([plain_number(score) for score in criterion.scores])}"
    yield from (f"# {comments['key_phrases']}", f"key_phrases: {_inline(list(criterion.key_phrases))}")
    if criterion.aspect:
        yield f"aspect: {criterion.aspect}"
    if criterion.ignore_words:
        yield f"ignore_words: {_inline(list(criterion.ignore_words))}"
    drafted = [f"# {comments[f'from_{source}']}"] if source else []
    if criterion.claims or not criterion.key:
        yield from (f"# {comments['claims']}", *drafted, "claims:")
        yield from (f"  - {_inline(data)}" for data in list(map(claim_to_data, criterion.claims)) or [""])
    if criterion.key:
        spelling = [f"# {comments['spelling']}"] * (isinstance(criterion.key, TermKey) and not criterion.key.spelling)
        yield from (f"# {comments['key']}", *spelling, *drafted, f"key: {_inline(key_to_data(criterion.key))}")
    elif not criterion.claims:
        yield from (f"# {comments['no_key']}", "key: ")
