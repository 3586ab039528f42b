"""The handwriting recogniser: a model that gives the probabilities of characters along the image of a line."""

from __future__ import annotations

import os
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._scans.decoding import Frames
from konkyo._scans.lines import FRAME, HEIGHT
from konkyo._scans.pictures import Picture
from konkyo._scans.recogniser_files import MODEL_FILE, SETTINGS_FILE


def _unusable(path: Path, why: object) -> InputError:
    return InputError(
        tr(
            "Cannot use {path} to read handwriting: {why}\nGive a folder that holds inference.onnx and inference.yml, "
            "or an .onnx file that lists its own characters.",
            path=path,
            why=str(why).strip().partition("\n")[0][:200] if isinstance(why, Exception) else why,
        )
    )


def _listed_characters(settings: Path) -> list[str]:
    import yaml

    # Every scalar stays a string: the list has 1, y and ~.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return list(yaml.load(settings.read_bytes(), loader)["PostProcess"]["character_dict"])


def _welcome(char: str, language: str) -> float:
    """Without this, the recogniser gives Chinese forms of kanji, and pictures."""
    if char.isascii() or char in "²³⁺⁻₂₃₄°×÷±√π≦≧℃○△→":
        return 1
    if language == "en":
        return float(unicodedata.name(char, "").startswith(("LATIN", "GREEK")) and char < "\u0400") * 0.2
    code = char.encode("cp932", "ignore")
    # One byte is half-width katakana. The rarer kanji start at 0x989F.
    return 0 if len(code) < 2 else 1 if code < b"\x98\x9f" else 0.05


class Recogniser:
    """A CTC model of lines, laid out as PaddleOCR's are. It runs on one thread, since pages are read side by side."""

    def __init__(self, path: Path) -> None:
        # Otherwise it reports its use to its makers as soon as it is imported. The call below serves Windows.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        model = path / MODEL_FILE if path.is_dir() else path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # Every line has another width, and the arena would keep memory for each.
        options.enable_mem_pattern = False
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            listed = self._session.get_modelmeta().custom_metadata_map.get("character")
            chars = listed.rstrip("\n").split("\n") if listed else _listed_characters(model.with_name(SETTINGS_FILE))
            self.chars = ["", *chars, " "]
            shape = self.frames(np.zeros((HEIGHT, 8 * FRAME))).table.shape
        except Exception as error:  # ONNX Runtime's errors have no common type.
            raise _unusable(path, error) from error
        if shape != (8, len(self.chars)):
            raise _unusable(path, tr("its output does not fit its list of characters."))
        self.columns = {char: column for column, char in enumerate(self.chars)}
        self.alphabet = cache(self._alphabet)

    def _alphabet(self, language: str) -> Picture:
        """How welcome each character is in an exam of that language."""
        return np.array([_welcome(char, language) for char in self.chars], np.float32)

    def frames(self, line: Picture) -> Frames:
        """Read a line's image, in which paper is 0 and ink is 1."""
        image = np.repeat((1 - 2 * line.astype(np.float32))[None, None], 3, axis=1)
        return Frames(self._session.run(None, {self._session.get_inputs()[0].name: image})[0][0], self.chars)
