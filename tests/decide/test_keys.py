"""Answer keys, on synthetic, model-labelled answers. Each row lists answers, parted by |, with one outcome."""

import random
import subprocess
import sys
from fractions import Fraction

import pytest

from konkyo.decide._keys import NumberKey, TermKey, judge

SCALE = (0, 1, 2)
TERM = TermKey(("光合成", "こうごうせい"), "loose")
DENSITY = NumberKey(2.5, "g/cm3", number_alone=1)
CURRENT = NumberKey(300, "mA", number_alone=1)
ANY_CURRENT = NumberKey(300, "mA", number_alone=1, any_unit=True)
TWELVE = NumberKey(12)


def term(*spellings):
    return TermKey(spellings, "loose")


def unstated(*spellings):
    return TermKey(spellings)


def exact(*spellings):
    return TermKey(spellings, "exact")


def each_answer(rows):
    return [(key, text, outcome) for key, texts, outcome in rows for text in texts.split("|")]


SETTLED = [
    (TERM, "光合成|光合成。|光 合　成|コウゴウセイ|ｺｳｺﾞｳｾｲ|光合成です。|光合成だ|答え：光合成|「光合成」", 2),
    (TERM, "光合成（こうごうせい）|光\u200b合成|光合成といいます。", 2),
    (TERM, "|　|わかりません", 0),
    (term("CO2"), "CO₂|ＣＯ２|CO 2", 2),
    (term("carbon dioxide"), "Carbon  dioxide.|It is carbon dioxide|CARBON DIOXIDE", 2),
    (term("イ"), "イ|(イ)|ｲ|㋑", 2),
    (term("イ"), "ア|ウ。", 0),
    (term("○"), "〇|◯", 2),
    (term("x^2+1"), "x²+1|x**2 + 1|x^{2}+1", 2),
    (term("x^{n+1}"), "x^(n+1)|xⁿ⁺¹", 2),
    (term("1/2"), "2分の1|½", 2),
    (term("Ca²⁺"), "Ca2+|Ca^2+", 2),
    (term("Na+"), "Na⁺", 2),
    (term("NO3-"), "ＮＯ３－", 2),
    (term("cm3"), "cm³", 2),
    (
        unstated("ガラスの心"),
        "ガラスの心| ｶﾞﾗｽの心　|「ガラスの心」。|『ガラスの心。』|ガラスの心．|カ\u3099ラス\u200bの心",
        2,
    ),
    (unstated("「光合成。」"), "光合成", 2),
    (unstated("光合成"), "わかりません", 0),
    (unstated("I don't know."), "I don’t know.|“I don't know.”|'I don't know.'|Ｉ　ｄｏｎ＇ｔ　ｋｎｏｗ．", 2),
    (unstated("イ"), "(イ)|い|㋑|答え：イ", 2),
    (unstated("い"), "(い)", 2),
    (unstated("○"), "〇", 2),
    (exact("専門"), "専門|「専門」|専門。", 2),
    (exact("専門"), "専問|せんもん|専門です|専門か専問|わかりません", 0),
    (exact("Wednesday"), "wednesday|Wensday", 0),
    (exact("イ"), "(イ)|い", 2),
    (exact("イ"), "ア|イとウ", 0),
    (NumberKey(4, "時"), "4時|四時", 2),
    (NumberKey(4, "時"), "5時", 0),
    (NumberKey(60, "km/h"), "60km/時", 2),
    (NumberKey(50, "Hz", any_unit=True), "0.05kHz|50/s", 2),
    (NumberKey(180, "°", any_unit=True), "180度", 2),
    (NumberKey(1 / 3, tolerance=0.01), "0.333333333333333", 2),
    (NumberKey(5 / 1001), "5/1001", 2),
    (DENSITY, "2.5g/cm3|２．５ｇ／ｃｍ３|2.50 g/cm³|2.5g/㎤|2.5 g cm^-3|5/2 g/cm3|2と2分の1 g/cm3", 2),
    (DENSITY, "2.5グラム毎立方センチメートル|密度は2.5g/cm3です。|密度=質量÷体積=50÷20=2.5[g/cm3]", 2),
    (DENSITY, "50g÷20cm3=2.5g/cm3|50÷20=2.5 A.2.5g/cm3|50÷20=2.5\n答え 2.5g/cm3|20÷50=2.5g/cm3", 2),
    (DENSITY, "2.5|50÷20=2.5|2.5g|2.5g/cm2|2.5 cm3/g", 1),
    (DENSITY, "0.4g/cm3|20÷50=0.4|25|-2.5g/cm3|2.4g/cm3|3g/cm3|50×20=1000g/cm3", 0),
    (CURRENT, "3×10²mA|300ミリアンペア|三百mA", 2),
    (CURRENT, "300MA|300A", 1),
    (ANY_CURRENT, "0.3A|300000μA", 2),
    (ANY_CURRENT, "3A|7", 0),
    (TWELVE, "12|十二|twelve|x=12|3×4=12|2x=24 x=12", 2),
    (TWELVE, "13|-12|x=−12|マイナス12", 0),
    (NumberKey(1 / 3), "1/3|⅓|3分の1", 2),
    (NumberKey(-5, "℃"), "−5°C|ー5℃|マイナス5℃", 2),
    (NumberKey(6e23, "個"), "6.0×10^23個|6.0×10²³個|6e23個|6×10の23乗個", 2),
    (NumberKey(90, "分"), "1時間30分|90 min|90分間", 2),
    (NumberKey(60, "km/h"), "時速60km|毎時60km|60 km per hour", 2),
    (NumberKey(1200, "円"), "1,200円|￥１，２００|千二百円", 2),
    (NumberKey(3.14, tolerance=0.01), "3.13|3.15", 2),
    (NumberKey(3.14, tolerance=0.01), "3.16|3.1", 0),
]
FOR_A_PERSON = [
    (TERM, "光合性|光合成色素|非光合成", "near_miss"),
    (TERM, "光合成か呼吸|光合成？|光合成だと思う|たぶん光合成", "hedge"),
    (TERM, "光合成ではない|光合成じゃなくて呼吸", "negation"),
    (TERM, "光合成と呼吸|光合成（呼吸）|×光合成", "extra_words"),
    (TERM, "呼吸|炭酸同化", "unlisted"),
    (TERM, "光ごうせい", "kana"),
    (term("精細胞の核と卵細胞の核"), "精核と卵核", "near_miss"),
    (TERM, "光合成" * 200, "long"),
    (term("CO"), "Co|co", "case"),
    (term("CO2"), "CO²|C02|CO", "near_miss"),
    (term("every day"), "everyday", "near_miss"),
    (term("apart"), "a part", "near_miss"),
    (term("パン"), "ぱんだ", "extra_words"),
    (term("x^{n+1}"), "x^n+1", "near_miss"),
    (term("x^2+1"), "x^{2+1}", "near_miss"),
    (term("2^3"), "23", "near_miss"),
    (term("エ"), "工", "unlisted"),
    (unstated("おだ"), "オダ|おだです|お だ|答え：おだ|(おだ)", "spelling"),
    (unstated("Wednesday"), "wednesday|Wednesday.", "spelling"),
    (unstated("I played tennis."), "I played tennis|i played tennis.", "spelling"),
    (unstated("CO2"), "CO₂", "spelling"),
    (unstated("い"), "イ|いです", "spelling"),
    (NumberKey(10, "m"), "10ᵐ", "no_result"),
    (unstated("知りません"), "わかりません", "near_miss"),
    (term("覚えていない"), "忘れました", "unlisted"),
    (exact("A"), "a", "case"),
    (term("len()"), "LEN()", "case"),
    (term("ls -a"), "ls-a", "near_miss"),
    (term("NO3-"), "NO³⁻", "near_miss"),
    (term("Ca2+"), "Ca₂⁺", "near_miss"),
    (term("x²"), "x2|x₂", "near_miss"),
    (term("x₂"), "x²", "near_miss"),
    (term("2x"), "2ˣ", "near_miss"),
    (NumberKey(102), "10₂", "extra_words"),
    (NumberKey(4, "時間"), "4時|5時", "unclear_unit"),
    (NumberKey(4, "時"), "4時間", "unclear_unit"),
    (NumberKey(16, "時"), "4時", "two_readings"),
    (NumberKey(90, "分"), "1時30分", "extra_words"),
    (NumberKey(1945, "年"), "1945年間", "unclear_unit"),
    (NumberKey(50, "Hz", any_unit=True), "50 rad/s|314 rad/s|50 Bq", "unclear_unit"),
    (NumberKey(5, "N·m", any_unit=True), "5 J", "unclear_unit"),
    (NumberKey(50, "%", any_unit=True), "0.5 rad", "unclear_unit"),
    (NumberKey(1 / 3), "0.333333333333|0.333333333333333|0.33333333333333333333", "rounding"),
    (NumberKey(2000), "2×10 3", "two_readings"),
    (NumberKey(3), "2×10 3", "two_readings"),
    (DENSITY, "50÷20|2・5g/cm3", "no_result"),
    (DENSITY, "50/20", "unreduced"),
    (DENSITY, "2500kg/m3|2.5g/mL", "other_unit"),
    (DENSITY, "2.5か0.4|2.5g/cm3?", "hedge"),
    (DENSITY, "2.5g/cm3ではない", "negation"),
    (DENSITY, "2.5g/cm3以上|2〜3g/cm3", "range"),
    (DENSITY, "2.49g/cm3|約3g/cm3", "rounding"),
    (DENSITY, "2,5 g/cm3|2、5g/cm3|2.5g/cm3\n0.4g/cm3|0.4→2.5g/cm3", "two_results"),
    (DENSITY, "アルミニウム", "no_number"),
    (NumberKey(2.5, "g/cm3"), "2.5|2.5g", "number_alone"),
    (CURRENT, "0.3A", "other_unit"),
    (CURRENT, "300ma|3OOmA", "unclear_unit"),
    (ANY_CURRENT, "0.3", "unclear_unit"),
    (TWELVE, "2x=24|x²=12|12あまり3|12の倍数", "extra_words"),
    (TWELVE, "±12|x>12", "range"),
    (TWELVE, "x=3,12|x=12,y=3", "two_results"),
    (NumberKey(1 / 3), "0.33|0.3", "rounding"),
    (NumberKey(1200, "円"), "1.200円", "two_readings"),
    (NumberKey(1945, "年"), "昭和20年|紀元前1945年", "extra_words"),
]


@pytest.mark.parametrize(("key", "text", "score"), each_answer(SETTLED))
def test_a_plain_answer_is_settled(key, text, score):
    found = judge(key, SCALE, text)
    assert (found.settled, found.score) == (True, score)
    assert (found.reason is None) == (score == 2)
    assert bool(found.evidence) == (score > 0)


@pytest.mark.parametrize(("key", "text", "code"), each_answer(FOR_A_PERSON), ids=lambda value: str(value)[:30])
def test_a_doubtful_answer_goes_to_a_person_with_the_reason(key, text, code):
    found = judge(key, SCALE, text)
    assert (found.settled, found.reason.code) == (False, f"key.{code}")
    assert found.reason.message != found.reason.message_ja


def test_evidence_and_reasons_quote_the_answer_as_typed():
    text = "５０÷２０＝２．５ｇ／㎤です。"
    assert [text[start:end] for start, end in judge(DENSITY, SCALE, text).evidence] == ["２．５ｇ／㎤"]
    assert "「ｺｷｭｳ」" in judge(TERM, SCALE, "答え　ｺｷｭｳ。").reason.message_ja


def test_a_scale_of_one_score_settles_nothing():
    assert judge(TERM, [1], "光合成").reason.code == "key.no_scale"


def test_only_the_keys_value_gets_full_marks_however_it_is_written():
    chance = random.Random(0)
    wide = str.maketrans("0123456789.-", "０１２３４５６７８９．－")
    for _ in range(500):
        right, given = (Fraction(chance.randint(-12, 12), 4) for _ in range(2))
        number = chance.choice([str(float(given)), str(given), f"{float(given):.2e}"])
        text = chance.choice(["{} m", "{}ｍです。", "長さは{}m", "答え {}メートル"]).format(number)
        found = judge(NumberKey(float(right), "m"), SCALE, chance.choice([text, text.translate(wide)]))
        assert (found.settled and found.score == 2) == (given == right), text


def test_any_text_gets_a_score_on_the_scale():
    chance = random.Random(0)
    pieces = [
        *"0019.,/÷×^=-+()eE²½万十分の点秒速約はか\n \0\ud800%°",
        "cm",
        "g",
        "時間",
        "答え",
        "10^999",
        "1e-300",
        "光合成",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        found = judge(chance.choice([TERM, DENSITY, ANY_CURRENT, TWELVE, NumberKey(0, "℃")]), SCALE, text)
        assert found.score in SCALE
        assert found.settled or found.reason
        assert all(0 <= start < end <= len(text) for start, end in found.evidence)


def test_a_key_loads_no_model():
    code = (
        "import sys; from konkyo.decide._keys import NumberKey, judge\n"
        "assert judge(NumberKey(1, 'm'), [0, 1], '1 m').settled and not {'torch', 'pint'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
