"""Write characters in varied synthetic hands, from a folder with tomoe.tdic (strokes) and mnist_5k.csv.gz (digits).

tomoe has few katakana and no letters, so the symbols of choices are drawn from the strokes below.
"""

import re
from pathlib import Path

import cv2
import numpy as np

# Strokes on a square of 10, as pairs of digits. A slash parts the ways in which people write a character.
SYMBOLS = {
    "ア": "12 82 82 74 55|44 46 38 29/11 91 91 73 64|53 56 39",
    "イ": "70 53 15|53 59/81 54 26|54 59",
    "ウ": "50 52|12 15|12 82 82 86 68 39/40 52|22 25|22 82 82 76 49",
    "エ": "22 82|52 58|08 98/22 71|52 57|17 97",
    "オ": "13 93|60 69 69 48|63 46 18",
    "カ": "13 83 83 87 79 79 58|40 45 37 19",
    "キ": "13 82|06 95|40 69",
    "ク": "40 33 14|32 82 82 76 58 29",
    "ケ": "30 23 05|23 93|63 66 39",
    "コ": "12 82 82 88|18 88",
    "サ": "03 93|31 36|70 76 68 39",
    "シ": "11 32|04 25|19 57 92",
    "ス": "21 81 81 55 19|55 99",
    "ナ": "03 93|50 56 48 29",
    "マ": "02 92 92 75 47|35 69",
    "ヤ": "04 92 92 75|30 59",
    "ワ": "11 14|11 81 81 85 68 39",
    "ユ": "22 72 72 68|08 98",
    "A": "50 19|50 99|36 76/19 50 50 89|26 86",
    "B": "20 29|20 61 72 44 44 76 78 29",
    "C": "81 50 22 15 28 59 88",
    "D": "20 29|20 61 84 77 29",
    "E": "20 29 29 89|20 80|24 74",
    "F": "20 29|20 80|24 74",
    "G": "81 50 22 15 28 59 87 85|55 95",
    "P": "20 29|20 61 73 55 25",
    "a": "74 53 25 28 49 77 73 73 78 99",
    "b": "20 29|26 54 75 78 59 28",
    "c": "74 53 25 28 59 78",
    "d": "75 54 26 28 49 77|70 79",
    "e": "26 76 76 74 53 25 28 59 78",
    "f": "71 50 42 49|24 74",
    "h": "20 29|26 54 75 79",
    "○": "49 17 04 21 50 81 94 87 59 39/50 21 04 17 49 78 95 82 40",
    "×": "11 88|81 18/00 99|80 19",
    "△": "50 08 08 98 98 50",
    "?": "22 40 71 73 55 57|59 59",
    "-": "15 85",
    "/": "70 29",
    "√": "06 15 15 39 39 50 50 90",
}


def _rounded(points):
    """Cut each corner twice. A point that is given twice stays sharp."""
    for _ in range(2):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
        points = np.vstack([points[:1], cuts.reshape(-1, 2), points[-1:]])
    return points


class Glyphs:
    """`half` (0 or 1) picks half of the digits, so that tuning and the reported run share none."""

    def __init__(self, folder: Path, half: int):
        self.strokes = {}
        for entry in (folder / "tomoe.tdic").read_text(encoding="utf-8").strip().split("\n\n"):
            name, _, *lines = entry.split("\n")
            points = [np.array(re.findall(r"\((\d+) (\d+)\)", line), float) / 310 for line in lines]
            self.strokes[name] = [[np.repeat(stroke, 2, 0) if name > "\u3400" else stroke for stroke in points]]
        for name, forms in SYMBOLS.items():
            self.strokes[name] = [
                [np.array([[int(p[0]), int(p[1])] for p in stroke.split()]) / 9 for stroke in form.split("|")]
                for form in forms.split("/")
            ]
        rows = np.loadtxt(folder / "mnist_5k.csv.gz", delimiter=",", dtype=np.uint8)[half::2]
        self.digits = {str(digit): rows[rows[:, -1] == digit, :-1].reshape(-1, 28, 28) for digit in range(10)}


class Hand:
    """One writer. Images are ink from 0 to 1."""

    def __init__(self, glyphs: Glyphs, rng: np.random.Generator):
        self.glyphs, self.rng = glyphs, rng
        self.size, self.pen = int(rng.integers(30, 52)), int(rng.integers(2, 5))
        self.slant, self.shake = rng.normal(0.05, 0.1), rng.uniform(0.015, 0.04)

    def line(self, image, points):
        cv2.polylines(image, [np.round(np.array(points) * 8).astype(np.int32)], False, 255, self.pen, cv2.LINE_AA, 3)

    def character(self, char):
        rng, size = self.rng, self.size
        image = np.zeros((size * 3 // 2, size * 3 // 2), np.uint8)
        if char.isdigit():
            digit = cv2.resize(rng.choice(self.glyphs.digits[char]), image.shape, interpolation=cv2.INTER_CUBIC)
            # MNIST's strokes are a seventh of a digit's height, which is thicker than a pencil's.
            image = np.clip((digit.astype(float) - 110) * 2.2, 0, 255).astype(np.uint8)
        elif char in ".,、。":
            x, y = size * 0.7, size * rng.uniform(1.05, 1.25)
            if char == "。":
                cv2.circle(image, (int(x), int(y)), size // 8, 255, 2, cv2.LINE_AA)
            else:
                dx, dy = {".": rng.uniform(0.01, 0.1, 2), ",": (-0.1, 0.22), "、": (0.15, 0.15)}[char]
                self.line(image, [(x, y), (x + dx * size, y + dy * size)])
        else:
            forms = self.glyphs.strokes[char]
            shape = np.array([[rng.uniform(0.7, 1.0), rng.normal(0, 0.07)], [-self.slant, rng.uniform(0.9, 1.1)]])
            shape[0, 0] *= 0.6 if char in "-/" else 1
            for stroke in forms[rng.integers(len(forms))]:
                unique, places = np.unique(stroke, axis=0, return_inverse=True)
                shake = self.shake * (0.35 if char > "\u3400" else 1)
                moved = (unique + rng.normal(0, shake, unique.shape))[places.ravel()] + rng.normal(0, shake / 2, 2)
                self.line(image, ((_rounded(moved) - 0.5) @ shape + 0.75) * size)
        columns = np.flatnonzero(image.any(axis=0))
        return image[:, columns[0] : columns[-1] + 1] / 255 if columns.size else image[:, :1] / 255

    def write(self, text):
        parts = []
        for char in text:
            gap = np.zeros((self.size * 3 // 2, int(self.size * self.rng.uniform(0.04, 0.3))))
            parts += [gap, gap] if char == " " else [np.roll(self.character(char), self.rng.integers(-2, 3), 0), gap]
        return np.pad(np.hstack(parts[:-1]), ((0, 0), (10, 10)))

    def fraction(self, above, below):
        parts = [cv2.resize(self.write(part), None, fx=0.7, fy=0.7)[4:-3] for part in (above, below)]
        width = max(part.shape[1] for part in parts) + 6
        top, bottom = (np.pad(p, ((0, 0), ((g := width - p.shape[1]) // 2, g - g // 2))) for p in parts)
        bar = np.zeros((7, width), np.uint8)
        self.line(bar, [(3, self.rng.uniform(2, 5)), (width - 3, self.rng.uniform(2, 5))])
        return np.vstack([top, bar / 255, bottom])

    def crossed_out(self, writing, is_a_cross=False):
        rng, (height, width) = self.rng, writing.shape
        # Nobody could tell that a × had been crossed out along its own strokes.
        ways = ["line", "lines", "scribble"] + ["slash", "cross"] * (not is_a_cross)
        image, way = np.zeros(writing.shape, np.uint8), rng.choice(ways)
        left, right = rng.uniform(0, 8), width - rng.uniform(0, 8)
        for level in {"line": [0.5], "lines": [0.42, 0.58]}.get(way, []):
            ends = height * (level + rng.normal(0, 0.04, 3))
            self.line(image, _rounded(np.array([(left, ends[0]), (width / 2, ends[1]), (right, ends[2])])))
        if way in ("slash", "cross"):
            self.line(image, [(right, 0.15 * height), (left, 0.85 * height)])
        if way == "cross":
            self.line(image, [(left, 0.15 * height), (right, 0.85 * height)])
        if way == "scribble":
            steps = np.linspace(left, right, int(rng.integers(6, 14)))
            self.line(
                image, [(x, height * (0.25 + 0.5 * (at % 2) + rng.normal(0, 0.05))) for at, x in enumerate(steps)]
            )
        return np.maximum(writing, image / 255)
