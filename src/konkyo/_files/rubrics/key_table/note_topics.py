"""Tell what a clause of a note is about, where it gives no instruction that a key could carry out.

An aside cannot change a mark. A clause about an answer's form cannot change the model answer's.
"""

from __future__ import annotations

import re

from konkyo._core.rubric import Reach

_NOUN = r"[一-鿿々ァ-ー][一-鿿々ァ-ー・]{0,9}"
_FORM_JA = (
    r"漢字|かな|がな|仮名|カタカナ|[大小]文字|つづり|綴り|スペル|[誤脱]字|句読点|ピリオド|コンマ|カンマ|符号|係数|単位"
    r"|約分|有理化|根号|簡単|整数|等号|数字|表記|短縮形|化学式|記号|四捨五入|[小分]数|字数|[\d一二三四五六七八九十]文?字"
    r"|順序|順番|語順|フルネーム|姓|名字|時制|複数形|三単現|冠詞|かっこ|括弧|添え?字|指数"
)
_SOURCE = (
    r"教科書|ワーク|問題集|(?:授業)?(?:プリント|ノート)"
    r"|資料集|副教材|単語帳|小テスト|過去問|共通テスト|センター試験|\w{0,6}入試"
)
_PLACE = r"[\d .~〜,-]|pp?|no|unit|lesson|年度?|[第章節回問改の]|ページ|[類例改]題|練習|[本追]試"

ASIDE = "|".join(
    (
        # Where the question came from.
        rf"(?:{_SOURCE})(?:{_PLACE}){{0,16}}(?:参照|より|から|と同じ問題)?(?:出題)?",
        rf"(?:{_NOUN})(?:から|より)の?(?:出題|引用)|[類改]題|既習(?:事項|内容)?|授業で(?:扱った|説明済み?|実施済み?)",
        r"(?:textbook |see |from )?(?:pp?\.? ?|(?:pages?|chapter|section|unit|lesson|slide|standard|topic|week) )"
        r"\d+(?:[-~〜.]\d+)*(?:参照|より)?|(?:AO|DOK) ?\d",
        # What it tests.
        rf"{_NOUN}(?:の{_NOUN})?の?(?:読み?取り?|読解|理解|利用|活用|公式|定理|法則|性質|用法|復習|把握)(?:問題)?",
        r"(?:リスニング|聞き取り|放送|長文|読解|文法|語彙|古文|漢文|座標|計算|文章|時事|知識)(?:問題|題)?|放送は\d回",
        r"(?:図|表|資料|実験|グラフ|本文)\d?(?:の結果)?(?:から|より)(?:判断|読み取る|考える)(?:する)?",
        r"(?:listening|vocabulary|recall)(?: question)?",
        r"(?:non-?|no )calculator|calculators? (?:not )?(?:allowed|permitted)",
        r"\w{2,20}(?:(?:読み取れ|読め|理解してい|[わ分]かってい)るか(?:を問う)?|の(?:理解|知識)を問う)(?:問題)?",
        # How hard it is.
        r"(?:基本|基礎|標準|応用|発展)(?:問題)?|(?:やや)?[難易]|難問|頻出|難易度:? ?[A-E1-5高中低]",
        r"(?:間違|まちが)[えい]やすい",
        r"(?:予想)?正答率[はが: ]*(?:\d+ ?%(?:程度)?|[低高]い)(?:と予想)?|easy|medium|hard|challenging",
        # What every key does anyway.
        r"(?:途中式|途中の式|途中計算|計算過程|計算式|求め方)は?(?:不要|問わない|不問|なくても(?:可|よい))",
        r"答え?のみ(?:で?(?:可|よい)|採点)",
        r"working (?:is )?not (?:required|needed)|no working (?:required|needed)",
        r"B\d(?= cao| o\.?e|$)|円周率はπ(?:とする|を用いる)?|\( ?\)(?:内|の中)は?(?:なくても(?:可|よい|正解)|省略可)",
        r"(?:とめ|トメ|止め)[・、]?(?:はね|ハネ)(?:[・、]?(?:はらい|ハライ|払い))?(?:に注意|は問わない|は不問)",
        rf"(?:{_FORM_JA})(?:・(?:{_FORM_JA}))?(?:の(?:有無|区別|向き|位置))?(?:に注意|[がも]正しいこと)",
        r"(?:小数第[\d一二三四五]位(?:を四捨五入|まで)|四捨五入)(?:して?)?(?:整数|小数第[\d一二三四五]位ま)?"
        r"(?:で|を)?(?:書く|答える|求める|表す)?(?:こと)?",
        r"句読点(?:や記号|等|など)?[をもは]?(?:字数に)?(?:含む|含める|[1一]字(?:と|に)(?:数える|する))",
        r"(?:はじめ|初め|最初)(?:と(?:終わり|最後))?の[\d一二三四五六七八九十]文?字(?:ずつ)?",
        r"送り(?:仮名|がな)(?:[もを]|まで)(?:含めて?|書く|書いて)(?:正解|正答)?",
        r"(?:計|合計)[\d.]+点|西暦で?|出題ミス|記述式?|短答式?|語句|用語",
    )
)

_FORM = re.compile(
    rf"{_FORM_JA}|楷書|丁寧|notation|部分点|別解|許容|で(?:書く|答える)?$|指定$|可$|^×|partial|spell|capital"
    r"|\b(?:ignore|condone|units?|signs?|punctuation|simplified|simplest|decimals?|fractions?|rounded|awrt|order"
    r"|half (?:credit|marks?)|[sd]\.?[fp]|plural|singular|abbreviations?)\b",
    re.I,
)
_BEYOND_THE_ANSWER = re.compile(
    r"完答|完解|とも|加点|ボーナス|相談|確認|保留|ミスのため|\b(?:bonus|extra credit)\b", re.I
)
_OF_THE_SAME_VALUE = re.compile(
    r"約分|既約|有理化|根号|√の中|簡単|展開|因数分解|同類項|[帯仮]分数|「\w ?=」"
    r"|simplif|simplest|lowest terms|factori[sz]"
    r"|expand|rationali[sz]",
    re.I,
)
_OF_ANOTHER_VALUE = re.compile(r"ミス|誤り|違|まちが|符号|片方|一方|一部|部分点|error|mistake|wrong|one |sign", re.I)
_NOUN_PHRASE = re.compile(r"(?=..)[一-鿿々ァ-ー]+(?:(?:[の・と]|\d級)[一-鿿々ァ-ー]+){0,3}")
_OF_MARKING = re.compile(
    r"[点採可否誤答要別除削没効減完同不非無未仮限必許特再全各両]|正[解誤]|[訂修]正|確認|相談|保留|注意|参照|変更|選択|任意"
    r"|ミス|ボーナス|サービス|オマケ|カット|パス|チェック|セット|順|対象|先生|担[当任]|教科会|会議|判[断定]|検討|協議|裁量"
    r"|基準|連動|暫定|追加|予備|救済|指[定示]|途中|過程|理由|根拠|説明|記述|作図|(?<![程字項等次例応])式"
    r"|前問|[上下左右]記|英語|日本語|[西和]暦"
    r"|厳|甘|目視|手動|評価|条件|範囲|程度|概数|前後|以[上下内外]|[部半]分|片方|一方|共通|欠番|中止|取消|差替|例外"
)
_FORBIDS = re.compile(
    rf"(?:不可|不正解|誤答|×|(?<![\d.])0点|認めない)(?:とする)?$|(?:{_FORM_JA}).*こと$"
    r"|(?:正しく|[全す]べ?て|とも).*[てで]正[解答]$|^(?:must be|do not accept|don't accept|reject)\b",
    re.I,
)
_ALLOWS = re.compile(
    r"も(?:可|よい|良い|正解|正答|OK)|問わない|問いません|減点しない|^(?:also )?(?:accept|allow|condone|ignore)\b", re.I
)
_HAS_A_DEGREE = re.compile(
    r"[1-9]\d*点|\.\d点|△|[-−]\d|減点(?!しない)|(?<!不)可.|よい.|以[外下内]|以上(?![書選答])|超|未満|範囲|誤差|大[きは幅]|著し"
    r"|明らか|どちらか|いずれ|ただし|\b(?:marks?|points?|credit|than|outside|within|between"
    r"|but|unless|or|either|close|near|about|approx\w*|range|similar)\b",
    re.I,
)
"""Such a note may allow what it does not forbid, or give part of the points."""
_HAS_A_CONDITION = re.compile(r"不可|×|のみ|だけ|限|ば|なら|場合|\b(?:only|not|if|when)\b", re.I)


def is_about_form(clause: str) -> bool:
    """Whether the clause is about how an answer is written, and so about answers other than the model one."""
    return bool(_FORM.search(clause)) and not _BEYOND_THE_ANSWER.search(clause)


def is_about_the_same_value(clause: str) -> bool:
    """Whether it is only about the right value in another form, such as √12 for 2√3, which keys leave to a person."""
    return bool(_OF_THE_SAME_VALUE.search(clause)) and not _OF_ANOTHER_VALUE.search(clause)


def is_a_topic(clause: str) -> bool:
    """Whether the clause is a bare noun phrase with no word of marking, as 雨温図 and 時差の計算 are."""
    return bool(_NOUN_PHRASE.fullmatch(clause)) and not (_FORM.search(clause) or _OF_MARKING.search(clause))


def narrowed(clause: str) -> Reach:
    """Give the reach of a note on other answers. To forbid raises no mark, and to allow lowers none."""
    forbids, allows = _FORBIDS.search(clause), _ALLOWS.search(clause)
    if _HAS_A_DEGREE.search(clause) or bool(forbids) == bool(allows):
        return "others"
    return "credited" if forbids else "others" if _HAS_A_CONDITION.search(clause) else "uncredited"
