"""List the pages of PDFs, images and folders, and load them one at a time."""

from __future__ import annotations

import hashlib
import os
import re
import threading
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pi_heif import register_heif_opener
from PIL import Image, ImageOps, UnidentifiedImageError

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, tr
from konkyo._scans.pictures import PAGE_SIDE, Picture

MAX_PAGES = 5_000
MAX_PIXELS = 80_000_000
"""Of one image, or of the images on a PDF's page together. A3 at 600 dpi has 70 million."""
SUFFIXES = (".pdf", ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".heic", ".heif", ".webp", ".bmp")

_FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "WEBP", "BMP")
_SMALLEST_SIDE = 100
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")
_decoding = threading.Lock()
"""pdfium is not thread-safe, and one large image at a time bounds the memory."""

register_heif_opener()


@dataclass(frozen=True, slots=True)
class Source:
    """One page of one file. A file that cannot be opened counts as one page, with a `fault`."""

    file: str
    page: int
    """From 1."""
    key: str
    """Names the page by its file's content, so it outlasts a renaming, and a new scan under an old name has another."""
    fault: Text | None = None


def _too_large() -> InputError:
    return InputError(
        tr("It has over {millions} million pixels. Scan it at 200 or 300 dpi.", millions=MAX_PIXELS // 1_000_000)
    )


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument | Image.Image]:
    """Open a file by its content, whatever its name. Any failure within the block becomes an `InputError`."""
    try:
        with _decoding, path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            is_pdf = b"%PDF-" in file.read(1024)
            file.seek(0)
            with closing(pdfium.PdfDocument(file) if is_pdf else Image.open(file, formats=_FORMATS)) as opened:
                yield opened
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_large() from None
    except UnidentifiedImageError:
        raise InputError(tr("It is no PDF or image that Konkyo can open. Save it as a PDF, JPEG or PNG.")) from None
    except PermissionError:
        raise InputError(tr("It cannot be opened. Close it if it is open, and check its permissions.")) from None
    except Exception as error:  # Decoders raise many unrelated types.
        if isinstance(error, pdfium.PdfiumError) and "password" in str(error).lower():
            raise InputError(tr("It is locked with a password. Save a copy with no password.")) from None
        raise InputError(tr("It is damaged. Copy it or scan it again.")) from error


def _natural(path: Path) -> list[str | int]:
    """Sort scan2 before scan10."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _files_in(folder: Path, leave_out: Collection[Path]) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir(), key=_natural)
    except OSError:
        yield folder  # It is then named as a file that cannot be opened.
        return
    for path in paths:
        if path.name.startswith(".") or path.name.lower() in _LITTER or path.resolve() in leave_out:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files_in(path, leave_out)
        elif path.is_file():
            yield path


def _count(path: Path) -> tuple[str, int, Text | None]:
    """Give a file's checksum, and its number of pages or why it has none."""
    try:
        with _opened(path) as opened:
            # The further frames of other formats are previews and depth maps.
            if isinstance(opened, Image.Image):
                count = getattr(opened, "n_frames", 1) if opened.format == "TIFF" else 1
            else:
                count = len(opened)
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest(), count, None
    except InputError as error:
        return hashlib.sha256(os.fsencode(path)).hexdigest(), 1, error.text


def list_pages(paths: Sequence[Path], leave_out: Collection[Path] = ()) -> list[Source]:
    """List every page in order, without decoding any. `leave_out` has files and folders to pass over in a folder."""
    sources: list[Source] = []
    copies: Counter[str] = Counter()
    passed_over = {path.resolve() for path in leave_out}
    for given in paths:
        if not given.exists():
            raise InputError(tr("{path} does not exist. Check its name.", path=given))
        for path in _files_in(given, passed_over) if given.is_dir() else [given]:
            digest, count, fault = _count(path)
            if len(sources) + count > MAX_PAGES:
                raise InputError(
                    tr("With {path}, the pile has over {most:,} pages. Scan it in parts.", path=path, most=MAX_PAGES)
                )
            copy = f"-{copies[digest] + 1}" if copies[digest] else ""
            copies[digest] += 1
            sources += [Source(str(path), page, f"s{digest[:12]}-{page}{copy}", fault) for page in range(1, count + 1)]
    return sources


def original_key(key: str) -> str:
    """Give the key that a page has in the first of several copies of one file."""
    return "-".join(key.split("-")[:2])


def _render(document: pdfium.PdfDocument, number: int) -> Picture:
    with closing(document[number - 1]) as page:
        images = page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE])
        if sum(width * height for width, height in (image.get_px_size() for image in images)) > MAX_PIXELS:
            raise _too_large()
        with closing(page.render(scale=1.1 * PAGE_SIDE / max(page.get_size()), rev_byteorder=True)) as bitmap:
            return np.array(bitmap.to_numpy()[..., :3])


def _decode(image: Image.Image, number: int) -> Picture:
    if number > 1:
        image.seek(number - 1)
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()
    share = 0.97 * PAGE_SIDE / max(image.size)
    image.draft(None, (max(1, int(image.width * share)), max(1, int(image.height * share))))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image = image.reduce(max(1, max(image.size) // PAGE_SIDE))
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return np.array(image)


def load(source: Source) -> Picture:
    """Decode a page, at no more than the size that is needed. It is grey unless it has colour."""
    if source.fault:
        raise InputError(source.fault)
    with _opened(Path(source.file)) as opened:
        picture = _decode(opened, source.page) if isinstance(opened, Image.Image) else _render(opened, source.page)
    if min(picture.shape[:2]) < max(_SMALLEST_SIDE, max(picture.shape) / 8):
        raise InputError(tr("It is too small or too narrow to be a page. Scan it at 200 or 300 dpi."))
    if picture.ndim == 3 and np.array_equal(picture[::2, ::2, 0], picture[::2, ::2, 2]):
        return np.ascontiguousarray(picture[..., 0])
    return picture


def inches_long(source: Source) -> float:
    """Give the long side of a page that loads, as its file states it, or 0. A photograph's means nothing."""
    with _opened(Path(source.file)) as opened:
        if not isinstance(opened, Image.Image):
            return float(max(opened.get_page_size(source.page - 1))) / 72
        if source.page > 1:
            opened.seek(source.page - 1)
        dpi = opened.info.get("dpi", (0, 0))
        return float(max(side / each if each > 0 else 0 for side, each in zip(opened.size, dpi, strict=True)))


def page_name(file: str, page: int) -> Text:
    return tr("{file}, page {page}", file=file, page=page)
