import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from konkyo import InputError
from konkyo._scans import pages
from konkyo._scans.pages import list_pages, load


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def page(mode="L"):
    """White, with a black corner at the top left."""
    pixels = np.full((400, 300), 255, np.uint8)
    pixels[:100, :100] = 0
    return Image.fromarray(pixels).convert(mode)


def loaded(name):
    return [load(source) for source in list_pages([Path(name)])]


def fault(name):
    with pytest.raises(InputError) as refused:
        loaded(name)
    return refused.value.message


def test_every_way_of_saving_a_page_gives_the_same_picture():
    exif = Image.Exif()
    exif[0x0112] = 6
    page().rotate(90, expand=True).save("turned.jpg", exif=exif)
    Image.merge("LA", [Image.new("L", (300, 400)), page().point(lambda value: 255 - value)]).save("clear.png")
    Image.fromarray(np.asarray(page()).astype(np.uint16) * 250 + 1000).save("deep.png")
    page("CMYK").save("press.jpg")
    page("1").save("fax.tif", compression="group4")
    page("RGB").save("misnamed.jpg", format="PDF")
    page("RGB").save("phone.jpg", format="MPO", save_all=True, append_images=[page("RGB")])
    for path in Path().iterdir():
        (picture,) = loaded(path)
        small = np.asarray(Image.fromarray(picture).resize((3, 4), Image.BOX))
        assert picture.shape[0] > picture.shape[1], path
        assert np.argwhere(small < 200).tolist() == [[0, 0]], path


def test_colour_is_kept():
    Image.new("RGB", (300, 400), (200, 30, 30)).save("red.pdf")
    assert np.allclose(loaded("red.pdf")[0][50, 50], (200, 30, 30), atol=8)


def test_a_folder_gives_every_page_in_the_order_of_scanning():
    Path("pile/late").mkdir(parents=True)
    page().save("pile/scan10.tif", save_all=True, append_images=[page()])
    page().save("pile/scan9.pdf", save_all=True, append_images=[page(), page()])
    for name in ("late/a.png", "blank.png", "._a.png", "late/copy.png"):
        page().save(f"pile/{name}")
    Path("pile/z.docx").write_text("notes")
    sources = list_pages([Path("pile")], leave_out=[Path("pile/blank.png")])
    assert [f"{Path(source.file).stem}:{source.page}" for source in sources] == [
        "a:1", "copy:1", "scan9:1", "scan9:2", "scan9:3", "scan10:1", "scan10:2", "z:1",
    ]  # fmt: skip
    assert len({source.key for source in sources}) == len(sources)
    assert [bool(source.fault) for source in sources] == [False] * 7 + [True]


def test_a_bad_file_says_what_is_wrong():
    page().save("whole.jpg")
    Path("half.jpg").write_bytes(Path("whole.jpg").read_bytes()[:900])
    Path("half.pdf").write_bytes(b"%PDF-1.4\n1 0 obj")
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'0' * 64}> /U <{'0' * 64}> >> /Root".encode()
    page().save("open.pdf")
    Path("locked.pdf").write_bytes(Path("open.pdf").read_bytes().replace(b"/Root", lock))
    Image.new("L", (20, 20)).save("icon.png")
    assert "damaged" in fault("half.jpg")
    assert "damaged" in fault("half.pdf")
    assert "password" in fault("locked.pdf")
    assert "too small" in fault("icon.png")


@pytest.mark.parametrize("side", [9_500, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    page().save("small.png")
    data = Path("small.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    Path("huge.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    page().save("small.pdf")
    data = Path("small.pdf").read_bytes().replace(b"/Width 300", b"/Width %d" % side)
    Path("huge.pdf").write_bytes(data.replace(b"/Height 400", b"/Height %d" % side))
    assert "million pixels" in fault("huge.png")
    assert "million pixels" in fault("huge.pdf")


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGES", 2)
    page().save("long.pdf", save_all=True, append_images=[page(), page()])
    assert "over 2 pages" in fault("long.pdf")
