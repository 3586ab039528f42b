"""Formulae as pupils write them, and random ones against a numerical check. The answers are synthetic."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from fuzz_formulae import run

from konkyo.decide._keys import ExpressionKey, judge

RIGHT, WRONG, PERSON = 1, 0, None
CASES = {
    "2x+3": {
        RIGHT: ["3 + 2x", "２ｘ＋３", "2𝑥+3", "=2x+3", "答え：2x+3です", "(2x+3)"],
        WRONG: ["2x-3", "２ｘー３", "5x", "2(x+3)", "7", "y=2x+4"],
        PERSON: ["x+x+3", "2×x+3", "2X+3", "x2+3", "y=2x+3", "2(x+1)+1", "②x+3", "2x+3=0", "2x+3かも", "x+1, 2x+3"],
    },
    "2*x^2*y": {RIGHT: ["2x²y", "2yx^2", "2*x^2*y"], WRONG: ["2xy²"], PERSON: ["2xxy"]},
    "(x+1)(x-2)": {RIGHT: ["(-2+x)(1+x)"], WRONG: ["(x-1)(x+2)"], PERSON: ["x²-x-2", "-(x+1)(2-x)"]},
    "y=2x+3": {RIGHT: ["y = 3+2x"], WRONG: ["y=3x+2", "2x"], PERSON: ["2x+3", "2x-y+3=0", "x=(y-3)/2"]},
    "x=1,3": {
        RIGHT: ["x=3,1", "x=1、x=3", "x=3またはx=1", "x=1と3"],
        WRONG: ["x=1", "x=-1,-3", "x=1,2,3"],
        PERSON: ["1,3", "x=2±1", "x=1,1,3", "1または3"],
    },
    "x=1, y=2": {RIGHT: ["y=2, x=1"], WRONG: ["x=2, y=1"], PERSON: ["(x,y)=(1,2)", "1,2", "x=1 or y=2"]},
    "x=(-1±√5)/2": {RIGHT: ["x=(-1±√5)/2"], WRONG: ["x=(1±√5)/2", "x=(-1+√5)/2"], PERSON: ["x=-1±√5/2"]},
    "x=±2": {RIGHT: ["x=-2,2"], WRONG: ["x=2"], PERSON: ["±2", "x²=4", "x=2 -2"]},
    "1<x≦3": {RIGHT: ["3≥x>1", "1<x<=3"], WRONG: ["1≦x≦3", "x>1"], PERSON: ["1<x, x≦3", "2<2x≦6"]},
    "2√3": {RIGHT: ["2ルート3", "2sqrt(3)"], WRONG: ["3√2", "6"], PERSON: ["√12", "6/√3", "3.46", "2×√3"]},
    "2x/3": {RIGHT: ["(2/3)x", "(2x)/3"], WRONG: ["3x/2"], PERSON: ["2/3x", "4x/6", "2x÷3", "0.67x"]},
    "1/(2x)": {PERSON: ["1/2x", "1/0", "1/(x-x)"]},
    "2^(n+1)": {RIGHT: ["2ⁿ⁺¹"], PERSON: ["2^n+1", "9^9^9^9", "9^(9^9)", "(" * 50 + "n" + ")" * 50]},
    "2^2×3": {RIGHT: ["3×2²", "2²・3"], WRONG: ["2×3²"], PERSON: ["12"]},
    "3-x": {PERSON: ["√((x-3)^2)", "__import__('os')"]},
    "x": {WRONG: ["1/2+" * 24 + "√x^2"], PERSON: ["10^99+x-10^99", "((9^999)^999)^999", "0^0"]},
    "3.0×10^8": {RIGHT: ["3.0x10^8", "3.0*10⁸"], WRONG: ["3.0×10^7"], PERSON: ["3×10^8"]},
    "n≧3": {PERSON: ["n>2"]},
    "2+i": {WRONG: ["2-i"], PERSON: ["2-i^3"]},
}


def outcome(key, text):
    found = judge(key, (0, 1), text)
    return found.score if found.settled else PERSON


@pytest.mark.parametrize("expression", CASES)
def test_the_same_form_is_right_another_value_is_wrong_and_a_person_sees_the_rest(expression):
    wanted = {text: score for score, texts in CASES[expression].items() for text in texts}
    # The app marks off the main thread.
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda text: outcome(ExpressionKey(expression), text), wanted)
    assert dict(zip(wanted, found, strict=True)) == wanted


def test_a_formula_with_a_unit():
    texts = ["36π cm³", "36πcm3", "36π（cm^3）", "12πcm³", "36π", "36π cm²", "113.04cm³"]
    assert [outcome(ExpressionKey("36π", "cm³"), text) for text in texts] == [1, 1, 1, 0, PERSON, PERSON, PERSON]
    assert [outcome(ExpressionKey("3m", "m"), text) for text in ("3m (m)", "3m")] == [1, PERSON]


def test_random_formulae_are_never_settled_against_a_numerical_check():
    counts = run(cases=250, seed=0)
    assert min(counts[name] for name in ("right", "wrong", "person")) > 15


def test_sympy_waits_until_a_value_is_needed():
    program = (
        "import sys; from konkyo.decide._keys import ExpressionKey, judge\n"
        "assert judge(ExpressionKey('2x+3'), [0, 1], '3+2x').settled and 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
