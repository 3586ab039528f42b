import pytest

from konkyo._cli.main import main
from konkyo._demo import demo_rubric, demo_sheet
from konkyo._files.rubrics import read_rubric


def run(output, *options):
    with pytest.raises(SystemExit) as stop:
        main(["rubric", str(demo_sheet()), "-o", str(output), *options])
    return stop.value.code


@pytest.mark.parametrize("name", ["rubric.yaml", "rubric.json"])
def test_drafts_the_demo_sheet(tmp_path, name):
    assert run(tmp_path / name) == 0
    criteria = read_rubric(tmp_path / name).questions["問1"].criteria
    assert {key: criterion.scores for key, criterion in criteria.items()} == {
        "A": (0, 1),
        "B": (0, 1, 2),
        "C": (0, 1, 2),
    }
    assert criteria["A"].key_phrases[0] == "気圧が低い"


def test_keeps_a_filled_in_rubric_unless_forced(tmp_path, capsys):
    path = tmp_path / "rubric.yaml"
    path.write_text("mine")
    assert (run(path), path.read_text()) == (2, "mine")
    assert "--force" in capsys.readouterr().err
    assert run(path, "--force") == 0
    assert "# 問題文" in path.read_text(encoding="utf-8")
    assert run(path, "--force", "--language", "en") == 0
    assert "# The question as" in path.read_text(encoding="utf-8")


def test_refuses_another_format(tmp_path):
    assert (run(tmp_path / "rubric.xlsx"), list(tmp_path.iterdir())) == (2, [])


def test_shows_the_claims_that_it_drafts_from_a_rubric(tmp_path, capsys):
    assert run(tmp_path / "draft.yaml", "--rubric", str(demo_rubric())) == 0
    claim = read_rubric(tmp_path / "draft.yaml").questions["問1"].criteria["A"].claims[0]
    assert claim.text in capsys.readouterr().err
    assert "要確認" in (tmp_path / "draft.yaml").read_text(encoding="utf-8")
