"""Tell what a column holds from its header, in Japanese and English."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Kind = Literal[
    "id", "year", "class", "number", "account", "name", "question", "prompt", "text", "score", "grade", "total",
    "second", "evidence", "comment", "picked", "result", "other", "unknown",
]  # fmt: skip

ABOUT_STUDENT: tuple[Kind, ...] = ("id", "year", "class", "number", "name", "account")
RESULT_PREFIX = "Konkyo:"
CARRIED_SUFFIX = " (carried)"
_QUOTED = re.compile(r'"(.+)"_(score|second_score|evidence|comment)', re.S)
_QUOTED_KINDS: dict[str, Kind] = {
    "score": "score",
    "second_score": "second",
    "evidence": "evidence",
    "comment": "comment",
}

# Patterns match a whole header once it is folded: lower case, with no spaces or punctuation.
_PERSON = "student|pupil|candidate|examinee|learner|participant|respondent|user|学生|生徒|児童|受験者|受講者|ユーザー?"
_DIGITS = "[4-9四五六七八九](?:桁|けた|ケタ)の?"
"""Schools join the year, the class and the number into a 4桁番号."""
_TEXT = (
    "(?:students?|your|written|free|provided|learner|candidate)?(?:answers?|responses?|essay)(?:text|body)?"
    "|(?:full|online)?text|submission(?:text)?"
    "|(?:(?:生徒|学生|児童|受験者|あなた)の?|記述式?|自由)?(?:解答|回答|答案|答え|記述|作文|小論文)(?:文|欄|内容|本文)?"
    "|本文|(?:オンライン)?テキスト"
)
_SCORE = "scores?|marks?|points?|pts|得点|点数|評点|素点|スコア|採点(?:結果)?|ポイント"
_GRADE = "grade|rating|label|result|評価|評定|成績|判定|正誤|結果|点"
_EVIDENCE = "evidence|quotes?|quotations?|根拠(?:箇所)?|引用"
_MARKER = "marker|rater|grader|scorer|examiner|採点者|評価者"
_FIRST_MARKER = f"(?:(?:first|1st|第1|第一)(?:{_MARKER})|(?:{_MARKER})1)"
_SECOND_MARKER = f"(?:(?:second|2nd|第2|第二)(?:{_MARKER})|(?:{_MARKER})2)"
_BY_PERSON = f"human|teachers?|manual|gold|final|given|awarded|earned|raw|{_MARKER}|教員|教師|先生|人手|最終|確定|獲得"
_NOT_A_MARK = (
    "max(?:imum)?|min(?:imum)?|full|possible|available|outof|average|avg|mean|pass(?:ing)?|previous|prior|z"
    "|predicted|pred|auto|automatic|machine|model|ai|suggested|confidence|self|percent(?:age|ile)?|pct|rank|range"
    "|最高|最大|最低|平均|合格|予測|自動|前回|自己"
    "|(?:last)?(?:modified|updated|posted|date|time(?:stamp)?)(?:at|on)?|(?:最終)?(?:更新|変更)?(?:日時|日付?|時刻)"
)
_MODEL_ANSWER = (
    "(?:model|reference|correct|right|sample|expected|desired|ideal)(?:answer|response)s?|answerkey"
    "|模範解答|模範回答|解答例|正答例?|正解"
)
_ATTENDANCE = (
    "出欠(?:状況|確認|席)?|出席(?:状況)?|欠席者?|受験(?:状況|有無)"
    "|attendance(?:status)?|attended|absent|absence|present"
)
_ESTIMATE = "見込み?(?:点|得点|点数)?|みなし点|推定点|estimated?(?:score|mark|total|points|grade)?"
_READING = (
    "(?:[姓名]|氏名|名前|生徒氏?名)?の?(?:ふりがな|フリガナ|よみがな|ヨミガナ|読み仮名|読みがな)[姓名]?"
    "|[姓名](?:かな|カナ)|せい|めい|セイ|メイ|かな氏名"
)
_WHOLE_HEADERS: dict[Kind, str] = {
    "id": f"(?:{_PERSON}|answer|response|essay|text|submission|exam|解答|回答|答案)?(?:id|identifier)"
    "|idnumber|idナンバー?"
    f"|(?:{_DIGITS})?(?:{_PERSON}|roll|学籍|受験|個人|整理|答案)(?:id)?(?:number|no|num|code|番号|コード)|uid"
    f"|{_DIGITS}(?:番号|コード)",
    "year": "学?年|year(?:group)?",
    "class": "組|クラス名?|学級|class|homeroom|学?年(?:組|クラス)",
    "number": "(?:出席|名簿|通し)?番号|番|連番|no|number|num|#|(?:seat|attendance)(?:number|no)|(?:学?年)?組番号?",
    "account": "e?mail(?:address)?|username|login|メール(?:アドレス)?|ユーザー?名",
    "name": f"(?:(?:{_PERSON})s?|your)?(?:full|first|last|family|given|sur|display)?name[0-9]?|{_PERSON}"
    f"|nameof(?:the)?(?:{_PERSON})|(?:first|last|sur)?(?:name)?(?:and)?(?:first|last|sur|family)?name"
    f"|(?:(?:{_PERSON}|回答者|解答者|受験生|提出者|漢字|カナ)の?)?(?:ご?氏名|名|お?名前|お?なまえ)(?:漢字|カナ|かな|[0-9])?"
    f"|姓名?|[名苗]字|{_READING}|furigana",
    "question": "(?:question|item|task|problem)(?:id|no|num(?:ber)?|name|#)?|q(?:id|no|num|#)?|promptid|essayset"
    "|(?:設問|問題|問い?|大問|小問|質問|課題)(?:番号|id|名|no)?",
    "prompt": "prompt|questiontext|問題文|設問文|質問文",
    "text": _TEXT,
    "score": f"(?:{_BY_PERSON})?の?(?:{_SCORE})(?:awarded|earned|given|欄)?(?:by(?:{_BY_PERSON}))?"
    f"|(?:{_SCORE})?{_FIRST_MARKER}(?:{_SCORE})?|(?:first|1st)(?:{_SCORE})",
    "second": f"(?:{_SCORE})?{_SECOND_MARKER}(?:{_SCORE})?|(?:second|2nd|第2|第二)(?:{_SCORE})",
    "grade": _GRADE,
    "total": f"(?:total|overall|sum)(?:{_SCORE})?|(?:{_SCORE})total|(?:合計|総合?)(?:{_SCORE}|点)|合計|計|得点合計",
    "evidence": _EVIDENCE,
    "picked": "picked",
    "other": f"(?:{_NOT_A_MARK})(?:{_SCORE}|点)|(?:{_SCORE})(?:{_NOT_A_MARK})|配点|満点|{_MARKER}|annotator"
    "|(?:(?:q|question|問|設問|問題)[0-9]+[a-z]?の?)?"
    f"(?:(?:second|2nd|第2|第二)?(?:{_MARKER})(?:name|id|氏?名)|{_MARKER}|(?:marked|graded|scored)by)"
    f"|(?:{_MODEL_ANSWER}|採点基準)[0-9]*|rubric|(?:question|問題|質問)[0-9]+(?:text|文)"
    "|(?:teachers?|markers?|quiz|先生の?|クイズの|テストの)?(?:comments?|feedback|notes?|remarks?|コメント|フィードバック)"
    "|備考|メモ|所見|講評|timestamp|タイムスタンプ|date|time|日付|日時|提出日時?|性別|gender|学校名?|school|文?字数"
    f"|{_ATTENDANCE}|{_ESTIMATE}|section|回答者|(?:解答|回答)(?:日時|時間|時刻)"
    "|(?:start|completion|lastmodified)time|(?:開始|完了|最終変更)(?:時刻|日時)|gradepostedtime|成績の?投稿時刻",
}
_WHOLE = {kind: re.compile(pattern) for kind, pattern in _WHOLE_HEADERS.items()}

# These match the header with its case and spacing kept, and capture the question or criterion that it names.
_GAP = r"[\s_:.・/()\[\]【】-]"
_WORD_START = rf"(?:{_GAP}{{1,4}}|(?<=[^A-Za-z])|(?=[^A-Za-z])|(?-i:(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])))"
_WORD_END = rf"(?:{_GAP}{{1,4}}|(?=[^A-Za-z])|(?<=[^A-Za-z]))"
_QUESTION_NUMBER = (
    r"(?:(?:q|question|item|task|問|設問|問題|質問|大問|小問)[\s_.]*\(?[0-9一二三四五六七八九十]+\)?|第[0-9一二三四五六七八九十]+問"
    r"|\([0-9]+\))(?:[-._][0-9]+|\s*\(\w\)|[a-z](?![a-z]))*"
)
_QUALIFIED: tuple[tuple[Kind, str], ...] = (
    (
        "other",
        r"feedback|comments?|フィードバック|コメント|配点|満点|文?字数|模範解答|解答例|正答|正解|max[\s_]?(?:score|points)",
    ),
    ("total", "total|合計点?"),
    ("second", rf"(?:second|2nd|第2|第二)[\s_]?(?:{_SCORE})"),
    ("evidence", _EVIDENCE),
    ("score", rf"(?:(?:manual|earned|awarded)[\s_])?(?:{_SCORE})"),
    ("grade", "grade|rating|評価|評定|判定|正誤"),
    ("text", r"(?:answer|response)(?:[\s_]text)?|text|解答|回答|答案|記述"),
)
_SUFFIXED = [(kind, re.compile(rf"(.+?)の?{_WORD_START}(?:{words}){_GAP}*", re.I | re.S)) for kind, words in _QUALIFIED]
_PREFIXED = [(kind, re.compile(rf"(?:{words}){_WORD_END}(.+)", re.I | re.S)) for kind, words in _QUALIFIED]
_COMMENT = (
    "(?:teachers?|markers?|(?:先生|教員|採点者)(?:から)?の?)?"
    "(?:comments?|feedback(?:comments?|tolearner)?|コメント欄?|フィードバック(?:コメント)?|講評)"
)
_COMMENT_AFTER = re.compile(rf"(.+?)の?{_GAP}{{0,4}}(?:comments?|feedback|コメント|フィードバック|講評)[)\]]?", re.I)
_COMMENT_BEFORE = re.compile(rf"(?:comments?|feedback|コメント|フィードバック|講評){_GAP}{{0,4}}(.+)", re.I)
_MEASURE = r"[0-9][0-9.,]*"
_NOTE = re.compile(
    rf"\s*(?:[(\[【](?:/|out of|max\.?|満点|配点|各)?[\s:]*{_MEASURE}(?:\s*[-~〜]\s*{_MEASURE})?\s*"
    r"(?:点満点|点|points?|pts|marks?|文?字(?:以内|程度)?|words?)[)\]】]"
    rf"|[(\[](?:(?:/|out of|max\.?|満点|配点)[\s:]*{_MEASURE}|{_MEASURE}\s*[-~〜]\s*{_MEASURE}"
    rf"|点|%|必須|任意|半角.*|自由記述|記述式?|[◎○〇△×/・]+)[)\]]|(?:/|out of)\s*{_MEASURE})$",
    re.I,
)
_ITEM_NUMBER = re.compile(
    rf"^(?:{_QUESTION_NUMBER}|[0-9]{{1,2}}(?![0-9]| ?(?:桁|けた|ケタ)))[\s_:.、・)-]*(?=[^\s0-9])", re.I
)
_REMARK = re.compile(
    r" ?(?:\((?:[^()0-9]{4,}|[^()\x00-\x7f]+|[^()]*(?:例|桁|半角|digits?|e\.g)[^()]*)\)|※.*| 例[:)].*)$", re.I
)
_POLITE = re.compile(
    r"を(?:入力|記入|選択|書いて|選んで|教えて).*|^(?:あなたの|please(?:enter|type)your|enteryour|whati?syour)"
)
_AS_A_QUESTION = re.compile(
    "(?:あなた|きみ|君)?[のは]?(?:(?P<topic>.+?)は(?:何|なん|なに|どこ|どれ|いくつ)?[年組番]?|(?P<what>(?:(?:何|なん)(?:年生?|組|番))+))"
    "(?:ですか|でしょうか)?|wh(?:at|ich)(?P<english>class|year(?:group)?)areyouin"
)
_PLACE_IN_SCHOOL = f"学?年|組|クラス|学級|(?:出席|学籍|名簿|{_DIGITS})?番号?|class|(?:student|seat)?(?:id|number|no)"
_NAME_WITH_OTHERS = re.compile(
    rf"(?:(?:{_PLACE_IN_SCHOOL})(?:と|and)?){{0,4}}(?:氏名|お?名前|なまえ|(?:full)?name)(?:(?:と|and)?(?:{_PLACE_IN_SCHOOL})){{0,4}}"
)
_CLASS_AND_NUMBER = re.compile(
    "(?:学?年と?)?(?:組|クラス|class)(?:と|and)?(?:(?:出席|名簿)?番号?|(?:seat)?(?:number|no))"
)


@dataclass(frozen=True, slots=True)
class Meaning:
    kind: Kind
    subject: str = ""
    """The question or criterion that the header names: the A of A_score."""
    flagged: bool = False
    """It is no guess: a flag or a quoted header says so."""


def tidy(header: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", header).replace("\ufeff", "").split())


def fold(header: str) -> str:
    """A header without the case, width, spacing and punctuation that people vary."""
    return re.sub(r"[^\w#]|_", "", tidy(header).casefold())


def without_note(header: str) -> str:
    """Without its (5点) or (40 words)."""
    return _NOTE.sub("", header)


def split_question_number(subject: str) -> tuple[str, str]:
    """Split "問1_A" as ("問1", "A"); ("", subject) where no question number leads."""
    match = re.match(rf"({_QUESTION_NUMBER})(?![0-9])[\s_:.・-]*(.*)", subject, re.I | re.S)
    return (match[1], match[2]) if match else ("", subject)


def question_number(name: str) -> str:
    """What "問1", "Q1" and "1" have in common; empty for a name with no number."""
    number = name if re.fullmatch("[0-9一二三四五六七八九十]+", name) else split_question_number(name)[0]
    return "-".join(re.findall(r"[0-9一二三四五六七八九十]+|(?<=[0-9(])[a-z]", number.lower()))


def without_item_number(header: str) -> str:
    """A form may number all that it asks, the name too: "3. 名前", "Q3 名前", "③名前"."""
    return _ITEM_NUMBER.sub("", tidy(header))


def names_a_person(header: str) -> bool:
    words = f"{_PERSON}|{_DIGITS}|学籍|受験|個人|出席|名簿|roll|seat|attendance|idnumber|idナンバ"
    return bool(re.match(words, fold(without_item_number(header))))


def is_model_answer(header: str) -> bool:
    return bool(re.fullmatch(_MODEL_ANSWER, fold(header)))


def is_attendance(header: str) -> bool:
    return bool(re.fullmatch(_ATTENDANCE, fold(header)))


def is_estimate(header: str) -> bool:
    return bool(re.fullmatch(_ESTIMATE, fold(without_note(tidy(header)))))


def numbers_answers(header: str) -> bool:
    """Whether a column counts answers, by its header: 解答ID, 連番."""
    return bool(re.fullmatch("(?:answer|response|essay|text|submission|解答|回答)id|連番|通し番号", fold(header)))


def may_number_answers(header: str) -> bool:
    """A bare "No." or 番号 is as often a running number as a student's."""
    return numbers_answers(header) or (meaning_of(header).kind == "number" and not names_a_person(header))


def comment_subject(header: str) -> str | None:
    """The question that a column of comments for the student names, if any; None for any other column."""
    header = tidy(header[:1000])
    if re.fullmatch(_COMMENT, fold(header)):
        return ""
    match = _COMMENT_AFTER.fullmatch(header) or _COMMENT_BEFORE.fullmatch(header)
    return match[1] if match else None


@lru_cache(maxsize=4096)
def meaning_of(header: str) -> Meaning:
    if quoted := _QUOTED.fullmatch(header):
        return Meaning(_QUOTED_KINDS[quoted[2]], quoted[1], flagged=True)
    if header.endswith(CARRIED_SUFFIX):
        return Meaning("other")
    # Some systems lead each header with a "#".
    header = re.sub(r"^# ?(?=[^\s0-9])", "", tidy(header[:1000]))
    if header.casefold().startswith(RESULT_PREFIX.casefold()):
        return Meaning("result", header[len(RESULT_PREFIX) :].strip())
    bare = without_note(header)
    folded = _POLITE.sub("", fold(bare))
    for kind, pattern in _WHOLE.items():
        if pattern.fullmatch(folded):
            return Meaning(kind)
    # A remark in brackets does not change a column about the student: 氏名(フルネーム), "Name (in capitals)".
    unremarked = _POLITE.sub("", fold(_REMARK.sub("", bare)))
    if about_student := _about_student(unremarked) or _about_student(_asked_for(unremarked)):
        return Meaning(about_student)
    for patterns in (_SUFFIXED, _PREFIXED):
        for kind, pattern in patterns:
            if (match := pattern.fullmatch(bare)) and (subject := _trimmed(match[1])):
                if kind in ("score", "grade") and re.fullmatch(_NOT_A_MARK, fold(subject)):
                    return Meaning("other")
                if patterns is _SUFFIXED or _is_label(bare, subject):
                    return Meaning(kind, subject)
    if split_question_number(bare)[0]:
        return Meaning("text", bare)
    return Meaning("unknown")


def _about_student(folded: str) -> Kind | None:
    """One cell may hold several things, as under 年組番・氏名. With a name among them, it is the name."""
    kinds: tuple[Kind, ...] = ("id", "year", "class", "number", "account", "name")
    if kind := next((kind for kind in kinds if _WHOLE[kind].fullmatch(folded)), None):
        return kind
    if folded != "classname" and _NAME_WITH_OTHERS.fullmatch(folded):
        return "name"
    return "number" if _CLASS_AND_NUMBER.fullmatch(folded) else None


def _asked_for(folded: str) -> str:
    """What a short question asks for: 名前 of 「名前は？」, and 年組 of 「何年何組ですか？」."""
    match = _AS_A_QUESTION.fullmatch(folded) if len(folded) < 40 else None
    return (match["topic"] or match["english"] or re.sub("何|なん|生", "", match["what"])) if match else ""


def is_asked_about_student(header: str) -> bool:
    """Whether a header such as 「何年ですか？」 says who answered. Among other questions, it may ask for a date."""
    return bool(_about_student(_asked_for(fold(header))))


def _trimmed(subject: str) -> str:
    subject = subject.strip(" _:・-/") if re.search(r"\w", subject) else ""
    if subject[-1:] in ")]】" and not re.search(r"[(\[【]", subject):
        return subject[:-1].strip()
    return subject + ")" if subject.count("(") > subject.count(")") else subject


def _is_label(header: str, subject: str) -> bool:
    """Tell "Score A" and "Points - Why…?" from sentences such as "Mark the words…" and "得点率"."""
    separator = header[: header.rfind(subject[:1], 0, len(header) - len(subject) + 1)][-2:]
    if re.search(r"[_:(\[【・-]", separator):
        return True
    return " " not in subject and (
        separator.endswith(" ") or bool(re.fullmatch("[A-Za-z0-9]+|[一二三四五六七八九十]", subject))
    )


def recognised_count(cells: Iterable[str]) -> int:
    """How much a row looks like a header. A whole known word counts double, since a sentence may end in "marks"."""
    meanings = {meaning_of(cell.strip('" \r\n')) for cell in cells if 0 < len(cell) < 300}
    return sum(1 if meaning.subject else 2 for meaning in meanings if meaning.kind != "unknown")
