"""Why a language model's answer needs a person, and what it said."""

from __future__ import annotations

from konkyo._core.records import Reason, plain_number

FAULTS = {
    "unreadable": Reason(
        "guard.llm_unreadable",
        "The language model gave no reply that could be read as scores on the scale.",
        "言語モデルの応答を、配点に合う得点として読み取れませんでした。",
    ),
    "too_long": Reason(
        "guard.llm_context",
        "The language model's server has too little context for this answer. Start it with more, and mark again.",
        "この答案を読むには言語モデルのコンテキスト長が足りません。サーバーの設定で増やしてください。",
    ),
    "thinking": Reason(
        "guard.llm_thinking",
        "The language model thought until its tokens ran out, even with more. Turn its thinking off, and mark again.",
        "言語モデルが思考だけで上限に達し、得点を返しませんでした。サーバーの設定で思考を切ってください。",
    ),
}
NO_CHANCES = Reason(
    "guard.llm_changed",
    "The language model's scores were calibrated with their probabilities, and this reply has none.",
    "言語モデルの応答に、学習のときにはあった確率の情報がありません。",
)
ANOTHER_MODEL = Reason(
    "guard.llm_changed",
    "The server now runs another language model under this name than the one that was calibrated. Learn again.",
    "この名前の言語モデルが、学習のときとは別のものに変わっています。学習し直してください。",
)
PLEADING = Reason(
    "guard.addresses_marker",
    "The answer seems to speak to the marker, or to ask for marks.",
    "採点者への呼びかけや、得点を求める言葉が含まれているようです。",
)


def unquoted(criterion: str) -> Reason:
    return Reason(
        "guard.llm_quotation",
        f"The language model's score on {criterion} has no quotation that is really in the answer.",
        f"言語モデルは {criterion} の根拠として、答案に実際にある言葉を挙げていません。",
    )


def unsupported(criterion: str) -> Reason:
    return Reason(
        "guard.llm_alone",
        f"The score on {criterion} rests on the language model alone: answers worded like this were marked lower.",
        f"{criterion} の得点は言語モデルだけの判断です。言い回しの似た答案には、より低い点が付いています。",
    )


def said(model: str, criterion: str, score: float) -> Reason:
    points = plain_number(score)
    return Reason(
        "llm.score", f"{model} gave {points} on {criterion}.", f"{model} の判断: {criterion} は {points} 点。"
    )
