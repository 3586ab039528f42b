"""What a right answer says, as plain statements: the rubric's own claims, or those that its wording implies."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from konkyo._core.rubric import Claim, Criterion, QuestionRubric
from konkyo._text.phrases import sentence_spans
from konkyo._text.words import language_of

_POINTS = re.compile(
    r"[(（\[［【]\s*(?:各|each\s+)?\+?(\d+(?:[.．]\d+)?)\s*(?:点|points?|pts?\.?|marks?)(?:\s+each)?\s*[)）\]］】]"
    r"|(?:[:：…]+|[でば、])\s*(\d+(?:[.．]\d+)?)\s*(?:点|points?\b|marks?\b)(?:とする|を与える)?",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^\s*(?:[-*・•●○①-⑳]|[(（]?(?:\d{1,2}|[a-h])[)）]|\d{1,2}[.．]\s)\s*", re.MULTILINE)
_TELLS = (
    "述べ|書[いけかく]|示[しさす]|触れ|ふれ|言及|説明|指摘|記述|記載|明記|答え|含[んまむ]|理解|とらえ|捉え|表現|挙げ|"
    "分か|わか|読み取"
)
_NOMINAL = r"(?:という|といった|との)?(?:こと|点|旨|内容|趣旨)"
_JAPANESE_TELLING = re.compile(
    rf"(?:{_NOMINAL}(?:について|[をがにも])|と)[、，]?(?:正しく|適切に|具体的に|明確に)?(?:{_TELLS})[ぁ-ん]*$|{_NOMINAL}(?:と|や|が?ある)?$"
)
_JAPANESE_JOINT = re.compile(r"(?<=こと)(?:と|や|および|及び)[、，]?|(?<=こと)[、，・]")
_JAPANESE_LEAD = re.compile(r"^(?:[\s、，,・。]|[とや](?=[、，]|[^ぁ-ん])|および|及び|かつ|また[、，]|さらに)+")
_JAPANESE_STATEMENT = re.compile(r"(?:[うくぐすつぬぶむるいただ]|ません|から|ため|ので)$")
_JAPANESE_ABOUT_THE_ANSWER = re.compile(
    rf"(?:{_TELLS}|使[っえわ]|用い|使用|でき)[ぁ-ん]*[てで](?:いる|いない|ある|いれ)$|誤字|脱字|字以[内上]|文末|文法|減点|"
    r"適切|論理的|一貫|文章|表現|構成|解答|答案|正答|正解|誤答|採点|部分点"
)
_ENGLISH_TELLING = re.compile(
    r"^(?:.{0,40}?\b(?:stat|sa[yi]|explain|mention|not|show|identif|indicat|recogni[sz]|point|describ|conclud|argu|"
    r"claim|writ|understand|know|idea)\w*(?: out)? )?that\s+",
    re.IGNORECASE,
)
_ENGLISH_LEAD = re.compile(r"^(?:[\s,;.]|(?:and|also|plus)\b)+", re.IGNORECASE)
_ENGLISH_JOINT = re.compile(r",?\s+and\s+(?=that\s)|;")
_ENGLISH_ABOUT_THE_ANSWER = re.compile(
    r"^(?:states?|says?|explains?|mentions?|names?|lists?|gives?|uses?|describes?|identif\w+|shows?|includes?|"
    r"provides?|refers?|discuss\w*|compares?|award|deduct|accept|how|why|what|whether|clear\w*|correct\w*|no credit)\b|"
    r"\b(?:answers?|responses?|students?|essays?|spelling|grammar|punctuation|sentences?|paragraphs?|writing|"
    r"vocabulary|marks|points|credit)\b",
    re.IGNORECASE,
)
_ENGLISH_HEADING = re.compile(r"\w+(?: \w+)?(?:,| of| and) ")
_ENGLISH_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|do|does|did|can|cannot|will|would|must)\b")
_REASON = re.compile(r"(?:(?:から|ため|為)(?:です|だ|である)?|ので)$")


def _as_sentence(text: str) -> str:
    """Make a plain sentence of a reason: 「沸点が下がるから」 gives 「沸点が下がる。」."""
    text = text.strip().rstrip("。．.、，,;")
    if text[:1] == "「" and text.find("」") == len(text) - 1:
        text = text[1:-1].rstrip("。")
    if language_of([text]) != "ja":
        text = re.sub(r"^because\s+(?!of\b)", "", text, flags=re.IGNORECASE)
        return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()
    plain = re.sub(rf"{_NOMINAL}$", "", _REASON.sub("", text))
    if not _JAPANESE_STATEMENT.search(plain):
        plain = plain[:-1] + "だ" if plain != text and plain.endswith("な") else text
    return plain + "。"


def _statement(part: str, priced: bool) -> str | None:
    """The statement that a part of a description asks for; None where it speaks of the writing, or names a topic."""
    if language_of([part]) == "ja":
        part = _JAPANESE_LEAD.sub("", part).rstrip("。．、，, ")
        told = _JAPANESE_TELLING.sub("", part)
        sentence = _as_sentence(told[:-1] + "だ" if told != part and told.endswith("な") else told)
        # 「膨張すること（1点）」 has no particle, but its points and its こと make it a statement.
        is_clause = (priced and told != part) or re.search("[がはをにもでへ]|から", sentence)
        stated = is_clause and _JAPANESE_STATEMENT.search(sentence[:-1])
        return sentence if stated and not _JAPANESE_ABOUT_THE_ANSWER.search(sentence[:-1]) else None
    part = _ENGLISH_LEAD.sub("", part).strip()
    told = _ENGLISH_TELLING.sub("", part)
    closed = (priced or part.endswith(".")) and not _ENGLISH_HEADING.match(part)
    whole = told != part or closed or _ENGLISH_VERB.search(part)
    is_statement = whole and len(told.split()) > 1 and not _ENGLISH_ABOUT_THE_ANSWER.search(told)
    return _as_sentence(told) if is_statement else None


def _priced_parts(sentence: str) -> Iterable[tuple[str, float | None]]:
    """Each part of a sentence, with the points that are written after it."""
    position = 0
    for found in _POINTS.finditer(sentence):
        points = float(unicodedata.normalize("NFKC", found[1] or found[2]))
        stretch, position = sentence[position : found.start()], found.end()
        each = "各" in found[0] or "each" in found[0].lower()
        yield from ((part, points) for part in (_unpriced_parts(stretch) if each else [stretch]))
    if not position:
        yield from ((part, None) for part in _unpriced_parts(sentence))


def _unpriced_parts(text: str) -> list[str]:
    return (_JAPANESE_JOINT if language_of([text]) == "ja" else _ENGLISH_JOINT).split(text)


def _from_description(criterion: Criterion) -> tuple[Claim, ...]:
    # Points that follow a full stop belong to the sentence before it.
    description = re.sub(r"[。.]\s*(?=[(（\[［【]\s*\d+\s*[点pm])", "", _BULLET.sub("", criterion.description))
    parts = [part for start, end in sentence_spans(description) for part in _priced_parts(description[start:end])]
    stated = [
        (text, points) for part, points in parts if (text := _statement(part, points is not None)) and points != 0
    ]
    if any(points is not None for _, points in stated):
        return tuple(Claim(text, points) for text, points in stated if points is not None)
    return tuple(Claim(text, max(criterion.scores, default=len(stated)) / len(stated)) for text, _ in stated)


def model_statements(rubric: QuestionRubric) -> tuple[str, ...]:
    """The model answers as plain sentences."""
    return tuple(dict.fromkeys(_as_sentence(text) for text in rubric.model_answers if text.strip()))


def claims_for(rubric: QuestionRubric, criterion: str) -> tuple[Claim, ...]:
    """The criterion's claims; else its description's; else, where no other criterion is read, the model answers.

    The points of the claims that an answer makes add up, as far as the top score. Each model answer is worth that
    score, so any one of them is enough. A key has no claims, and neither has a scale of deductions.
    """
    written = rubric.criteria.get(criterion, Criterion())
    if written.claims or written.key or (written.scores and max(written.scores) <= 0):
        return written.claims
    if described := _from_description(written):
        return described
    if any(name != criterion and other.key is None for name, other in rubric.criteria.items()):
        return ()
    return tuple(Claim(text, max(written.scores, default=1)) for text in model_statements(rubric))


def claims_by_criterion(rubric: QuestionRubric) -> dict[str, tuple[Claim, ...]]:
    """The claims of each criterion that has both claims and a scale to give."""
    scaled = (name for name, criterion in rubric.criteria.items() if len(criterion.scores) > 1)
    return {name: claims for name in scaled if (claims := claims_for(rubric, name))}


def implied_scores(rubric: QuestionRubric, criterion: str) -> tuple[float, ...]:
    """The totals that a criterion's claims can give, where it has no scores. A model answer is right or wrong."""
    written = rubric.criteria.get(criterion, Criterion())
    totals = {0.0}
    for claim in written.claims or _from_description(written) or claims_for(rubric, criterion)[:1]:
        totals |= {round(total + claim.points, 9) for total in totals}
    return tuple(sorted(totals))


def usual_scores(criterion: Criterion) -> tuple[float, ...]:
    """The scores that whole parts of a guide add up to: three parts of （2点） seldom give 3. Else the whole scale."""
    stated = (found[1] for found in _POINTS.finditer(criterion.description) if found[1])
    totals = {0.0}
    for points in (float(unicodedata.normalize("NFKC", number)) for number in stated):
        totals |= {round(total + points, 9) for total in totals}
    is_whole = (
        len(totals) > 2 and totals <= set(criterion.scores) and {criterion.scores[0], criterion.scores[-1]} <= totals
    )
    return tuple(sorted(totals)) if is_whole else criterion.scores
