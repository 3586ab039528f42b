"""The units of school and first-year science, by symbol and by name, each with the name that pint knows it by.

pint's own parser is not used on answers: it evaluates arithmetic, and takes "am", "at" and "a" for units.
"""

from __future__ import annotations

from konkyo.decide._keys.plain import in_hiragana

_PREFIXES = {
    "tera": ("T", "テラ"),
    "giga": ("G", "ギガ"),
    "mega": ("M", "メガ"),
    "kilo": ("k", "キロ"),
    "hecto": ("h", "ヘクト"),
    "deci": ("d", "デシ"),
    "centi": ("c", "センチ"),
    "milli": ("m", "ミリ"),
    "micro": ("μ u", "マイクロ"),
    "nano": ("n", "ナノ"),
    "pico": ("p", "ピコ"),
    "": ("", ""),
}
# Symbols, in which case counts; then names, in which it does not.
_WITH_PREFIXES = {
    "meter": ("m", "meter metre メートル メーター"),
    "gram": ("g", "gram gramme グラム"),
    "second": ("s", "second sec 秒 秒間 びょう"),
    "liter": ("L l", "liter litre リットル"),
    "mole": ("mol", "mole モル"),
    "molar": ("M", "molar"),
    "newton": ("N", "newton ニュートン"),
    "force_gram": ("gf gw g重", "グラム重"),
    "pascal": ("Pa", "pascal パスカル"),
    "bar": ("bar", "バール"),
    "joule": ("J", "joule ジュール"),
    "calorie": ("cal", "calorie カロリー"),
    "electron_volt": ("eV", "electronvolt 電子ボルト"),
    "watt": ("W", "watt ワット"),
    "watt_hour": ("Wh", "ワット時"),
    "ampere": ("A", "ampere amp アンペア"),
    "volt": ("V", "volt ボルト"),
    "ohm": ("Ω", "ohm オーム"),
    "coulomb": ("C", "coulomb クーロン"),
    "farad": ("F", "farad ファラド"),
    "henry": ("H", "henry ヘンリー"),
    "tesla": ("T", "tesla テスラ"),
    "weber": ("Wb", "weber ウェーバ"),
    "hertz": ("Hz", "hertz ヘルツ"),
    "becquerel": ("Bq", "becquerel ベクレル"),
    "sievert": ("Sv", "sievert シーベルト"),
}
_WITHOUT_PREFIXES = {
    "centimeter": ("", "センチ"),
    "minute": ("", "minute min 分 分間 ふん ぷん"),
    "hour": ("h", "hour hr 時間 時 じかん"),
    "day": ("", "day 日 日間"),
    "week": ("", "week 週 週間"),
    "month": ("", "month か月 ヶ月 ケ月 箇月"),
    "year": ("", "year yr 年 年間"),
    "metric_ton": ("t", "tonne トン"),
    "hectare": ("ha", "hectare ヘクタール"),
    "cubic_centimeter": ("cc", "シーシー"),
    "kelvin": ("K", "kelvin ケルビン"),
    "degree_Celsius": ("°C", "celsius centigrade"),
    "degree_Fahrenheit": ("°F", "fahrenheit"),
    "degree": ("°", "degree deg 度 ど"),
    "radian": ("rad", "radian ラジアン"),
    "percent": ("%", "percent パーセント"),
    "permille": ("‰", "パーミル"),
    "ppm": ("ppm", ""),
    "standard_atmosphere": ("atm", "atmosphere 気圧"),
    "millimeter_Hg": ("mmHg", ""),
    "angstrom": ("Å", "angstrom オングストローム"),
    "light_year": ("", "光年"),
    "inch": ("in", "inch inches インチ"),
    "foot": ("ft", "foot feet フィート"),
    "yard": ("yd", "yard ヤード"),
    "mile": ("mi", "mile マイル"),
    "ounce": ("oz", "ounce オンス"),
    "pound": ("lb lbs", ""),
}
_COUNTED = (
    *(
        "個 こ つ",
        "人 名 にん",
        "円 えん ¥ yen",
        "ドル $ dollar",
        "ユーロ € euro",
        "£",
        "本 ほん",
        "枚 まい",
        "匹 ひき",
    ),
    *(
        "回 かい",
        "歳 才 さい",
        "通り とおり",
        "倍 ばい times",
        "冊",
        "台",
        "頭",
        "羽",
        "点",
        "組",
        "種類",
        "問",
        "世紀",
    ),
)

SYMBOLS = {
    short + symbol: prefix + unit
    for prefix, (shorts, _) in _PREFIXES.items()
    for short in shorts.split() or [""]
    for unit, (symbols, _) in _WITH_PREFIXES.items()
    for symbol in symbols.split()
} | {symbol: unit for unit, (symbols, _) in _WITHOUT_PREFIXES.items() for symbol in symbols.split()}

O_CLOCK = "時"
"""Alone, it tells the time of day. It is an hour only within a unit such as km/時."""

COUNTERS = frozenset([O_CLOCK, *(ways.split()[0] for ways in _COUNTED)])
"""Things that are counted, money, and the time of day. They convert to nothing."""

NAMES = {
    in_hiragana(name) + plural: unit
    for name, unit in (
        *(
            ((prefix if name.isascii() else katakana) + name, prefix + unit)
            for prefix, (_, katakana) in _PREFIXES.items()
            for unit, (_, names) in _WITH_PREFIXES.items()
            for name in names.split()
        ),
        *((name, unit) for unit, (_, names) in _WITHOUT_PREFIXES.items() for name in names.split()),
        *((name, ways.split()[0]) for ways in _COUNTED for name in ways.split()),
    )
    for plural in (("", "s") if name.isascii() and name.isalpha() else ("",))
}
"""In lower case and hiragana."""

CONFUSED = (
    {"degree", "degree_Celsius", "kelvin", "coulomb"},
    {"degree", "degree_Fahrenheit", "farad"},
    {"meter", "minute"},
    {"meter", "mile"},
    {"calorie", "kilocalorie"},
    {"gram", "force_gram"},
    {"kilogram", "kiloforce_gram"},
)
"""Units that people write for one another (25度, 25 C, 5 m for minutes), or that are equal as differences."""

MEASURES = {
    prefix + unit: measure
    for measure, units in {
        "angle": "radian degree",
        "share": "percent permille ppm",
        "frequency": "hertz",
        "radioactivity": "becquerel",
        "dose": "sievert",
        "energy": "joule calorie electron_volt watt_hour",
        "force": "newton force_gram",
    }.items()
    for unit in units.split()
    for prefix in _PREFIXES
}
"""What a unit measures, where its dimensions do not tell: to pint, Hz, Bq and rad/s are one, and so are J and N·m."""
