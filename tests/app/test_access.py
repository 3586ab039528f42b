import json
import os
import re
import shutil
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import urlsplit

import pytest
from app.classroom import Marker, client_at, client_of, server, sheet, texts, truth
from fastapi.testclient import TestClient
from playwright.sync_api import expect

import konkyo._app.routes
from konkyo import Answer, Grader, InputError
from konkyo._app.access import Access
from konkyo._app.server import create_app, listen, shown_in_browser
from konkyo._cli.main import main
from konkyo._exam.instant_grading import Service
from konkyo._exam.library import Library

TOKEN = "sixteen-characters"
posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions.")


def open_to_others(top):
    return [path for path in (top, *top.rglob("*")) if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"host": "school.example"}, "bad_host"),
        ({"host": "127.0.0.1.school.example"}, "bad_host"),
        ({"origin": "http://school.example"}, "bad_origin"),
        ({"origin": "http://127.0.0.1:81"}, "bad_origin"),
        ({"origin": "null"}, "bad_origin"),
        ({"sec-fetch-site": "cross-site"}, "bad_origin"),
    ],
)
def test_other_sites_are_refused(client, library, headers, code):
    reply = client.post("/v1/exams?file=a.csv", content=sheet(["one"]), headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"], library.ids()) == (403, code, [])


def test_its_own_page_is_let_in(client):
    assert client.get("/v1/exams", headers={"host": "localhost:80", "origin": "http://localhost:80"}).json() == {
        "exams": []
    }


@pytest.mark.parametrize(
    ("host", "given", "by_another_name"),
    [("127.0.0.1", "", 403), ("localhost", "", 403), ("0.0.0.0", "", 200), ("127.0.0.1", TOKEN, 200)],
)
def test_every_route_but_health_needs_the_token(library, monkeypatch, host, given, by_another_name):
    monkeypatch.setenv("KONKYO_TOKEN", given)
    access = Access.for_host(host)
    assert access.token == given or (len(access.token) >= 32 and access.token != Access.for_host(host).token)
    app = create_app(library, access=access)
    stranger = TestClient(app, base_url="http://127.0.0.1")
    for path, methods in stranger.get("/openapi.json").json()["paths"].items():
        for method in methods:
            for headers in ({}, {"authorization": f"Bearer {access.token}x"}):
                status = stranger.request(method, re.sub("{.*?}", "1", path), headers=headers).status_code
                assert status == (200 if path == "/v1/health" else 401), path
    assert client_of(app).get("/v1/exams").status_code == 200
    assert client_of(app).get("/v1/exams", headers={"host": "school.example"}).status_code == by_another_name


def test_a_short_token_is_refused(monkeypatch):
    monkeypatch.setenv("KONKYO_TOKEN", "short")
    with pytest.raises(InputError, match="16 or more"):
        Access.for_host("127.0.0.1")


@posix_only
def test_the_browser_gets_the_token_from_a_private_file_and_its_tabs_outlive_a_restart(browser, tmp_path, monkeypatch):
    opened, tabs = SimpleQueue(), browser.new_context(locale="en")
    monkeypatch.setattr("webbrowser.open", opened.put)

    def start_page(link):
        with shown_in_browser(link, tmp_path / "exams"):
            argument = opened.get()
            assert link.split("?token=")[1] not in argument
            assert open_to_others(tmp_path / "exams") == []
            (page := tabs.new_page()).goto(argument)
            expect(page.get_by_role("link", name="class")).to_be_visible()
        assert "token" not in page.url and not list(tmp_path.glob("exams/*.html"))
        return page

    with server(tmp_path) as (_, link), client_at(link) as client:
        exam, address = Marker.starting(client, sheet(texts(4))), link.split("#")[0]
        for method, path in (("GET", f"{exam.path}/exports/marks.csv"), ("DELETE", exam.path)):
            assert client.request(method, path, headers={"authorization": ""}).status_code == 401
        start_page(link).close()
        (second := tabs.new_page()).goto(address)
        expect(second.get_by_role("link", name="class")).to_be_visible()
    with server(tmp_path, "--port", str(urlsplit(link).port)) as (_, link):
        second.reload()
        expect(second.get_by_text("Open the link that Konkyo printed")).to_be_visible()
        start_page(link)
        second.reload()
        expect(second.get_by_role("link", name="class")).to_be_visible()
    tabs.close()


@posix_only
def test_exams_are_their_owners_alone_even_when_restored_from_a_backup(marker, library, tmp_path):
    assert open_to_others(library.folder) == []
    library.close()
    restored = shutil.copytree(library.folder / marker.id, tmp_path / "restored" / marker.id)
    for path in (restored, *restored.rglob("*")):
        path.chmod(0o755)
    (unrelated := tmp_path / "restored" / "notes.txt").touch()
    unrelated.chmod(0o644)
    assert Library(restored.parent).ids() == [marker.id]
    assert (open_to_others(restored), open_to_others(unrelated)) == ([], [unrelated])


def test_a_busy_port_is_explained():
    with listen("127.0.0.1", 0) as taken, pytest.raises(InputError, match="give another --port"):
        listen("127.0.0.1", taken.getsockname()[1])


def test_oversized_requests_are_refused_whether_or_not_they_say_their_size(client):
    assert client.post("/v1/exams?file=a.csv", headers={"content-length": str(2**30)}).status_code == 413
    assert client.post("/v1/grade", content=(b" " * 2**20 for _ in range(9))).status_code == 413
    assert client.post("/v1/grade", json={"answers": [{"text": "a"}] * 1001}).status_code == 413


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "marks", b"{"),
        ("POST", "marks", b"\xff\xfe\xfd"),
        pytest.param("POST", "marks", b"[" * 100_000, id="nested"),
        ("POST", "marks", b'{"answer": 1, "version": 0, "marker": "\\ud800", "scores": {"A": 1, "B": 0}}'),
        ("POST", "marks", b'{"answer": 1, "version": 0, "marker": "a", "scores": {"A": NaN, "B": 0}}'),
        ("POST", "marks", b'{"answer": 100000000000000000000, "version": 0, "marker": "a", "scores": {}}'),
        ("PATCH", "", b'{"budget": {"max_error": 5}}'),
        ("PATCH", "", b'{"reading": {"encoding": "\\ud800"}}'),
        ("PATCH", "", b'{"model": "other"}'),
        ("PUT", "rubric", b""),
        ("GET", "answers/100000000000000000000", b""),
        ("GET", "questions/2/next", b""),
        ("GET", "questions/1/next?skip=x", b""),
        ("GET", "exports/exam.sqlite", b""),
    ],
)
def test_malformed_requests_get_a_4xx_with_a_message(client, method, path, body):
    marker = Marker.starting(client, sheet(texts(2)))
    reply = marker.call(method, path, content=body, headers={"content-type": "application/json"})
    assert reply.status_code in (400, 404, 422)
    assert reply.json()["error"]["message"]


def test_pages_carry_a_strict_policy_and_name_no_other_site(client):
    for path in ("/", "/docs", "/static/js/main.js", "/v1/exams", "/missing"):
        policy = client.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    for path in Path(konkyo._app.routes.__file__).with_name("static").rglob("*.*"):
        assert path.suffix == ".svg" or not re.search("https?://|innerHTML", path.read_text(encoding="utf-8")), path


def test_grade_gives_what_the_command_line_gives(library, tmp_path):
    Grader.fit([Answer(text=text, scores=truth(text)) for text in texts(60)], model="quick").save(tmp_path / "model")
    records = [{"text": text} for text in [*texts()[60:70], "", "𠮟😀 <script>"]]
    records += [{"id": "007", "text": "kept", "scores": {"A": 1, "B": 2}}]
    (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, records)))
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["grade", str(tmp_path / "model"), str(tmp_path / "new.jsonl"), "-o", str(tmp_path / "out.jsonl")])
    grader = Grader.load(tmp_path / "model")
    client = client_of(create_app(library, Service(grader, grader.budget)))
    results = client.post("/v1/grade", json={"answers": records}).json()["results"]
    assert results == [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert {"auto", "review", "marked"} == {result["decision"] for result in results}
    assert client.post("/v1/grade", json={"answers": []}).json() == {"results": []}
    assert not library.folder.exists()
    for body, message in (
        ([], "must be JSON"),
        ({"answers": [{"text": "a"}, {}]}, 'answers[1]: the record has no "text"'),
        ({"answers": [{"text": "a", "question": "q9"}]}, "has not learned the question 'q9'"),
    ):
        reply = client.post("/v1/grade", json=body)
        assert (reply.status_code, message in reply.json()["error"]["message"]) == (422, True)


def test_the_references_example_works_and_a_mark_on_no_criterion_is_refused(library):
    grader = Grader.fit([Answer(question="問3", text=text, scores=truth(text)) for text in texts(20)], model="quick")
    client = client_of(create_app(library, Service(grader, grader.budget)))
    reference = client.get("/openapi.json").json()
    route = reference["paths"]["/v1/grade"]["post"]
    assert "Authorization: Bearer" in reference["info"]["description"] and "1,000 answers" in route["description"]
    assert client.post("/v1/grade", json=route["requestBody"]["content"]["application/json"]["example"]).is_success
    for fields, status in (({"points": 5}, 422), ({"scores": {"A": 1}}, 200), ({"extra": {"points": 5}}, 200)):
        assert client.post("/v1/grade", json={"answers": [{"text": "wet", **fields}]}).status_code == status


def test_grade_without_a_model_says_how_to_load_one(client):
    assert client.get("/v1/health").json()["grader"] is False
    assert "--grader MODEL" in client.post("/v1/grade", json={"answers": []}).json()["error"]["message"]
