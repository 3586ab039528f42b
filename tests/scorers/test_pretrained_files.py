"""Fetching, carrying and checking pretrained models, against a small hub on this machine."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from english import english_answers
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

from konkyo import Grader, InputError
from konkyo._cli.main import main
from konkyo._scans.recogniser_files import RECOGNISER
from konkyo.scorers import _hub
from konkyo.scorers._encoder import load_encoder
from konkyo.scorers._hub import ENCODER, cache_of
from konkyo.scorers._reader.entailment import READER, Entailment, learned_with
from konkyo.scorers._registry import every_download

WEIGHTS = "model.safetensors"
NEW = english_answers(3)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        files, name = self.server.files, self.path.partition("?")[0].rpartition("/")[2]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((self.path, start))
        if self.server.is_down:
            return self.send_error(403)
        if "/tree/" in self.path:
            body = json.dumps([self.entry(name, content) for name, content in files.items()]).encode()
        else:
            body = b'{"id": "any/model", "sha": "%s"}' % (b"a" * 40) if "/api/" in self.path else files[name][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(self.server.tamper(body) if name == WEIGHTS else body)
        return None

    def entry(self, name, content):
        large = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 1}
        return {"type": "file", "path": name, "size": len(content), "oid": "0", "lfs": large}

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(encoder_folder, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in encoder_folder.iterdir()} | {"tf_model.h5": b"unread"}
    server.asked, server.is_down, server.tamper = [], False, lambda body: body
    address = f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "DOWNLOAD_CHUNK_SIZE": 1000,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr("huggingface_hub.file_download.time.sleep", lambda seconds: None)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    load_encoder.cache_clear()
    yield server
    load_encoder.cache_clear()
    server.shutdown()
    server.server_close()


def default():
    return _hub.local_folder(ENCODER, ENCODER.repository)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def konkyo(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


@pytest.mark.parametrize("name", [ENCODER.repository, "any/model"])
def test_a_model_is_fetched_once_as_plain_files_and_the_default_is_pinned(server, encoder_folder, capsys, name):
    folder = _hub.local_folder(ENCODER, name)
    assert contents(folder) == contents(encoder_folder)
    assert not any(path.is_symlink() for path in folder.iterdir())
    assert all((ENCODER.revision in path) == (name == ENCODER.repository) for path, _ in server.asked if name in path)
    assert capsys.readouterr().err.count(f"Downloading {name}") > 5
    server.asked.clear()
    assert (_hub.local_folder(ENCODER, name), server.asked) == (folder, [])


def test_an_interrupted_download_goes_on_from_where_it_stopped(server, encoder_folder):
    def cut_off(body):
        server.is_down = True
        return body[:20_000]

    server.tamper = cut_off
    for _ in range(2):
        with pytest.raises(InputError, match="konkyo download"):
            default()
    server.is_down, server.tamper = False, lambda body: body
    server.asked.clear()
    assert contents(default()) == contents(encoder_folder)
    assert [start for path, start in server.asked if path.endswith(WEIGHTS)] == [20_000]


def test_damaged_weights_are_not_kept(server, encoder_folder):
    server.tamper = lambda body: body[:-4] + b"oops"
    with pytest.raises(InputError, match="arrived damaged"):
        default()
    server.tamper = lambda body: body
    assert contents(default()) == contents(encoder_folder)


@pytest.mark.parametrize("lost", [WEIGHTS, "tokenizer.json", "tokenizer_config.json", "half the weights"])
def test_a_partial_cache_is_completed(server, encoder_folder, lost):
    if lost in server.files:
        (default() / lost).unlink()
    else:
        (default() / WEIGHTS).write_bytes(server.files[WEIGHTS][:20_000])
    assert contents(default()) == contents(encoder_folder)


def test_a_carried_folder_serves_a_machine_with_no_network(server, encoder_folder, tmp_path, capsys):
    assert konkyo("download", tmp_path / "stick") == 0
    copied_cache = shutil.copytree(cache_of(ENCODER.repository), tmp_path / "copied", symlinks=True)
    shutil.rmtree(tmp_path / "cache")
    server.is_down = True
    assert konkyo("download") == 2
    for given in (tmp_path / "stick", copied_cache):
        assert contents(_hub.local_folder(ENCODER, str(given))) == contents(encoder_folder)
    server.asked.clear()
    assert konkyo("download", "--from", tmp_path / "stick") == 0
    for download in every_download():
        assert contents(_hub.local_folder(download, download.repository)) == contents(encoder_folder)
    shutil.rmtree(tmp_path / "stick" / _hub.carried_name(RECOGNISER))  # As an earlier release wrote it.
    assert konkyo("download", "--from", tmp_path / "stick") == 0
    assert server.asked == []
    (tmp_path / "stick" / _hub.carried_name(ENCODER) / WEIGHTS).write_bytes(server.files[WEIGHTS][:-1])
    assert konkyo("download", "--from", tmp_path / "stick") == 2
    assert "cut short" in capsys.readouterr().err


@pytest.mark.parametrize("is_down", [False, True])
def test_a_model_that_learned_with_another_revision_still_opens(server, tmp_path, is_down):
    grader = Grader.fit(english_answers(30))
    grader.save(tmp_path / "model")
    default().rename(default().with_name("b" * 40))
    server.files[WEIGHTS] = rewritten(server.files[WEIGHTS], tmp_path, lambda name, array: (name, array + 1))
    server.is_down = is_down
    load_encoder.cache_clear()
    assert Grader.load(tmp_path / "model").predict(NEW) == grader.predict(NEW)


@pytest.mark.parametrize("download", every_download(), ids=lambda download: download.option)
def test_a_failed_download_never_takes_another_revision(server, tmp_path, download):
    pinned = _hub.local_folder(download, download.repository)
    shutil.copytree(pinned.rename(pinned.with_name("b" * 40)), pinned.with_name("c" * 40))
    server.is_down = True
    with pytest.raises(InputError, match="konkyo download"):
        _hub.local_folder(download, download.repository)
    with pytest.raises(InputError, match="several revisions"):
        _hub.local_folder(download, str(cache_of(download.repository)))


def test_a_stored_reader_is_found_among_the_cached_revisions(server, reader_folder):
    stored = {"reader": READER.repository, "arithmetic": "float32"}
    stored["reader_fingerprint"] = Entailment(str(reader_folder), "cpu", "float32").fingerprint
    shutil.copytree(reader_folder, cache_of(READER.repository) / "snapshots" / ("b" * 40))
    server.is_down = True
    assert learned_with(stored, None, "cpu").fingerprint == stored["reader_fingerprint"]
    with pytest.raises(InputError):
        learned_with(stored | {"reader_fingerprint": "another"}, None, "cpu")


def rewritten(weights, folder, change):
    path = folder / "rewritten"
    path.write_bytes(weights)
    arrays = dict(change(name, array.copy()) for name, array in load_file(path).items())
    save_file(arrays, path, {"format": "pt"})
    return path.read_bytes()


def without_tokenizer(folder):
    for path in folder.glob("*token*"):
        path.unlink()


def with_weights_under_other_names(folder):
    renamed = rewritten((folder / WEIGHTS).read_bytes(), folder.parent, lambda name, array: (f"student.{name}", array))
    (folder / WEIGHTS).write_bytes(renamed)


def with_an_empty_vocabulary(folder):
    without_tokenizer(folder)
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n")


def with_a_larger_models_tokenizer(folder):
    with_an_empty_vocabulary(folder)
    with (folder / "vocab.txt").open("a") as file:
        file.writelines(f"word{number}\n" for number in range(5000))


def with_a_dangling_link(folder):
    (folder / WEIGHTS).unlink()
    (folder / WEIGHTS).symlink_to("../../blobs/0")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (without_tokenizer, "no tokenizer"),
        (with_weights_under_other_names, "weights file lacks"),
        (with_an_empty_vocabulary, "knows no words"),
        (with_a_larger_models_tokenizer, "another model's"),
        (with_a_dangling_link, "link to a file that was not copied"),
    ],
)
def test_a_folder_that_would_read_nonsense_is_refused(encoder_folder, tmp_path, spoil, words):
    spoil(shutil.copytree(encoder_folder, tmp_path / "encoder"))
    with pytest.raises(InputError, match=words):
        Grader.fit(english_answers(20), encoder=tmp_path / "encoder")


def test_the_same_weights_with_another_tokenizer_do_not_open_a_model(encoder_folder, tmp_path):
    Grader.fit(english_answers(20), encoder=encoder_folder).save(tmp_path / "model")
    path = shutil.copytree(encoder_folder, tmp_path / "other") / "tokenizer.json"
    tokenizer = json.loads(path.read_bytes())
    words = tokenizer["model"]["vocab"]
    words["a"], words["e"] = words["e"], words["a"]
    path.write_text(json.dumps(tokenizer))
    with pytest.raises(InputError, match="another tokenizer"):
        Grader.load(tmp_path / "model", encoder=tmp_path / "other")
