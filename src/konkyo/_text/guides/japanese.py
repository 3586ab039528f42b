"""Turn a point of a Japanese guide into plain sentences: one for each wording that it accepts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from konkyo._text.guides.layout import QUOTED, masked, split_outside
from konkyo._text.phrases import clause_spans
from konkyo._text.words import morphemes

MOST_WORDINGS = 16

_TELLS = (
    "述べ|書[いけかく]|かけ|示[しさすせ]|触れ|ふれ|言及|説明|指摘|記述|記載|明記|明示|答え|含[んまむめ]|理解|とらえ"
    "|捉え|表現|"
    "表[しさすせ]|挙げ|あげて|分か|わか|読み取|読みと|押さえ|おさえ|踏まえ|ふまえ|着目|まとめ|入って|把握|伝わ"
    "|使[っえわ]|用い"
)
_WELL = r"、?(?:(?:正しく|適切に|具体的に|明確に|的確に|正確に|きちんと|簡潔に|はっきりと?|[^、。]{1,8}の言葉で)、?)*"
_NOMINAL = (
    r"(?:、?(?:という|といった|との|の(?=[内旨趣]))(?:こと|[一-鿿]{1,3}|気持ち|考え|違い)|こと|"
    r"(?<=[うくぐすつぶむるいただな])(?:点|旨|内容|趣旨|様子|はたらき|働き|性質|しくみ|気持ち|心情|思い|目的))"
)
_VERDICT = re.compile(
    r"(?:(?<=れば)|(?<=[るい]もの)[はを]|(?<=たもの)[はを]|なら|であれば|(?<=こと)で|(?<=[けっきれ]て))、?(?:可|完答"
    r"|正解|正答|よい|良い|○|OK|得点|加点|満点)"
    r"(?:とする|を与える)?$"
)
_TELLING = re.compile(
    rf"(?:(?:について|に関して)[もは]?|[をがにもはと]|(?<=」)|(?<=こと)){_WELL}(?:{_TELLS})(?:[ぁ-ん]{{0,6}}?"
    r"(?:[てで](?:[いあお]"
    r"(?:る|れば|り|て)?)?|れば|できる|[たる](?=もの))|る|(?<=[くむ])|(?<=[言説指記明][及明摘述記])(?:する|がある"
    r"|があれば)?)(?:こと|もの|か|場合)?$|(?:(?<=こと)|(?<=内容)|(?<=趣旨)|(?<=記述)|(?<=説明)|(?<=言及)|(?<=表現)|"
    r"(?<=語)|(?<=語句)|(?<=」))(?:が|で)?"
    r"(?:ある|あれば|あり)(?:こと|もの)?$"
)
_NOUN_FRAME = re.compile(r"(?:への|についての|に関する|の)(?:言及|指摘|記述|説明|理解)$|について$")
_LEAD = re.compile(
    r"^(?:[\s、,・。:△+]|[とや](?=[、,]|[^ぁ-ん])|および|及び|かつ|また、|さらに|そして|単に|ただ単に|(?:解答"
    r"|答案)[にが]は?、?|[一-鿿]{2,4}として、|[^\s、「(:]{1,8}(?::|…+) ?|\[[^\]]{1,10}\])+"
)
_JOINT = re.compile(
    r"(?<=こと)(?:と|や|および|及び)(?![いもし])、?|(?<=こと)[、・]|(?:(?<=述べ)|(?<=触れ)|(?<=ふれ))、"
)
_OR = re.compile(r"、?(?:または|又は|もしくは|あるいは)、?| ?/ ?(?=[^ -~])|(?<=こと)か、")
_ABOUT_THE_WRITING = re.compile(
    r"誤字|脱字|字以[内上]|字数|文末|文法|減点|適切|論理|一貫|文章|表現|構成|解答|答案|正答|正解|誤答|採点|部分点"
    r"|配点|段落|表記|文体|要約|"
    r"主語|語彙|原稿|文意|文として|日本語として|自分の(?:考え|意見|立場|体験|経験)|具体例|根拠|説得力|丁寧|読みやす"
    r"|わかりやす|加点|不可|\d点"
)
_TOPIC = re.compile(
    r"(?:^|[のるた])(?:内容|理由|原因|結果|心情|気持ち|目的|特徴|意見|主張|方法|利点|違い|影響|背景|結論|考察|説明)$"
)
_INSTRUCTS = re.compile("場合[はも]|もの[はも]|協議|判断する|考慮|[注留]意する|とする$|適宜|参照")
_CLOSING = re.compile(
    r"(?:(?:から|ため|為)(?:です|だ|である|に)?|ので|のに|(?<=[ただる])(?:うえ|上|反面|一方|結果)[でに]?|"
    r"(?<=[ただるい])[がし]|けれど)$"
)
_PARTICLE = re.compile("[がはをにもでへ]|から")
_CHANGES = re.compile(
    "失敗|成功|縮小|減少|増加|拡大|上昇|低下|下落|膨張|収縮|蒸発|凝結|発達|発展|衰退|不足|悪化|向上|成立|崩壊|発生"
    "|変化|集中"
    "|普及|高騰|進行|安定|化$"
)


class _Word(NamedTuple):
    start: int
    end: int
    part: str
    kind: str
    form: str
    base: str


def _words(text: str) -> list[_Word]:
    entries = ((start, end, entry.split(",")) for start, end, entry in morphemes(text, "juman"))
    return [_Word(start, end, entry[0], entry[1], entry[3], entry[4]) for start, end, entry in entries]


def _is_noun(word: _Word) -> bool:
    return word.part in ("名詞", "接頭辞", "未定義語") or (word.part == "接尾辞" and word.kind.startswith("名詞"))


def _is_statement(text: str) -> bool:
    """Whether the text ends in a predicate that can close a sentence."""
    last = _words(text + "。")[-2:-1]
    return bool(last) and bool(re.search("基本形|タ形$", last[0].form) or text.endswith(("ません", "である")))


def _phrase_starts(text: str) -> list[int]:
    """Where each 文節 begins."""
    words = _words(text)
    return [
        word.start
        for before, word in zip([None, *words], words, strict=False)
        if before is None
        or (
            word.part not in ("助詞", "助動詞", "判定詞", "接尾辞", "特殊")
            and before.part != "接頭辞"
            and not (_is_noun(before) and (_is_noun(word) or word.base in ("する", "できる")))
        )
    ] or [0]


def _finite(clause: str) -> str:
    """Close a clause that led into another: 「経済力を弱め、」 gives 「経済力を弱める」."""
    clause = _CLOSING.sub("", clause.strip("、。 "))
    clause = re.sub(r"(?:という)?こと$|(?<=[うるいた])(?:気持ち|心情|思い)$", "", clause)
    if clause.endswith("な") and len(clause) > 2:
        return clause[:-1] + "だ"
    last = _words(clause + "、")[-2:-1]
    if last and "連用" in last[0].form and last[0].base != "*" and last[0].part != "判定詞":
        return clause[: last[0].start] + last[0].base
    return clause


def as_sentence(text: str) -> str:
    """Make a plain sentence of a reason: 「沸点が下がるから」 gives 「沸点が下がる。」."""
    text = text.strip().rstrip("。．.、，,;")
    if text[:1] == "「" and text.find("」") == len(text) - 1:
        text = text[1:-1].rstrip("。")
    plain = re.sub(r"(?:(?:から|ため|為)(?:です|だ|である)?|ので)$", "", text)
    plain = re.sub(r"(?:という|といった|との)?(?:こと|点|旨|内容|趣旨)$", "", plain)
    if not re.search("(?:[うくぐすつぬぶむるいただ]|ません)$", plain):
        plain = plain[:-1] + "だ" if plain != text and plain.endswith("な") else text
    return plain + "。"


# Brackets.


def _replaced_from(before: str, other: str) -> int:
    """Where the words begin that a bracketed wording stands for."""
    clause = before.rfind("、") + 1
    starts = [clause + start for start in _phrase_starts(before[clause:])]
    if before.endswith("こと") or (_is_statement(other) and len(_phrase_starts(other)) > 1):
        subject = re.match(r".+?[がは](?=[^ぁ-ん])", before[clause:])
        keeps_subject = subject and _is_statement(other) and not re.search("[がは]", other)
        return clause + (subject.end() if subject and keeps_subject else 0)
    if len(starts) > 1 and len(_phrase_starts(other)) > 1 and before[starts[-1] - 1] in "のいな":
        return starts[-2]
    return starts[-1]


def _unbracketed(text: str) -> list[str]:
    """Write out 「感謝(お礼)を伝える」 both ways. A bracket that follows no word holds words that may be left out."""
    choices, position = [], 0
    for found in re.finditer(r"\(_+\)", masked(text)):
        before, inside = text[position : found.start()], text[found.start() + 1 : found.end() - 1]
        position = found.end()
        if re.fullmatch(r"[\da-zア-オ]", inside):
            choices.append([before])
            continue
        inside = re.sub(r"^(?:例えば|たとえば|例:|または|=)、?|(?:など|等)$", "", inside)
        others = [other.strip("「」") for other in split_outside(r"[、,/・]|または|(?<=」)(?=「)", inside)]
        if not before or (
            before[-1] in "、がはをにのでと" and not before.endswith("こと") and inside[-1:] != before[-1]
        ):
            choices.append([before + "、".join(others), before])
        else:
            choices.append([before, *(before[: _replaced_from(before, other)] + other for other in others)])
    # Those nearest to the guide's own wording come first, since only so many are kept.
    picks = sorted(islice(product(*map(range, map(len, choices))), 500), key=lambda pick: sum(map(bool, pick)))
    return ["".join(among[at] for among, at in zip(choices, pick, strict=True)) + text[position:] for pick in picks]


# Bare phrases.


def _share(phrase: str, text: str) -> float:
    letters = set(re.findall(r"[^\Wぁ-ん]", phrase)) or set(re.findall(r"(?=(..))", phrase))
    return sum(letter in text for letter in letters) / max(1, len(letters))


def _clause_with(phrase: str, sources: Sequence[str]) -> str | None:
    """The clause of a model answer that holds most of the phrase."""
    clauses = [source[start:end] for source in sources for start, end in clause_spans(source)]
    best = max(clauses, key=lambda clause: _share(phrase, clause), default="")
    return best if _share(phrase, best) >= 0.6 else None


def _around(phrase: str, clause: str) -> str | None:
    """The shortest statement of a clause that holds the phrase: from the phrase to the next predicate."""
    if (at := clause.find(phrase)) < 0:
        return None
    starts = _phrase_starts(clause)
    first = max(start for start in starts if start <= at)
    for end in (*(start for start in starts if start > at + len(phrase)), len(clause)):
        if _is_statement(closed := _finite(clause[first:end])):
            return closed if _PARTICLE.search(closed[len(phrase) - 1 :]) else _finite(clause[:end])
    return None


def _as_verb(phrase: str, sources: Sequence[str]) -> str | None:
    """Make 「領地が縮小する」 of 「領地の縮小」. The model answer shows whether the noun acts or is acted on."""
    found = re.fullmatch(r"(.*?([^\Wぁ-ん]+))の([^\Wぁ-ん]+)", phrase)
    if not found or not (_words(found[3])[-1].kind == "サ変名詞" or found[3].endswith("化")):
        return None
    used = re.search(rf"{re.escape(found[2])}([がをもは])", " ".join(sources))
    particle = "が" if _CHANGES.search(found[3]) or (used and used[1] != "を") else "を"
    return f"{found[1].replace('による', 'によって')}{particle}{found[3]}する"


def _completed(phrase: str, sources: Sequence[str]) -> list[str]:
    """Make statements of a noun phrase: by its own verb, and as the model answer says it."""
    clause = _clause_with(phrase, sources)
    own = _as_verb(phrase, sources)
    modelled = clause and (_around(phrase, clause) or (_share(phrase, clause) >= 0.7 and _finite(clause)))
    return [text for text in (own, modelled) if text]


def _with_subject(texts: list[str], sources: Sequence[str]) -> list[str]:
    """Give 「記憶に残らない」 the subject that stands before it in the model answer."""
    stems = "|".join(re.escape(text[:-1]) for text in texts if len(text) > 2)
    found = stems and re.search(rf"([^\Wぁ-ん]+[がは])(?:{stems})", " ".join(sources))
    if not found or found[1][:-1] == "自分":
        return texts
    return [found[1] + text if _is_statement(text) and not re.search("[がは]", text) else text for text in texts]


# The examiner's frame.


def _unframed(text: str) -> str:
    text = _VERDICT.sub("", _LEAD.sub("", text).rstrip("。.、, "))
    text = re.sub(r"(?<=」)(?:なら|であれば|は)$", "", text)
    text = re.sub(rf"(?<=こと)(?:のみ|だけ)[をがに]?(?={_TELLS})", "を", text)
    bare = _TELLING.sub("", text)
    # 「感謝を表している」 and 「道具を使っている」 may be what the answer must say.
    is_ambiguous = re.match(
        "[をがに](?:使|用い|表[しす]|示[しす]|かけ|含|入っ|伝わ|押さえ|あげ|ふれる|触れる)", text[len(bare) :]
    )
    if is_ambiguous and not re.search(rf"「|(?:{_NOMINAL}|語句?|言葉|心情|気持ち)$", bare):
        bare = text
    bare = re.sub(
        r"(?:の(?:両方|[2二]点|[2二]つ)|の?(?:いずれか|どちらか)(?:一方|[1一]つ)?)$", "", _NOUN_FRAME.sub("", bare)
    )
    return re.sub(r"(?<=こと)(?:[とやがを]|に(?:触れ|ふれ)|を述べ)$", "", bare).rstrip("、")


def _listed(text: str) -> list[str] | None:
    """The quoted wordings, where the rest only says that any of them will do."""
    found = re.fullmatch(
        r"(?:[^「」]{0,24}(?:として|について|を|は|が)、?)?((?:「[^「」]+」(?:[、,・/ や]|または|か|もしくは"
        r"|あるいは)*)+)"
        r"(?:(?:など|等|のよう[なに]|といった|という|に類する|に(?:あ|当)たる|と同|の(?:語|言葉|内容|意味(?!の)"
        r"|いずれ|どちら|どれ))[^「」]*)?",
        text,
    )
    return QUOTED.findall(found[1]) if found else None


def quoted_or_listed(text: str) -> list[str]:
    """The wordings that a note names, as in 「A」「B」など or Aのみ、またはBのみ."""
    if listed := _listed(_LEAD.sub("", text)):
        return listed
    parts = split_outside(rf"(?:のみ|だけ)(?:、|や|、?または|、?もしくは)+|{_OR.pattern}", _LEAD.sub("", text))
    return [_unframed(part) for part in parts]


def wordings(text: str, sources: Sequence[str], is_point: bool) -> list[str]:
    """The statements, any one of which meets a point. `is_point` where its marks or its bullet show it to be one."""
    bare = _unframed(text)
    if (titled := re.fullmatch(r"(\w{1,10})[(「](.+)[)」]", bare)) and re.search(f"{_TOPIC.pattern}|例$", titled[1]):
        bare = titled[2]
    if feeling := re.fullmatch(r"(.+)の(?:気持ち|心情|思い)", bare):
        is_named = feeling[1][-1] in "さみりび" or _words(feeling[1])[-1].kind == "サ変名詞"
        bare = feeling[1] if is_named else bare
    listed = _listed(bare)
    if not re.search(r"[^\W\d]{2}|[一-鿿]", bare) or (not listed and _is_no_statement(bare)):
        return []
    is_framed = bare != text.strip("。、 ")
    options = listed or [_unframed(option) for option in split_outside(_OR, bare)]
    if not listed and len(options) > 1 and not _is_statement(_plain(options[0])) and _is_statement(_plain(options[-1])):
        # In 「光または熱が出る」, the two share a predicate.
        last = _words(options[-1])
        rest = options[-1][next((word.start for word in last if word.part == "助詞" and word.base != "の"), 0) :]
        options = [*(option + rest for option in options[:-1]), options[-1]]
    texts = [_plain(each) for option in options for each in _unbracketed(re.sub("[「」]", "", option))]
    found: list[str] = []
    for each in _with_subject(texts, sources):
        if _is_statement(each):
            found += [each] if is_point or is_framed or listed or _PARTICLE.search(each) else []
        elif each:
            completed = _completed(each, sources)
            is_known = is_point or listed or _clause_with(each, sources) or found
            found += (completed or [each]) if is_known else []
    return [f"{each}。" for each in dict.fromkeys(found)][:MOST_WORDINGS]


def _is_no_statement(bare: str) -> bool:
    if re.match("のみ|だけ|次の[ア-オ(]", bare):
        return True
    # A clause that the examiner frames as content may well speak of 表現の自由.
    if re.search(f"{_NOMINAL}$", bare):
        return bool(re.search(r"誤字|脱字|字以[内上]|字数|文末|減点|採点|段落|論理的|文意|\d点", masked(bare)))
    return is_about_the_writing(bare) or bool(_TOPIC.search(bare) or _INSTRUCTS.search(masked(bare)))


def _plain(text: str) -> str:
    """Drop the こと or から that closes a statement."""
    plain = re.sub(rf"{_NOMINAL}$", "", text.strip("、。 ")).rstrip("、")
    plain = re.sub(r"(?<=[うくぐすつぬぶむるいただな])(?:(?:から|ため)(?:だ|である)?|ので)$", "", plain)
    return plain[:-1] + "だ" if plain != text and plain.endswith("な") else plain


def is_about_the_writing(text: str) -> bool:
    return bool(_ABOUT_THE_WRITING.search(masked(text)))


def separate_points(text: str) -> list[str]:
    """Split 「Aことと、Bこと」 into its points."""
    if re.search("いずれか|どちらか", masked(text)):
        return [re.sub(r"(?<=こと)[、と]+(?!のいずれ|のどちら|または|、)", "または", text)]
    if re.fullmatch(r"(?:「[^「」]+」[と、・]*){2,}", bare := _unframed(text)) and re.search(
        "」と|両方|[2-4二三]つ|すべて|完答", text
    ):
        return [f"「{each}」" for each in QUOTED.findall(bare)]
    return split_outside(_JOINT, text)


def halves(statement: str) -> list[str]:
    """The two things that a statement joins, for a guide that gives part marks for either."""
    text = statement.rstrip("。")
    if both := re.fullmatch(r"(.*?)([^\Wぁ-ん]+)と([^\Wぁ-ん]+)(?:の両方)?([をがにはも].+)", text):
        return [f"{both[1]}{each}{both[4]}。" for each in (both[2], both[3])]
    ends = [
        word.end
        for word in _words(text)[:-2]
        if word.form.endswith("テ形") and not re.match("[いおしあく]", text[word.end :])
    ]
    cuts = (
        [end for _, end in clause_spans(text)[:-1]] or [found.end() for found in re.finditer("ので|ため", text)] or ends
    )
    if not cuts:
        return []
    cut = min(cuts, key=lambda at: abs(at - len(text) / 2))
    return [f"{_finite(text[:cut])}。", f"{text[cut:].lstrip('、')}。"]
