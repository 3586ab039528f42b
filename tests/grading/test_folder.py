import json
import shutil

import pytest
from english import english_answers

from konkyo import Answer, Budget, Grader, InputError

NEW = [Answer(text=answer.text, id=answer.id) for answer in english_answers(20, seed=3)]


@pytest.fixture(scope="module")
def grader():
    return Grader.fit(english_answers(80), model="quick", budget=Budget(max_error=0.08))


@pytest.fixture
def folder(grader, tmp_path):
    grader.save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "konkyo.json").read_text())
    change(manifest)
    (folder / "konkyo.json").write_text(json.dumps(manifest))


def test_a_saved_model_is_json_and_safetensors_and_gives_the_same_results(grader, folder):
    assert sorted(path.name for path in folder.iterdir()) == ["konkyo.json", "question-1.safetensors"]
    loaded = Grader.load(folder)
    assert loaded.budget == Budget(max_error=0.08)
    assert loaded.grade(NEW) == grader.grade(NEW)


def test_the_same_seed_gives_the_same_bytes(folder, tmp_path):
    Grader.fit(english_answers(80), model="quick", budget=Budget(max_error=0.08)).save(tmp_path / "again")
    for path in folder.iterdir():
        assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes()


def test_saving_replaces_a_model_but_never_other_files(grader, folder):
    grader.save(folder)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        grader.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "not a model folder"),
        (lambda f: (f / "question-1.safetensors").unlink(), "question-1.safetensors is damaged"),
        (lambda f: (f / "question-1.safetensors").write_bytes(b"cut"), "question-1.safetensors is damaged"),
        (lambda f: (f / "konkyo.json").write_text("{"), "konkyo.json is damaged"),
        (lambda f: (f / "konkyo.json").write_text("[" * 100_000), "konkyo.json is damaged"),
        (lambda f: edit_manifest(f, lambda m: m.update(version=4)), "newer than this Konkyo"),
        (lambda f: edit_manifest(f, lambda m: m.update(questions=[1])), "konkyo.json is damaged"),
        (lambda f: edit_manifest(f, lambda m: m["questions"][0]["config"]["scales"].reverse()), "does not match"),
    ],
)
def test_damage_is_refused(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message):
        Grader.load(folder)
