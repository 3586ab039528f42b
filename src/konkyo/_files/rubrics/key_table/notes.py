"""Cut a teacher's note into clauses, and say what each one means.

A clause is understood only if a pattern accounts for all of it, so 順不同ではない is never taken for 順不同. Whatever
is left over is a clause too, of the kind "unread".
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from konkyo._core.rubric import Reach
from konkyo._files.rubrics.key_table.note_topics import ASIDE, is_about_form
from konkyo._text.wording import in_one_width

MARKING_WORDS = re.compile(
    r"(?:も|は|なら|でも)(?:可|不可|正解|正答|OK)|不可|減点|順不同|完答|部分点|別解|許容|指定|全員"
    r"|採点(?:対象|しない|から)|不問|[はでら]\s*[-−]?[\d０-９]+点"
    r"|\b(?:accept|allow|reject|ignore|deduct|award|credit|any order|spelling|must|required?|penal)",
    re.I,
)
NOTE_LEAD = re.compile(
    r"\s*(?:[※*＊]+|[(（【]?(?:注意?(?:事項)?\d?|備考|採点上の\w+|採点基準)(?:[)）】:：\s]+|$)|(?i:notes?|N\.?B\.?)"
    r"(?:[:.]\s*|$))"
)

_N = r"\d{1,4}(?:\.\d{1,3})?"
_COUNT = r"[\d一二三四五六七八九十百]{1,4}"
_MARKS = r" ?(?:marks?|points?|pts?\.?)"
_WRITE = (
    r"(?:で|を)?(?:正しく|正確に)?(?:書く|書かせる|書いてある|書(?:かれ|け|い)て(?:いる|正解|正答)|答える|答えさせる"
    r"|記入する?|解答する?|表記|表す)?(?:こと|もの)?(?:のみ(?:可|正解|正答)?|に限る|指定|必須|限定)?"
)
_DONE = r"(?:で?も?可|でも?(?:よい|良い|正解|正答)|とする|です|のみ(?:可|正解|得点)?|のこと)?"
_FINE = r"(?:可|よい|良い|正解|正答|OK|構わない|かまわない)"
_FREE = (
    r"[はをが]?(?:問わ(?:ない|ず)|問いません|不問|自由|任意|関係な[いし]"
    rf"|(?:逆で|(?:逆になっ|違っ|ちがっ|異なっ|入れ?[替か代]わっ|入れ?[替か]え)て(?:いて)?)も{_FINE})"
)
_SEVERAL = r"(?:すべて|全て|全部|両方|両者|[2-9二三四五六七八九](?:つ|個|問|か所|語))"
_SYMBOL = r"\(?[ア-ンあ-んA-Za-z\d①-⑳]\)?"
_KEYWORDS = {
    kind: re.compile(
        rf"(?:(?:解答|答え)[のは]|必ず|すべて|全て)?(?:{pattern})(?:とする)?"
        r"(?=$|[\s、,・/:()]|かつ|(?<=順不同)で(?=[各完1-9])|(?<=完答)で(?=順))",
        re.I,
    )
    for kind, pattern in {
        "any_order": rf"(?:順不同|(?:記号の)?順[序番]?{_FREE}|逆(?:順)?で?も{_FINE}"
        rf"|(?:どちらが先|どの順[序番]?)でも{_FINE}){_DONE}"
        r"|either way (?:a?round)|(?:select|choose|tick|mark) all that apply"
        r"|(?:accept )?(?:in )?(?:any|either) order|order (?:does not|doesn't) matter|order (?:is )?(?:not important"
        r"|irrelevant)",
        "in_order": r"(?:この)?順[序番]?(?:どおり|通り|指定|固定|も正しいこと)|この順(?:で|に限る|のみ)?"
        r"|順不同(?:は?不可|ではない)|並[べび][替か]え(?:問題)?|整序(?:問題)?"
        r"|(?:年代の?|時代の?)?(?:古い|新しい|大きい|小さい|早い|年代|時代)順に?(?:並べる)?"
        r"|(?:all (?:\w+ )?)?(?:must be )?(?:in )?(?:this|that|the correct|correct|exact) order(?: only)?"
        r"(?: for (?:the|full) marks?)?|order matters",
        "whole": rf"(?:完答|完全解答|完全正答|完全正解|全答|完解|両解|全正解)(?:のみ|で|して)?(?:{_N}点|正解"
        rf"|得点)?{_DONE}|部分点は?(?:なし|無し|ない|与えない|不可)"
        rf"|{_SEVERAL}(?:とも|が)?(?:正しく)?"
        r"(?:(?:でき|正解し?|正答し?|合っ|あっ|そろっ|揃っ|正しく|書け|選べ|選ん)[てで]"
        rf"(?:いて|いれば|いるもののみ|はじめて|初めて)?|正[解答]の(?:場合|とき)(?:のみ|に)?|で)"
        rf"(?:{_N}点|正解|正答|得点|可|○){_DONE}"
        r"|過不足(?:なく(?:(?:選んで|答えて|書けて)正[解答])?|(?:がある(?:もの|場合))?は?(?:不可|0点|×))"
        r"|must all be correct|all or nothing|no (?:partial|half|part) (?:credit|marks?)"
        rf"|(?:both|all(?: \w+)?)(?: (?:are|must be))? (?:required|needed|correct)(?: for (?:the|{_N}) ?{_MARKS})?"
        rf"|(?:need|must have) (?:both|all(?: (?:two|three|four|five|\d))?)(?: for (?:the|{_N}) ?{_MARKS})?",
        "no_extras": r"(?:複数|[2-9二三四五]つ以上)[をの]?(?:解答|回答|選択|選んだ|書いた|答えた)?(?:もの|場合)?"
        r"は(?:不可|0点|×)|one answer only|only one answer"
        r"|no extras|(?:if )?more than one \w+(?: is)? (?:ticked|circled|chosen|given),? "
        r"(?:award|scores?|=) (?:0|zero)",
        "most": rf"max(?:imum)?\.? (?:of )?(?P<value>{_N})(?:{_MARKS})?(?! ?words| ?characters)",
        "any_figures": r"有効数字(?:の桁数)?[はを]?(?:問わない|不問|考慮しない)"
        r"|ignore (?:sig figs|significant figures)",
        "each": r"(?:各|それぞれ|[1一](?:つ|個|問|か所|語)(?:につき|正[解答](?:で|につき|ごとに)"
        r"|できて|ごとに|で)?)"
        rf"(?P<value>{_N})(?:点(?:ずつ)?|(?<=各\d))"
        rf"|(?P<value2>{_N})点(?:ずつ|[×x]\d+)"
        rf"|(?P<value3>{_N}|one|two)(?:{_MARKS})? (?:each|apiece|(?:for each|per)(?: correct)?"
        r"(?: (?:one|item|answer|gas|word"
        r"|term|letter|choice|response|blank|name))?)",
        "any_one": r"(?:どちら|いずれ|どれ)(?:か(?:[1一](?:つ|方))?(?:で|が書けていれば)?|で?も)(?:可|正解|正答|よい)?"
        r"|(?:accept )?(?:either|any) one|(?:accept either|either (?:term|word|answer))",
        "kanji": rf"漢字(?:{_COUNT}文?字)?{_WRITE}|漢字以外は?(?:不可|×|0点)|kanji (?:only|required)",
        "exact": rf"(?:本文中?(?:から|より)の?)?(?:{_COUNT}文?字で?)?(?:抜き?出し|抜き出す|書き抜き|書き抜く|ぬき出し)"
        rf"(?:問題)?{_WRITE}"
        rf"|(?:ひらがな|平仮名|カタカナ|片仮名|現代[仮か][名な][遣づ]か?い)(?:{_COUNT}文?字)?{_WRITE}|完全一致{_DONE}"
        r"|一字一句\w{0,8}"
        rf"|(?:本文|原文|正答|解答)の?(?:どおり|通り|のまま){_DONE}|(?:これ|正答|それ)以外は?(?:不可|×|0点)"
        r"|別解は?(?:なし|不可|認めない)|書き取り|読み(?:方|がな|仮名)?"
        r"|(?:つづり|綴り|スペル)[はもを]?(?:正確に?|正しく|厳密に?|厳守|完全一致)|(?:exact|correct) (?:spelling|match"
        r"|wording|words?|quotation)(?: only| required)?"
        r"|spelling (?:must be (?:correct|exact)|counts|matters)|must be (?:spel(?:led|t) correctly|exact)|cao"
        r"|exact(?: only)?"
        r"|(?:this|correct) answer only",
        "loose": r"(?:大文字[・と、]?小文字|ひらがな[・と、]?カタカナ)(?:の(?:違い|区別|別))?[はを]?(?:問わない|不問"
        r"|区別しない|どちらでも可|いずれも可)"
        r"|(?:ignore|any|either) (?:case|capitals|capital letters|capitali[sz]ation)|case"
        r"[- ]insensitive|not case[- ]sensitive",
        "among": r"(?:選択肢|choices?|options?|choose(?: one)?(?: from| of)?|one of|from)?:? ?"
        rf"(?P<value>{_SYMBOL} ?(?:[~〜-]|から|to) ?{_SYMBOL})"
        rf"(?:から|の中から|より|のうち)?(?:(?P<pick>{_COUNT}つ|すべて|全て)(?:選ぶ|選択)?|選ぶ|選択)?",
        "choice": rf"記号{_WRITE}|記号(?:以外(?:で答えたもの|の解答)?|で答えていないもの)は(?:不可|0点|×)"
        r"|(?:記号)?選択(?:式|問題)?|択一|[\d三四五]択|multiple choice|letter only"
        r"|true ?(?:or|/) ?false|正誤(?:問題)?|○×(?:問題)?",
        "figures": rf"有効数字:? ?は?(?P<value>[1-9一二三四五])(?:桁|けた|ケタ)?{_WRITE}"
        r"|(?:significant figures|sig figs?): ?(?P<value3>[1-9])"
        r"|(?:(?:answer )?(?:must be|answer|give) )?(?:(?:given )?to )?(?P<value2>[1-9]) ?(?:s\.?f\.?|sig\.? ?figs?\.?"
        r"|significant (?:figures|digits))(?: required| only)?",
        "tolerance": r"(?:許容)?(?:誤差)?:? ?は?(?:accept |allow |within |tolerance:? )?(?:±|\+/-|(?<=差: )|(?<=差)"
        r"|(?<=ance: )|(?<=ance )|(?<=within ))"
        rf" ?(?P<value>{_N} ?%?)(?:まで|以内)?(?:は|なら)?(?:可|許容|正解)?",
        "needs_unit": r"単位(?:も|を|が|は)?(?:必須|必要|つける|付ける|書く|含む|つき|付き|まで)(?:こと)?|要単位"
        r"|units? (?:is |are )?(?:required|needed)|must (?:include|have) (?:the |a )?units?",
        "no_unit": r"単位[はの]?(?:有無は)?(?:不要|不問|問わない|なくても(?:可|よい)|省略可|なしでも(?:可|よい)"
        r"|解答(?:欄|用紙)に(?:あり|ある|(?:印刷|記載|記入)(?:済み?|あり|してある)))"
        r"|with or without (?:the |a )?(?:units?|[%£$°](?: sign)?)"
        r"|(?:condone|allow) (?:a )?missing (?:units?|[%£$°](?: sign)?)"
        r"|「[^\d」]{1,5}」は?(?:なくても(?:可|よい|正解)|の有無は問わない|省略可)"
        r"|[%°℃]が?なくても(?:可|よい|正解)"
        r"|units? (?:is |are )?(?:not (?:required|needed)|optional)|ignore units?",
        "length": r"(?:(?:制限)?文?字数(?:制限)?:? ?|word limit:? ?)?(?:句読点(?:を|も)?含[むめみ]て?)?"
        rf"(?:(?P<least>{_COUNT})(?:文?字|語)?(?:以上|[~〜-]))?(?P<value>{_COUNT})"
        r"(?P<unit>文?字|語| words|(?<=: \d\d))(?P<limit>以内|以下|まで|程度|以上| or (?:fewer|less)"
        rf"| max(?:imum)?)?{_WRITE}"
        r"|(?:max(?:imum)?\.?(?: of)?|no more than|up to|within|at most) (?P<value2>\d+)(?P<unit2> words| characters)",
        "words": r"(?:指定語句?|キーワード|required words?|key ?words?)[:は ]+(?P<value>(?:「[^」]+」[、・と ]?)+"
        r"|[^。\s]+(?:, [^,\s]+)*)"
        r"|(?P<value2>(?:「[^」]+」[、・と ]?)+)(?:という|の)?(?:2つの)?(?:語句?|言葉)?を(?:必ず)?(?:使う|用いる"
        r"|使用する?|含む)(?:こと)?"
        r"|must (?:use|include|contain)(?: the (?:words?|terms?))? (?P<value3>(?:「[^」]+」(?:, | and )?)+)",
        "example": r"(?:解答|正答)?例|一例|(?:同意|同義語?|同趣旨|同内容|同様の内容|別解)(?:で?あれば|なら|も|は)?(?:可"
        r"|あり|正解)|(?:内容|意味|文意)が(?:同じ|合っていれ|あっていれ)(?:なら|であれば|ば)可"
        rf"|同じ(?:意味|内容|趣旨)(?:なら|であれば){_FINE}"
        r"|など|or similar|owtte|e\.g\.?|example|sample answer|answers (?:may|will) vary"
        r"|accept (?:any )?(?:similar wording|synonyms)",
        "equivalent": r"(?:同値|同じ値|等しい)[なの]?(?:式|値|もの)?(?:は|も|なら|であれば)?(?:可|正解)"
        rf"|(?:項|因数|かっこ|括弧|積|解|文字)の?順[序番]?(?:{_FREE}|は?順?不同)"
        rf"|(?:(?:[小分]数|[仮帯]分数|算用数字|漢数字)[・、と]?){{1,2}}(?:の?(?:どちら|いずれ))?(?:で?も)?{_FINE}"
        r"|or equivalent|o\.?e\.?|(?:accept|allow) (?:any )?equivalents?(?: (?:forms?|expressions?|fractions?))?",
        "everyone": r"(?:(?:出題|問題)の?(?:ミス|不備)(?:のため|により|につき))?全員に?(?:正解|正答|得点|加点|満点|○"
        rf"|{_N}点)(?:扱い|とする|にする|を与える)?"
        r"|(?:award |give )?(?:full )?(?:marks|credit|points) (?:to|for) (?:everyone|all)(?: students)?"
        r"|everyone gets (?:full marks|the (?:marks?|points?))",
        "dropped": r"採点(?:の?対象外|しない|から(?:除外|除く))(?:とする)?|問題削除|(?:question )?(?:dropped|withdrawn"
        r"|cancell?ed|voided)|not (?:marked|scored|graded)",
        "marks_only": r"作図(?:問題)?|(?:手|目視で?)採点|点数?のみ(?:入力)?|得点のみ(?:入力)?|drawing|marks only"
        r"|mark(?:ed)? on paper",
        "aside": ASIDE,
    }.items()
}

# A clause that says what some answers get: かな書きは1点, or "accept chlorophyll".
_VERDICT = (
    rf"(?P<minus>各?(?:[-−▲ー]|マイナス) ?{_N}点?(?:減点)?|各?{_N}点(?:ずつ|を)?(?:減点?|引く|引き)|減点{_N}点?"
    rf"|(?:loses?|deduct|minus) (?:{_N}|one)(?:{_MARKS})?(?: each)?|-{_N}{_MARKS}(?: each)?|{_N}{_MARKS} off)"
    r"|(?P<zero>不可|不正解|誤答|誤り|×|認めない|(?:is |are )?(?:not (?:accepted|acceptable|allowed)|wrong|incorrect)"
    r"|no (?:marks?|credit))"
    rf"|(?P<score>(?:部分点|△)? ?\(?{_N}点\)?|(?:scores?|gets?|earns?|=) ?{_N}(?:{_MARKS})?|{_N}{_MARKS})"
    r"|(?P<full>可|正解|正答|○|OK|よい|良い|許容|認める|満点|減点(?:しない|なし)|(?:is |are )?(?:also )?(?:accepted"
    r"|acceptable|allowed|fine|OK))"
    rf"|(?P<vague>減点|部分点(?:あり)?|△(?:{_N})?|半分|半減)"
)
_SAYING = re.compile(
    r"(?P<subject>.+?)(?P<link>(?:の場合|のとき|のもの|のみ|だけ)?(?:でも|も|は|ならば?|であれば|で|を|につき|ごとに"
    r"|(?<=なけれ)ば)[、,]? ?"
    r"| ?(?:[:…]+|→) ?|,? |)"
    rf"(?:{_VERDICT})(?:とする|する|を与える|扱い|のみ| only)?(?=$|[、,/)]| (?![a-z]))",
    re.I,
)
_ORDER = re.compile(
    r"(?:(?P<zero>(?:do not|don't|never) (?:accept|allow|credit)|reject|not|誤答例?|不可(?=:)|no (?:marks?|credit) for)"
    r"|(?P<full>(?:also )?(?:accept|allow)(?: also)?|or|別解\d?|許容(?:解答)?|または|可(?=:))"
    rf"|(?P<minus>(?:deduct |lose |minus |[-−])(?:{_N}|one)(?:{_MARKS})?(?: each)? (?:for|if|per)"
    rf"|{_N}{_MARKS} off (?:for|if))"
    rf"|(?P<score>(?:award |give |only |max )?{_N}{_MARKS}(?: only)? (?:for|if)))"
    r"(?:[: ]+|(?=[「])|(?<=[解は]))(?P<subject>.+?)(?=$|,? (?:but |and )?(?:do not|don't|reject|not|accept|allow"
    r"|deduct)\b)",
    re.I,
)
_KANA = r"(?:ひらがな|平仮名|かな|仮名)"
_SUBJECTS = {
    kind: re.compile(pattern, re.I)
    for kind, pattern in {
        "kana": rf"{_KANA}(?:書き|がき|表記|で(?:の解答|書いた(?:もの|場合)?)?)?"
        r"|漢字でも(?:ひらがな|かな)|漢字(?:でない|でなけれ|でなくて"
        r"|で(?:書[いけ]て|書かれて|答えて)い?な(?:い|けれ)|以外)"
        r"(?:もの)?|(?:in )?(?:hiragana|kana)",
        "no_unit": r"単位[がの]?(?:なし|無し|ない|なけれ|なくて|無い|抜け"
        r"|忘れ|もれ|漏れ|書き忘れ|つけ忘れ|欠落|未記入)(?:もの"
        r"|場合)?"
        r"|単位[をが](?:つけて|付けて|ついて|付いて|書[いけ]て|書かれて)い?な(?:い|けれ)(?:もの|場合)?"
        r"|数[値字](?:のみ|だけ)?"
        r"|(?:a |the )?(?:no|missing|without(?: a| the)?) units?|(?:the )?units? (?:is |are )?(?:missing|omitted)"
        r"|(?:the )?(?:number|value) (?:alone|only)",
        "wrong_unit": r"単位[がの]?(?:誤り|ミス|間違い|まちがい|違い|ちがい|違う|不備)(?:もの|場合)?"
        r"|(?:a |the )?(?:wrong|incorrect) units?",
        "figures": r"有効数字(?:[1-9一二三四五](?:桁|けた|ケタ))?(?:以外|でない(?:もの)?|[のが]?(?:誤り|ミス|間違い"
        r"|違い|違う(?:もの|場合)?))"
        r"|(?:wrong|incorrect)(?: number of)? (?:s\.?f\.?|sig figs?|significant figures)",
        "one": r"(?:片方|一方|どちらか(?:一方|[1一]つ)?|[1一]つ)(?:のみ|だけ)?の?(?:正[解答])?(?:の場合)?",
        "katakana": r"(?:カタカナ|片仮名)(?:書き|表記)?",
        "unit_part": r"誤り|ミス|間違い|違い|missing|wrong|incorrect|no",
        "unreduced": r"(?:約分|有理化)(?:を?し|され|でき)てい?な(?:い|けれ)(?:もの|場合)?|未約分|約分(?:忘れ|なし)"
        r"|(?:not |un)(?:simplified|reduced)(?: fractions?)?",
        "errors": r"(?:each |an? |any |every |minor )?(?:[?!.,]|疑問符|誤字|脱字|誤字脱字|漢字|つづり|綴り|スペル"
        r"|スペリング|大文字"
        r"|小文字|ピリオド|コンマ|句読点|文法|時制|冠詞|語順|符号|送り仮名|三単現|複数形"
        r"|spelling|grammar|capitali[sz]ation|capitals?|punctuation|tense|misspellings?)(?:など|等)?[のが]?"
        r"(?:誤り|ミス|間違い|まちがい|違い|不備|なし|抜け|忘れ| errors?| mistakes?)?(?:[1一](?:つ|か所|箇所|語))?",
        "over_length": r"(?:制限)?字数(?:制限)?[をがの]?(?:超過|オーバー|[超こ]えた(?:もの|場合)?|違反)|超過"
        r"|(?:going )?over the (?:word )?limit|over-?length",
        "no_words": r"(?:指定語句?|キーワード)[がをの]?(?:なし|ない|無い|不足|欠落|不使用|使っていない|用いていない)"
        r"(?:もの|場合)?|(?:a |each )?missing key ?words?",
    }.items()
}
_QUOTES = re.compile(r"『([^』]*)』|“([^”]*)”|\"([^\"]*)\"|‘([^’]*)’|(?<!\w)'([^']+)'(?!\w)")
_SENTENCE = re.compile(r"(?:「[^」]*」|(?<=[ .\d][a-z])\.|\.(?! [\x00-\x7f]|$)|[^。;\n※.])+")
_PIECE = re.compile(r"(?:「[^」]*」|[^、,])+")
_GAP = re.compile(r"(?:[\s、,・/:)]|かつ|また、|なお、?|and )*")
_SUBJECT_PART = re.compile(r"「([^」]*)」|((?:(?![、「]|, | or |または|(?<=」)[とや・]).)+)")
_ABOUT_MORE_THAN_THE_ANSWER = re.compile(
    r"途中|過程|[合あ]わせて|式が|式も|式の|計算式|考え方|理由|根拠|両方|セット|連動|前問|場合のみ|ときのみ|ときだけ"
    r"|場合に限|ただし"
    r"|但し|全員|訂正|変更|[問Q]\d|\(\d+\)[がとはの(]|無答|無解答|空欄|白紙"
    r"|\b(?:working|method|steps?|reason\w*|only if|provided|unless|but|however|ecf|follow|previous|part|question"
    r"|everyone|blank|both)\b",
    re.I,
)
_DESCRIPTION = re.compile(
    r"もの|場合|など|同[じ意義様等]|内容|意味|表[現記]|以外|ない|あれば|ている|[小分整]数|英語|略[称字]|カタカナ|漢字"
    r"|記号|化学式|[大小]文字|[のみだけ]{2}$|片方|一方|[1一]つ|ミス|誤|不備|形$|順|どちら|いずれ|なけれ|なくて|^(?:姓|名字|苗字|名前)$"
    r"|\b(?:any|other|similar|equivalent|answers?|spellings?|errors?|if|decimals?|fractions?|synonyms?|abbreviat\w+"
    r"|forms?|alone|only|without|with)\b",
    re.I,
)
_NAMED_FORM = re.compile(r"^(?:化学式|元素記号|[小分]数|略称|短縮形|漢字|ひらがな|カタカナ) ?[(「]([^()「」]+)[)」]$")
_RANGE_LEAD = re.compile(r"^(?:any )?(?:answers?|values?) (?:(?:with)?in the range(?: of)?|from|(?=between)) ?", re.I)
_NUMBER_WORDS = {"one": "1", "two": "2"}


class Verdict(NamedTuple):
    kind: Literal["full", "zero", "score", "minus", "vague"]
    points: float = 0

    def score(self, top: float) -> float | None:
        """Give the score out of `top`, or None if the note does not name one that is possible."""
        score = {"full": top, "zero": 0, "score": self.points, "minus": top - self.points}.get(self.kind)
        return score if score is not None and 0 <= score <= top else None


class Clause(NamedTuple):
    kind: str
    """A key of `_KEYWORDS`; "if " and a key of `_SUBJECTS`; "if written", for one answer; or "unread"."""
    text: str
    value: str = ""
    verdict: Verdict = Verdict("vague")
    parts: dict[str, str] | None = None

    @property
    def reach(self) -> Reach:
        """Say which answers it may affect, if it cannot be put into the key."""
        is_about_others = self.kind != "unread" or bool(self.value)
        return "others" if is_about_others and not _ABOUT_MORE_THAN_THE_ANSWER.search(self.text) else "all"


def _verdict(found: re.Match[str]) -> Verdict:
    for kind in ("minus", "score"):
        if text := found[kind]:
            number = re.search(_N, text)
            return Verdict(kind, float(number[0]) if number else 1)
    return Verdict("full" if found["full"] else "zero" if found["zero"] else "vague")


def _subjects(subject: str) -> Iterator[tuple[str, str]]:
    """Give the kind and the words of each answer, or sort of answer, that a clause lists."""
    subject = _NAMED_FORM.sub(r"「\1」", _RANGE_LEAD.sub("", subject))
    for found in _SUBJECT_PART.finditer(re.sub(r"(?<=」)[とや・,/]| or |または", "、", subject)):
        if found[1] is not None:
            yield "if written", found[1]
        elif words := found[2].strip(" ,"):
            parts = [part.strip() for part in re.split(r"[・,/]|や|および| and ", words)]
            kinds = [next((kind for kind, known in _SUBJECTS.items() if known.fullmatch(part)), "") for part in parts]
            if all(kinds):
                yield from ((f"if {kind}", part) for kind, part in zip(kinds, parts, strict=True))
            else:
                is_literal = "「" not in subject and not (_DESCRIPTION.search(words) or MARKING_WORDS.search(words))
                yield "if written" if is_literal and not _ABOUT_MORE_THAN_THE_ANSWER.search(words) else "", words


def _saying(found: re.Match[str]) -> list[Clause]:
    subjects, verdict = list(_subjects(found["subject"])), _verdict(found)
    kinds = {kind for kind, _ in subjects}
    if "if unit_part" in kinds and kinds & {"if no_unit", "if wrong_unit"}:
        subjects = [("if no_unit", ""), ("if wrong_unit", "")]  # 単位なし・誤り, "missing or wrong unit"
    # 許可 and 不可 end in 可 too, so a term needs a particle or quotation marks before its verdict.
    is_unlinked = "if written" in kinds and found.groupdict().get("link") == "" and "」" not in found["subject"]
    if not subjects or "" in kinds or is_unlinked:
        is_about_others = not subjects[1:] or "「" in found[0] or all(k or is_about_form(w) for k, w in subjects)
        return [Clause("unread", found[0], "others" if is_about_others else "")]
    return [Clause(kind, found[0], words, verdict) for kind, words in subjects]


def _keyword(sentence: str, at: int) -> Clause | None:
    matches = [(kind, found) for kind, pattern in _KEYWORDS.items() if (found := pattern.match(sentence, at))]
    if not matches:
        return None
    kind, found = max(matches, key=lambda match: match[1].end())
    parts = {name.rstrip("23"): text for name, text in found.groupdict().items() if text}
    value = parts.get("value", "")
    return Clause(kind, found[0], _NUMBER_WORDS.get(value.lower(), value), parts=parts)


def _clauses(sentence: str) -> Iterator[Clause]:
    at = 0
    while (at := _GAP.match(sentence, at).end()) < len(sentence):  # type: ignore[union-attr]
        keyword = _keyword(sentence, at)
        said = _ORDER.match(sentence, at) or _SAYING.match(sentence, at)
        found = _saying(said) if said else []
        # In 漢字、送り仮名の誤りは1点, the first word is part of the list.
        is_listed = bool(found) and all(
            clause.kind.startswith("if ") and clause.kind != "if written" for clause in found
        )
        if keyword and not (said and is_listed and said.end() > at + len(keyword.text)):
            yield keyword
            at += len(keyword.text)
            at += sentence[at : at + 1] == "で"
        elif sentence[at] == "(" and (inner := re.match(r"\(([^()]{2,})\)(?=$|[\s、,(])", sentence[at:])):
            yield from _clauses(inner[1])
            at += inner.end()
        elif said:
            yield from found
            at = said.end()
        else:
            piece = _PIECE.match(sentence, at)
            assert piece is not None
            yield Clause("unread", piece[0].strip(), "others" if is_about_form(piece[0].strip()) else "")
            at = piece.end()


def read_note(note: str) -> list[Clause]:
    """Give a note's clauses.

    >>> [(clause.kind, clause.value) for clause in read_note("順不同・各2点。「O2」も可。丁寧に")]
    [('any_order', ''), ('each', '2'), ('if written', 'O2'), ('unread', '')]
    """
    plain = _QUOTES.sub(lambda found: f"「{''.join(filter(None, found.groups()))}」", in_one_width(note))
    plain = re.sub(r"[^\S\n]+", " ", plain).translate(str.maketrans("【】[]〔〕〇◯✕", "()()()○○×"))
    clauses = []
    for line in plain.splitlines():
        for sentence in _SENTENCE.findall(line[lead.end() :] if (lead := NOTE_LEAD.match(line)) else line):
            found = list(_clauses(sentence.strip()))
            # The rest of a sentence may qualify what it grants: 「A」も可、ただし減点.
            if any(clause.kind == "unread" for clause in found):
                granted = [clause for clause in found if clause.kind.startswith("if ") or clause.kind == "unread"]
                reach = "others" if all(clause.reach == "others" for clause in granted) else ""
                text = sentence.strip() if granted[1:] else granted[0].text
                found = [*(clause for clause in found if clause not in granted), Clause("unread", text, reach)]
            clauses += found
    return clauses


def count_in(text: str) -> int:
    """Read a count in digits or in kanji, such as 七十."""
    if text.isdecimal():
        return int(text)
    total = digit = 0
    for char in text:
        if char in "十百":
            total, digit = total + max(digit, 1) * (10 if char == "十" else 100), 0
        else:
            digit = 10 * digit + (int(char) if char.isdecimal() else "一二三四五六七八九".index(char) + 1)
    return total + digit
