"""Measure automatic marks and the matching of names on synthetic piles, from aligned pages onward.

    python bench/handwriting.py GLYPHS [--tuning] [--mistakes FOLDER] [--lines FOLDER]

GLYPHS is a folder with tomoe.tdic and mnist_5k.csv.gz. Thresholds are chosen with --tuning, which has other seeds and
other digits than the reported run. Prints one JSON line.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from handwriting_glyphs import Glyphs, Hand
from handwriting_sheets import edits, plain

from konkyo import Answer, Grader
from konkyo._core.scan import Scan
from konkyo._files import Roster, Student
from konkyo._files.rubrics import rubric_from_dict
from konkyo._scans.boxes import Box
from konkyo._scans.names import identify
from konkyo._scans.pictures import flattened
from konkyo._scans.reading import PageReader
from konkyo._scans.recogniser import Recogniser
from konkyo._scans.recogniser_files import find_recogniser
from konkyo.decide._keys import judge

SHAPE = (1754, 1240)
CLASS_SIZE = 40
FAMILY_NAMES = [
    "山田",
    "山口",
    "山本",
    "田中",
    "中田",
    "中村",
    "村田",
    "大田",
    "太田",
    "小林",
    "小川",
    "佐藤",
    "佐野",
    "井上",
    "木村",
    "本村",
]
GIVEN_NAMES = [
    "太郎",
    "一郎",
    "二郎",
    "大介",
    "大輝",
    "花子",
    "花",
    "友子",
    "友美",
    "真一",
    "真二",
    "未来",
    "美来",
    "ゆい",
    "ゆう",
    "あい",
]
TERMS = {"染色体": "染色休", "葉緑体": "葉縁体", "専門": "専問", "光合成": "光合生"}
CHOICES = ["アイウエ", "アイウエ", "アイウエオカ", "アイウエオカキク", "ABCD", "abcde", "1234", "○×", "あいうえ"]
NONE_OF_THEM = ["ケ", "マ", "ヤ", "ワ", "ユ", "ナ", "P", "G", "h", "?", "△", "7", "9", "わからない", "水", "-"]
HABITS = {
    "plain": 0.76,
    "empty": 0.06,
    "other": 0.04,
    "crossed_out": 0.05,
    "stray": 0.04,
    "overflow": 0.025,
    "faint": 0.025,
}
FOR_A_PERSON = ("crossed_out", "overflow", "faint")


def some_number(rng):
    whole, part = rng.integers(1, 10 ** rng.integers(1, 4)), rng.integers(1, 10)
    return str(
        rng.choice(
            [f"{whole}"] * 4 + [f"{whole % 100}.{part}", f"0.{part}5", f"-{whole % 99 + 1}", f"{part}/{part + 1}"]
        )
    )


def some_question(rng):
    """A key, its right answer, and what gives a near miss."""
    kind, symbols = rng.choice(["choice", "list", "number", "term"], p=[0.45, 0.1, 0.4, 0.05]), str(rng.choice(CHOICES))
    if kind == "term":
        term = str(rng.choice(list(TERMS)))
        return {"accept": [term]}, term, lambda: TERMS[term]
    if kind == "number":
        right = some_number(rng)
        above, _, below = right.partition("/")

        def near():
            at, digit = rng.integers(len(right)), str(rng.integers(1, 10))
            slips = [right.replace(".", ""), right.lstrip("-"), "-" + right.lstrip("-"), right + "0", right + "1"]
            slips += [right[:-1] + "." + right[-1]] * (right.isdigit() and len(right) > 1)
            slips += [right[:at] + digit + right[at + 1 :]] * 4 * right[at].isdigit()
            return str(rng.choice([slip for slip in slips if slip != right]))

        return {"number": float(above) / float(below or 1), "tolerance": 1e-9}, right, near
    if kind == "list" and symbols[2:]:

        def some(count):
            return str(rng.choice(["", ",", "、", " "])).join(rng.permutation(list(symbols))[:count])

        right = some(3)
        items = [char for char in right if char in symbols]
        key = {str(rng.choice(["all_of", "in_order"])): items, "among": list(symbols)}
        return key, right, lambda: some(rng.integers(2, 5))
    right = str(rng.choice(list(symbols)))
    return (
        {"accept": [right], "among": list(symbols)},
        right,
        lambda: "".join(rng.choice(list(symbols), rng.choice([1] * 9 + [2]), False)),
    )


def blank_sheet(rng, names):
    blank, boxes = np.full(SHAPE, 255, np.uint8), []
    height = int(rng.integers(84, 128))
    places = [("number", "", 500, 60, 160, 100), ("name", "", 660, 60, 480, 100)]
    places += [
        ("answer", name, 70 + at // 10 * 275, 260 + at % 10 * height, 275, height) for at, name in enumerate(names)
    ]
    for at, (role, name, left, top, width, tall) in enumerate(places):
        cv2.rectangle(blank, (left, top), (left + width, top + tall), 0, 2)
        if role == "answer":
            cv2.putText(blank, f"({at - 1})", (left + 6, top + 24), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 0, 1, cv2.LINE_AA)
            if at % 4 == 0:
                cv2.putText(
                    blank, "m/s", (left + 228, top + tall - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 1, cv2.LINE_AA
                )
        shares = np.array([left + 2, top + 2, width - 4, tall - 4]) / (SHAPE[::-1] * 2)
        boxes.append(Box(role, name, 1, *shares.tolist()))
    return blank, boxes


def put(ink, writing, box, rng, overflows=False):
    left, top, right, bottom = box.pixels(SHAPE)
    left, right = (left + 40, right - 42) if box.role == "answer" else (left, right)
    scale = min(1, (right - left) / writing.shape[1], (bottom - top) / writing.shape[0])
    writing = cv2.resize(writing, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = writing.shape
    x, y = int(rng.uniform(left, right - width + 1)), int(rng.uniform(top - 4, bottom - height + 5))
    if overflows:
        x, y = (right + 42 - width // 2, y) if rng.random() < 0.5 and width > 70 else (x, bottom - height // 2)
    place = ink[y : y + height, x : x + width]
    np.maximum(place, writing[:, : place.shape[1]], out=place)


def written(hand, right, near):
    """The habit, what a marker would take the answer to be, and its image."""
    rng = hand.rng
    habit, text = str(rng.choice(list(HABITS), p=list(HABITS.values()))), right if rng.random() < 0.6 else near()
    if habit == "other":
        text = str(rng.choice([*NONE_OF_THEM, right + "?", "√" + right]))
    is_stacked = "/" in text and text[0].isdigit() and text[-1].isdigit() and rng.random() < 0.6
    writing = hand.fraction(*text.split("/")) if is_stacked else hand.write(text)
    if habit == "empty":
        text, writing = "", np.zeros_like(writing)
    if habit == "crossed_out":
        text, writing = "", hand.crossed_out(writing, text == "×")
        if rng.random() < 0.5 and not is_stacked:
            text = near()
            writing = np.hstack([writing, hand.write(text)])
    if habit == "stray":
        writing, stray = np.pad(writing, ((0, 0), (20, 20))), np.zeros((len(writing), writing.shape[1] + 40), np.uint8)
        start = np.array([rng.choice([8, stray.shape[1] - 8]), rng.uniform(0, len(stray))])
        hand.line(stray, [start, start + rng.normal(0, 4, 2)])
        writing = np.maximum(writing, stray / 255)
    return habit, text, writing


def scanned(blank, ink, rng):
    """The page as alignment leaves it: a pixel or two out, soft, grainy, and through JPEG."""
    grain = cv2.resize(rng.uniform(0.7, 1.15, (877, 620)), SHAPE[::-1])
    page = (blank * (1 - ink * grain).clip(0, 1)).astype(np.float32)
    moved = np.eye(2, 3) + rng.normal(0, [0.0005, 0.0005, 0.7], (2, 3))
    page = cv2.GaussianBlur(cv2.warpAffine(page, moved, SHAPE[::-1], borderValue=255), (0, 0), rng.uniform(0.4, 1.1))
    page = (
        page
        - 3
        + rng.standard_normal(SHAPE, np.float32) * rng.uniform(1, 5)
        - 150 * (rng.random(SHAPE, np.float32) < 5e-5)
    )
    return cv2.imdecode(cv2.imencode(".jpg", page.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 0)


def signature(rng, names, seat):
    """The number and the name that a student writes: now and then a neighbour's number, half a name, or none."""
    family, given = names[seat]
    number = rng.choice([seat + 1, rng.integers(1, CLASS_SIZE + 1), 0], p=[0.9, 0.06, 0.04])
    name = rng.choice([f"{family} {given}", family + given, family, ""], p=[0.5, 0.42, 0.05, 0.03])
    # With no name, nothing could tell that a number is another student's.
    return str((number if name or not number else seat + 1) or ""), str(name)


def compose(glyphs, rng, papers):
    """One class: its keys, blank, boxes and roster's names, and each paper as its owner, page and answers."""
    questions = {f"q{at + 1}": some_question(rng) for at in range(40)}
    blank, boxes = blank_sheet(rng, questions)
    every_name = [(family, given) for family in FAMILY_NAMES for given in GIVEN_NAMES]
    names = [every_name[at] for at in rng.choice(len(every_name), CLASS_SIZE + 2, False)]

    def paper(seat):
        hand, ink, answers = Hand(glyphs, rng), np.zeros(SHAPE), {}
        pressure = rng.uniform(0.35, 0.95)
        for box, text in zip(boxes, signature(rng, names, seat), strict=False):
            if text:
                put(ink, hand.write(text) * pressure, box, rng)
        for box in boxes[2:]:
            habit, text, writing = written(hand, *questions[box.question][1:])
            put(
                ink, writing * (rng.uniform(0.1, 0.16) if habit == "faint" else pressure), box, rng, habit == "overflow"
            )
            answers[box.question] = habit, text
        return seat, scanned(blank, ink, rng), answers

    # The last two students are on no roster.
    seats = rng.permutation(len(names))[:papers].tolist()
    return (
        {name: question[0] for name, question in questions.items()},
        blank,
        boxes,
        names[:CLASS_SIZE],
        map(paper, seats),
    )


def roster_of_names(names):
    students = [
        Student(f"s{at}", " ".join(name), {}, homeroom="1", number=str(at + 1)) for at, name in enumerate(names)
    ]
    return Roster(students=students, questions=(), joined_by=(), names=(), details=())


def measure_class(glyphs, recogniser, rng, size, counts, mistakes):
    keys, blank, boxes, names, papers = compose(glyphs, rng, size)
    questions = {name: {"criteria": {"score": {"scores": [0, 1], "key": key}}} for name, key in keys.items()}
    rubric = rubric_from_dict({"questions": questions}, "the rubric")
    reader, headings, seats, answers, truths = PageReader([blank], boxes, rubric, recogniser), [], [], [], []
    for seat, page, truth in papers:
        start = time.process_time()
        readings = list(zip(boxes, reader.read(1, page), strict=True))
        counts["seconds"] += time.process_time() - start
        headings.append(readings[:2])
        seats.append(seat)
        for box, read in readings[2:]:
            scan = Scan.from_record({"file": str(seat), **read})
            answers.append(Answer(id=str(seat), question=box.question, text=read["text"], scan=scan))
            left, top, right, bottom = box.pixels(SHAPE)
            truths.append((*truth[box.question], page[top - 10 : bottom + 10, left - 10 : right + 10].copy()))
    results = Grader.fit(answers, rubric=rubric).grade(answers)
    for answer, result, (habit, text, crop) in zip(answers, results, truths, strict=True):
        key, is_automatic = rubric.questions[answer.question].criteria["score"].key, result.decision == "auto"
        meant = re.sub("[,、 ]+", ",", text)
        is_wrong = is_automatic and result.total != (habit != "other" and judge(key, (0, 1), meant).score)
        is_plain = habit in ("plain", "empty") and key.answer_type != "term"
        counts.update(boxes=1, automatic=is_automatic, wrong=is_wrong, plain=is_plain)
        counts.update(plain_automatic=is_plain and is_automatic, for_a_person=habit in FOR_A_PERSON)
        counts.update(for_a_person_automatic=habit in FOR_A_PERSON and is_automatic)
        counts.update(terms_automatic=key.answer_type == "term" and bool(text) and is_automatic)
        if mistakes and (is_wrong or (is_automatic and habit in FOR_A_PERSON)):
            name = f"{counts['boxes']} {habit} {text} as {answer.text} {answer.scan.confidence}{' WRONG' * is_wrong}"
            (mistakes / f"{name.replace('/', '／')}.png").write_bytes(cv2.imencode(".png", crop)[1])
    for seat, identity in zip(seats, identify(headings, roster_of_names(names)), strict=True):
        counts.update(papers=1, named=identity.student is not None, misnamed=identity.student not in (None, f"s{seat}"))
        if identity.student is None and seat < CLASS_SIZE:
            counts.update(waiting=1, waiting_with_owner_first=identity.candidates[0] == f"s{seat}")


def error_rates(folder, recogniser):
    """Of real photographs that hold only writing, leaving out punctuation. labels.json lists each file's lines."""
    for name, lines in json.loads((folder / "labels.json").read_text(encoding="utf-8")).items():
        page = flattened(cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE))
        reader = PageReader([np.full_like(page, 255)], [Box("answer", "q", 1, 0, 0, 1, 1)], None, recogniser)
        true, read = plain("".join(lines)), plain(reader.read(1, page)[0]["text"])
        yield name, {"characters": len(true), "errors": edits(true, read)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glyphs", type=Path)
    parser.add_argument("--classes", type=int, default=12)
    parser.add_argument("--papers", type=int, default=8, help="Of each class, at most 42.")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--mistakes", type=Path, help="A folder for the crops that should not have been automatic.")
    parser.add_argument("--lines", type=Path, help="Also read the photographs of lines in this folder.")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.mistakes:
        options.mistakes.mkdir(parents=True, exist_ok=True)
    half, counts = int(not options.tuning), Counter()
    glyphs, recogniser = Glyphs(options.glyphs, half), Recogniser(find_recogniser())
    if options.lines:
        print(json.dumps(dict(error_rates(options.lines, recogniser))))
    for number in range(options.classes):
        rng = np.random.default_rng([half, number])
        measure_class(glyphs, recogniser, rng, options.papers, counts, options.mistakes)
    speed = round(counts.pop("seconds") / counts["papers"], 2)
    print(json.dumps({name: int(count) for name, count in counts.items()} | {"cpu_s_a_page": speed}))


if __name__ == "__main__":
    main()
