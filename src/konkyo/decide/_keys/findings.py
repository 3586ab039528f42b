"""What a key can find in an answer, in a teacher's words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from konkyo._core.records import Reason
from konkyo.decide._keys.answer_text import Plain

Credit = Literal["full", "number", "none"]
"""`number` is the right number with no unit or a wrong one."""

_LONGEST_QUOTATION = 40
_MESSAGES = {
    "blank": ("No answer is given.", "解答が書かれていません。"),
    "long": ("The answer is too long to compare with the key.", "解答が長いため、正答と照合できません。"),
    "no_scale": (
        "The criterion has only one score. Give it its scores in the rubric, such as 0 and 1.",
        "この観点には点が 1 つしかありません。採点基準で 0、1 のように配点を決めてください。",
    ),
    "negation": ("The answer denies something: “{}”.", "打ち消しの表現があります（「{}」）。"),
    "hedge": ("The answer does not commit to one thing: “{}”.", "答えを 1 つに決めていないようです（「{}」）。"),
    "range": ("The answer gives a range or a limit: “{}”.", "値ではなく範囲を答えているようです（「{}」）。"),
    "extra_words": ("The answer has other words besides “{}”.", "「{}」のほかにも語句が書かれています。"),
    "case": ("“{}” differs from the key in its capital letters.", "「{}」は、大文字・小文字が正答と違います。"),
    "spelling": (
        "“{}” is the key's term, written another way. Set the key's spelling to say whether that matters.",
        "「{}」は、正答と書き方が違います。書き方を問うかどうかは、正答の「表記」（spelling）で決められます。",
    ),
    "not_exact": ("“{}” is not written exactly as the key is.", "「{}」は、正答のとおりに書かれていません。"),
    "kana": ("“{}” has kana where the key has kanji.", "「{}」は、正答の漢字をかなで書いています。"),
    "near_miss": ("“{}” is close to the key, but not the same.", "「{}」は正答に似ていますが、同じではありません。"),
    "unlisted": (
        "“{}” is not in the key. If it is another way to say the right answer, add it.",
        "「{}」は正答の一覧にありません。正しい別解なら、一覧に加えてください。",
    ),
    "other_choice": ("“{}” is not the right choice.", "「{}」は正しい選択肢ではありません。"),
    "no_number": ("No number could be read in the answer.", "解答から数値を読み取れません。"),
    "no_result": ("The working has no result: “{}”.", "式だけで、計算の結果がありません（「{}」）。"),
    "unreduced": ("The fraction “{}” is not in its lowest terms.", "分数「{}」が約分されていません。"),
    "two_results": ("The answer has another value besides “{}”.", "「{}」のほかにも値が書かれています。"),
    "two_readings": ("“{}” can be read as more than one number.", "「{}」は、数の読み方が 1 つに決まりません。"),
    "rounding": ("“{}” may differ from the key only by rounding.", "「{}」は、正答と丸め方が違うだけかもしれません。"),
    "different_number": ("“{}” is not the right value.", "「{}」は正答と違う値です。"),
    "other_unit": ("“{}” is the right quantity in another unit.", "「{}」は、正答と同じ量を別の単位で表しています。"),
    "unclear_unit": (
        "It is not certain whether the unit of “{}” will do.",
        "「{}」の単位を認めてよいか、判断できません。",
    ),
    "no_unit": ("The number “{}” is right, but has no unit.", "数値「{}」は合っていますが、単位がありません。"),
    "wrong_unit": (
        "The number in “{}” is right, but the unit is not.",
        "「{}」は、数値は合っていますが単位が違います。",
    ),
    "number_alone": (
        "“{}” has the right number without the right unit, and the rubric gives no score for that.",
        "「{}」は数値だけが合っています。その場合の点が採点基準で決められていません。",
    ),
}


@dataclass(frozen=True, slots=True)
class Finding:
    credit: Credit
    settled: bool
    reason: Reason | None
    words: Plain | None
    """The part of the answer that was compared with the key."""


def match(words: Plain) -> Finding:
    return Finding("full", True, None, words)


def settled(code: str, credit: Credit, words: Plain | None = None) -> Finding:
    return Finding(credit, True, _reason(code, words), words)


def doubtful(code: str, credit: Credit, words: Plain | None = None) -> Finding:
    return Finding(credit, False, _reason(code, words), words)


def _reason(code: str, words: Plain | None) -> Reason:
    typed = "".join(char for char in " ".join(words.as_typed.split()) if char.isprintable()) if words else ""
    quoted = typed if len(typed) <= _LONGEST_QUOTATION else typed[:_LONGEST_QUOTATION] + "…"
    message, message_ja = _MESSAGES[code]
    return Reason(f"key.{code}", message.format(quoted), message_ja.format(quoted))
