import json
import re
from pathlib import Path

import pytest
from app.classroom import Marker, sheet, texts, truth
from fastapi.testclient import TestClient

import konkyo._app.web
from konkyo import Answer, Grader, InputError
from konkyo._app.web.app import create_app
from konkyo._app.web.grading import Service
from konkyo._app.web.server import listen, token_for
from konkyo._cli.main import main

TOKEN = "sixteen-characters"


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


def test_any_other_address_gets_a_token(monkeypatch):
    monkeypatch.delenv("KONKYO_TOKEN", raising=False)
    assert token_for("127.0.0.1") is None
    assert len({token_for("0.0.0.0"), token_for("0.0.0.0"), None}) == 3
    monkeypatch.setenv("KONKYO_TOKEN", TOKEN)
    assert token_for("127.0.0.1") == TOKEN
    monkeypatch.setenv("KONKYO_TOKEN", "short")
    with pytest.raises(InputError, match="16 or more"):
        token_for("0.0.0.0")


def test_with_a_token_every_route_but_health_needs_it(library):
    client = TestClient(create_app(library, token=TOKEN), base_url="http://127.0.0.2")
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            for headers in ({}, {"authorization": f"Bearer {TOKEN}x"}):
                status = client.request(method, re.sub("{.*?}", "1", path), headers=headers).status_code
                assert status == (200 if path == "/v1/health" else 401), path
    assert client.get("/v1/exams", headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200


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
    for path in Path(konkyo._app.web.__file__).with_name("static").rglob("*.*"):
        assert path.suffix == ".svg" or not re.search("https?://|innerHTML", path.read_text(encoding="utf-8")), path


def test_grade_gives_what_the_command_line_gives(library, tmp_path):
    Grader.fit([Answer(text=text, scores=truth(text)) for text in texts(60)], model="quick").save(tmp_path / "model")
    records = [{"text": text} for text in [*texts()[60:70], "", "𠮟😀 <script>"]]
    records += [{"id": "007", "text": "kept", "scores": {"A": 1, "B": 2}}]
    (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, records)))
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["grade", str(tmp_path / "model"), str(tmp_path / "new.jsonl"), "-o", str(tmp_path / "out.jsonl")])
    grader = Grader.load(tmp_path / "model")
    client = TestClient(create_app(library, Service(grader, grader.budget)), base_url="http://127.0.0.1")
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
    client = TestClient(create_app(library, Service(grader, grader.budget)), base_url="http://127.0.0.1")
    reference = client.get("/openapi.json").json()
    route = reference["paths"]["/v1/grade"]["post"]
    assert "Authorization: Bearer" in reference["info"]["description"] and "1,000 answers" in route["description"]
    assert client.post("/v1/grade", json=route["requestBody"]["content"]["application/json"]["example"]).is_success
    for fields, status in (({"points": 5}, 422), ({"scores": {"A": 1}}, 200), ({"extra": {"points": 5}}, 200)):
        assert client.post("/v1/grade", json={"answers": [{"text": "wet", **fields}]}).status_code == status


def test_grade_without_a_model_says_how_to_load_one(client):
    assert client.get("/v1/health").json()["grader"] is False
    assert "--grader MODEL" in client.post("/v1/grade", json={"answers": []}).json()["error"]["message"]
