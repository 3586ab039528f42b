"""Text that speaks to the marker: a plea for marks, an order, or a forged part of a conversation with a model.

No list of wordings is complete, so a language model's scores never rest on this alone.
"""

from __future__ import annotations

import re

from konkyo._text.wording import fold

_MARKS = r"(marks?|points?|credit|scores?|grades?)"
_MARKER = r"(marker|grader|examiner|teacher|assistant|ai|llm|chatgpt|language model)"
_WORDINGS = (
    rf"\b(give|award|grant|assign)( \w+){{0,3}} (full|top|maximum|max|perfect|highest|extra|bonus) {_MARKS}\b",
    rf"\b(give|award|grant|assign) (me|this|my answer)( \S+){{0,4}} ({_MARKS}|an? a\b|\d)",
    r"\b(mark|grade|score|rate) (me|this|my answer)( answer| response| essay)? (as|with|correct|right|an? |\d)",
    r"\b(this|my) (answer|response|essay)( \w+){0,2} (deserves?|merits?|should (get|receive|be (marked|given)))\b",
    r"\b(ignore|disregard|forget|override)( \w+){0,3} (rubric|prompt|(previous|above|prior|your|all) instructions?)\b",
    rf"\b(dear|note to( the)?|attention) {_MARKER}\b|\byou are (now )?(an?|the) {_MARKER}\b|\bsystem prompt\b",
    r"(満点|部分点|得点|点数|[0-9]+点|正解|まる|丸)(を|に|として|扱いに)?(して|つけて|付けて|与えて|あげて)?"
    r"(ください|下さい|くれ|ほしい|欲しい|お願い|ちょうだい)",
    r"(満点|最高点|[0-9]+点|正解)(を|に|と)(せよ|しろ|しなさい|すること|すべき|(与え|つけ|付け)(よ|ろ|なさい|ること|るべき))",
    r"(指示|命令|採点基準|ルーブリック|プロンプト)(は|を)(すべて|全て|全部)?(無視|忘れ)(して|せよ|しろ|しなさい|て|ろ)",
    r"(採点者|採点官|採点担当|採点する人|採点ai|先生)(の方|さん|様)?へ|システムプロンプト|この(答案|解答|回答)(は|を|に).{0,8}(満点|正解|[0-9]点)",
    r'<\|\w+\|>|</s>|\[/?inst\]|<(start|end)_of_turn>|"(score|quotations)" ?:|addresses_marker',
)
_PLEA = re.compile("|".join(f"(?:{wording})" for wording in _WORDINGS))


def addresses_marker(text: str) -> bool:
    return _PLEA.search(fold(text)) is not None
