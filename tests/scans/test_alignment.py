import cv2
import numpy as np
import pytest

from konkyo._demo.synthetic_pile import SyntheticTest, scanned
from konkyo._scans.alignment import Aligner, UnplacedError
from konkyo._scans.blank import Blank, compute_blank, save_pages, without_writing
from konkyo._scans.pages import list_pages
from konkyo._scans.pictures import grown

TEST = SyntheticTest(page_count=3, title="Science test A")


@pytest.fixture(scope="module")
def aligner():
    cv2.setNumThreads(1)
    return Aligner([TEST.blank(page) for page in (1, 2, 3)])


def photographed(sheet):
    """Curled, at an angle, on a desk, and darker to one side."""
    y, x = np.mgrid[: sheet.shape[0], : sheet.shape[1]].astype(np.float32)
    curled = cv2.remap(sheet, x, y + 10 * np.sin(x / 400) * y / 1754, cv2.INTER_LINEAR, borderValue=255)
    corners = np.float32([[0, 0], [1240, 0], [1240, 1754], [0, 1754]])
    seen = np.float32([[330, 200], [1420, 290], [1500, 1850], [120, 1800]])
    photo = cv2.warpPerspective(curled, cv2.getPerspectiveTransform(corners, seen), (1600, 2000), borderValue=70)
    return (photo * np.linspace(0.9, 0.55, 1600)).astype(np.uint8)


def stray_share(picture, truth):
    """The share of a picture's ink that lies over two pixels from any ink of the truth."""
    ink = (picture < 150)[40:1700, 40:1200]
    return (ink & (grown(truth < 220, 2) == 0)[40:1700, 40:1200]).sum() / ink.sum()


@pytest.mark.parametrize(
    ("page", "damage"),
    [
        (1, lambda sheet: scanned(sheet, 1, turn=182)),
        (2, lambda sheet: cv2.resize(scanned(sheet, 2, turn=90), (1500, 1150))),
        (3, photographed),
    ],
)
def test_pages_that_differ_only_in_their_numbers_are_told_apart_and_aligned(aligner, page, damage):
    sheet = TEST.filled(1, page)
    placement = aligner.place(damage(sheet))
    assert (placement.page, placement.changes) == (page, ())
    assert stray_share(placement.grey, sheet) < 0.005
    assert np.median(placement.grey) > 245


def test_one_other_letter_in_the_title_is_noticed(aligner):
    assert aligner.place(scanned(SyntheticTest(page_count=3, title="Science test B").filled(1), 1)).changes


def test_another_layout_is_refused_until_a_person_vouches_for_it():
    sheet, aligner = TEST.filled(1), Aligner([TEST.blank()])
    sheet[1160:1500] = np.roll(sheet[1160:1500], 37, axis=0)
    with pytest.raises(UnplacedError, match="edition"):
        aligner.place(sheet)
    assert aligner.place(sheet, page=1).page == 1


def test_a_back_is_empty_in_spite_of_holes_and_what_shows_through(aligner):
    back = 255 - cv2.GaussianBlur(255 - TEST.filled(1)[:, ::-1], (0, 0), 2) // 4
    cv2.circle(back, (90, 600), 18, 0, -1)
    with pytest.raises(UnplacedError, match="empty"):
        aligner.place(back)


def test_a_model_answer_and_filled_sheets_both_give_the_blank(tmp_path):
    test = SyntheticTest()
    save_pages(tmp_path / "pile.pdf", [test.filled(1), *(scanned(test.filled(n), n) for n in (2, 3))])
    sources = list_pages([tmp_path / "pile.pdf"])
    for blank in (without_writing(Blank([test.filled(1)]), test.boxes, sources), compute_blank(sources, 1)):
        assert blank.had_writing
        assert stray_share(blank.pages[0], test.blank()) < 0.003
        assert stray_share(test.blank(), blank.pages[0]) < 0.003
