"""Where answers go, and a server that fails."""

import json
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import count, pairwise

import pytest
from papers.keywords import KEY, keyword_answers
from scripted_llm import ScriptedServer, Status, by_phrase, completion, marks, tokens_in

from konkyo import Answer, Grader, InputError
from konkyo._cli.main import main
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo.scorers._base import Settings
from konkyo.scorers._cache import caches_in
from konkyo.scorers._llm import Address

MARKED, NEW = keyword_answers(30), [f"cold {KEY} snow", "cold wind and snow"]


@pytest.fixture
def server():
    with ScriptedServer(by_phrase(KEY)) as server:
        yield server


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("konkyo.scorers._llm.client._RETRIES", 0)


def fit(server):
    return Grader.fit(MARKED, model="llm", **server.options)


def failing(error):
    def script(text):
        raise error

    return script


def konkyo(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


@pytest.fixture
def sheet(tmp_path):
    rows = [(a.text, int(a.scores["A"]) if n < 30 else "") for n, a in enumerate(keyword_answers(40))]
    lines = [f"id-{n},Name-{n},{text},{score},School-{n}" for n, (text, score) in enumerate(rows)]
    (tmp_path / "class.csv").write_text("\n".join(["id,name,text,score,school", *lines]))
    return tmp_path / "class.csv"


def test_the_commands_say_what_they_will_ask_and_send_no_other_column(server, sheet, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("KONKYO_LLM_KEY", "the-secret")
    monkeypatch.setenv("OPENAI_API_KEY", "another-services-key")
    model, first, second = tmp_path / "model", tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    extras = ["--save-model", model, "--report", tmp_path / "report.html"]
    assert konkyo("mark", sheet, "-o", first, "--model", "llm", *server.flags, *extras) == 0
    said = capsys.readouterr().err
    assert "up to 40 requests" in said and len(server.bodies) == 40
    assert not any(word in json.dumps(server.bodies) for word in ("id-", "Name-", "School-"))
    assert {headers["authorization"] for headers in server.headers} == {"Bearer the-secret"}
    written = said.encode() + b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"the-secret" not in written and server.url.encode() not in written
    # An appeal needs no server: the replies were kept.
    assert konkyo("grade", model, sheet, "-o", second) == 0
    assert second.read_text() == first.read_text() and len(server.bodies) == 40


def test_a_model_folder_sends_nothing_until_the_user_names_the_server_and_the_model(server, tmp_path, monkeypatch):
    fit(server).save(tmp_path / "model")
    asked = len(server.bodies)
    with pytest.raises(InputError, match=r"nothing was sent\. Give --llm-url"):
        Grader.load(tmp_path / "model").grade(NEW)
    monkeypatch.setenv("KONKYO_LLM_URL", server.url)
    with pytest.raises(InputError, match="Give --llm-name"):
        Grader.load(tmp_path / "model")
    with pytest.raises(InputError, match="says nothing of 'other'"):
        Grader.load(tmp_path / "model", llm_name="other")
    assert len(server.bodies) == asked
    monkeypatch.setenv("KONKYO_LLM_NAME", server.name)
    assert [result.total for result in Grader.load(tmp_path / "model").grade(NEW)] == [1, 0]


def test_an_appeal_with_no_server_announces_no_requests(server, sheet, tmp_path, capsys):
    assert konkyo("train", sheet, "-o", tmp_path / "model", "--model", "llm", *server.flags) == 0
    assert konkyo("grade", tmp_path / "model", sheet, "-o", tmp_path / "first.csv", *server.flags) == 0
    assert "will get up to" in "".join(capsys.readouterr())
    assert konkyo("grade", tmp_path / "model", sheet, "-o", tmp_path / "appeal.csv") == 0
    assert "nothing is sent" in (said := "".join(capsys.readouterr())) and "will get" not in said


def test_there_is_no_default_address_and_no_ray(server, sheet, tmp_path, capsys):
    assert konkyo("train", sheet, "-o", tmp_path / "model", "--model", "llm") == 2
    assert konkyo("train", sheet, "-o", tmp_path / "model", "--model", "llm", *server.flags, "--ray", "local") == 2
    assert konkyo("train", sheet, "-o", tmp_path / "model", "--model", "quick", *server.flags) == 2
    said = capsys.readouterr().err
    assert all(mend in said for mend in ("Give --llm-url", "Leave out --ray", "no use for --llm-url"))
    assert server.bodies == []


@pytest.mark.parametrize(
    "host", ["gpu.example", "192.0.2.7", "localhost.example", "127.0.0.1.example", "[2001:db8::1]"]
)
def test_another_machine_needs_consent_by_its_name(host):
    url = f"http://{host}:8080/v1"
    for allowed in (None, "other.example", "yes"):
        with pytest.raises(InputError, match="nothing was sent"):
            Address.of(Settings(llm_url=url, llm_name="m", llm_allow=allowed))
    assert Address.of(Settings(llm_url=url, llm_name="m", llm_allow=host)).url == url


@pytest.mark.parametrize(
    "url",
    ["127.0.0.1:8080", "file:///v1", "http://me:secret@localhost/v1", "http://localhost/?k=secret", "http://[::1"],
)
def test_an_odd_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="must look like") as refusal:
        Address.of(Settings(llm_url=url, llm_name="m"))
    assert "secret" not in refusal.value.message


def test_neither_a_proxy_nor_a_redirection_takes_answers_elsewhere(server, monkeypatch):
    with ScriptedServer(by_phrase(KEY)) as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        server.script = failing(Status(307, location=f"{elsewhere.url}/chat/completions"))
        with pytest.raises(InputError, match="Check the name, and the address"):
            fit(server)
    assert server.bodies and elsewhere.bodies == []


def test_429_500_and_a_cut_connection_are_tried_again(server):
    faults = {MARKED[0].text: [Status(429), Status(500), Status(503)], MARKED[1].text: [EOFError()]}

    def script(text):
        if faults.get(text):
            raise faults[text].pop()
        return by_phrase(KEY)(text)

    server.script = script
    assert [result.total for result in fit(server).predict(NEW)] == [1, 0]
    assert [Counter(server.asked)[answer.text] for answer in MARKED[:3]] == [4, 2, 1]


@pytest.mark.parametrize("fault", [Status(500, "out of memory"), Status(429), EOFError()], ids=repr)
def test_a_stopped_run_resumes_without_asking_twice(server, sheet, tmp_path, capsys, impatient, fault):
    answered, lock = [], threading.Lock()

    def script(text):
        with lock:
            if len(answered) >= most:
                raise fault
            answered.append(text)
        return by_phrase(KEY)(text)

    server.script, output = script, tmp_path / "out.csv"
    for most in (10, 35, 40):
        assert konkyo("mark", sheet, "-o", output, "--model", "llm", *server.flags) == (0 if most == 40 else 2)
        assert output.exists() == (most == 40)
    assert len(answered) == len(set(answered)) == 40 and len(server.bodies) <= 48
    assert capsys.readouterr().err.count("a new run asks only for the rest") == 2


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (failing(Status(401, "bad key the-secret")), "Put its key in KONKYO_LLM_KEY"),
        (failing(Status(400, "what is the-secret?")), "HTTP 400"),
        (failing(Status(404)), "has no model"),
        (lambda text: b"<html>", "does not reply as a chat server"),
        (lambda text: {"choices": []}, "does not reply as a chat server"),
        (lambda text: time.sleep(3), "did not reply in 1 s"),
        (failing(Status(400, "the request exceeds the available context size")), "too little context for 30 of the 30"),
    ],
)
def test_a_failing_server_gets_a_message_with_the_mend(server, monkeypatch, impatient, script, message):
    monkeypatch.setenv("KONKYO_LLM_KEY", "the-secret")
    monkeypatch.setenv("KONKYO_LLM_SECONDS", "1" if "1 s" in message else "60")
    server.script = script
    with pytest.raises(InputError, match=message) as failure:
        fit(server)
    assert "the-secret" not in failure.value.message + failure.value.message_ja


def test_a_server_that_is_down_is_named(impatient):
    with ScriptedServer(None) as server:
        pass
    with pytest.raises(InputError, match=f"{server.url}, cannot be reached"):
        fit(server)


@pytest.mark.parametrize(
    "script",
    [
        failing(Status(400, "This model's maximum context length is 2048 tokens.")),
        lambda text: completion(marks(0), usage={"prompt_tokens": 512}),
        lambda text: completion('{"c1', finish="length", usage={"prompt_tokens": 2045, "completion_tokens": 3}),
    ],
    ids=["refused", "cut in silence", "ended early"],
)
def test_an_answer_too_long_for_the_server_goes_to_a_person_until_it_has_room(server, script):
    grader, essay = fit(server), f"{KEY} snow " * 400
    server.script = script
    assert "guard.llm_context" in [reason.code for reason in grader.predict([essay])[0].reasons]
    server.script = by_phrase(KEY)
    assert "llm.score" in [reason.code for reason in grader.predict([essay])[0].reasons]


@pytest.mark.parametrize("content", [None, "<think>The rubric has {c1}, so"])
def test_a_reply_that_is_all_thought_is_asked_for_again(server, content):
    grader = fit(server)
    server.script = lambda text: completion(content, finish="length")
    assert "guard.llm_thinking" in [reason.code for reason in grader.predict(NEW)[0].reasons]
    server.script = by_phrase(KEY)
    assert "llm.score" in [reason.code for reason in grader.predict(NEW)[0].reasons]


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (failing(Status(400, "Context size has been exceeded.")), "too little context"),
        (lambda text: completion("", finish="length"), "Turn its thinking off"),
    ],
)
def test_a_fault_of_most_replies_stops_the_run_with_marks_or_without(server, script, message, marked):
    server.script = script
    rubric = Rubric({MARKED[0].question: QuestionRubric(criteria={"A": Criterion(description="Cold.", scores=(0, 1))})})
    answers = MARKED if marked else [replace(answer, scores={}, evidence={}) for answer in MARKED]
    with pytest.raises(InputError, match=message):
        Grader.fit(answers, model="llm", rubric=rubric, **server.options).predict(answers)


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("logprobs", "logprobs is not supported"),
        ("reasoning_effort", "invalid reasoning value: 'none'"),
        ("reasoning_effort", 'invalid think value: "none"'),
    ],
)
def test_a_server_that_refuses_a_wish_is_asked_without(server, field, refusal):
    def script(text):
        if field in server.bodies[-1]:
            raise Status(400, refusal)
        return by_phrase(KEY)(text)

    server.script = script
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KONKYO_LLM_AT_ONCE", "1")
        fit(server)
    # An effort of "low" is tried after "none".
    assert len(server.bodies) == 31 + (field == "reasoning_effort") and all(
        "response_format" in body for body in server.bodies
    )


def test_requests_run_side_by_side_up_to_the_limit(server, monkeypatch):
    monkeypatch.setenv("KONKYO_LLM_AT_ONCE", "3")
    together, running, most = threading.Barrier(3, timeout=60), [], []

    def script(text):
        running.append(text)
        most.append(len(running))
        together.wait()
        running.remove(text)
        return marks(0)

    server.script = script
    fit(server)
    assert max(most) == 3


def test_marking_reports_progress_between_the_servers_replies(server):
    grader, shares = fit(server), []
    grader.grade(
        [Answer(text=f"{KEY} {number}") for number in range(100)], progress=lambda _, done: shares.append(done)
    )
    assert max(later - earlier for earlier, later in pairwise([0, *shares])) < 0.25


def codes(grader, text):
    return {reason.code for reason in grader.predict([text])[0].reasons}


def test_another_model_under_the_same_name_is_asked_afresh_and_marks_nothing_until_it_is_calibrated(server, tmp_path):
    (grader := Grader.fit(keyword_answers(80), model="llm", **server.options)).save(tmp_path / "model")
    before = grader.predict(NEW)
    assert [result.decision for result in before] == ["auto", "auto"]
    server.weights, server.script = lambda: "second", lambda text: marks(0)
    after = Grader.load(tmp_path / "model", **server.options).predict(NEW)
    assert [result.decision for result in after] == ["review", "review"]
    assert {"guard.llm_changed", f"{server.name} gave 0 on A."} <= {
        part for reason in after[0].reasons for part in (reason.code, reason.message)
    }
    assert Grader.load(tmp_path / "model").predict(NEW) == before
    server.bodies.clear()
    assert "guard.llm_changed" not in codes(Grader.fit(keyword_answers(80), model="llm", **server.options), NEW[0])
    assert set(server.asked) >= {answer.text for answer in keyword_answers(80)}


@pytest.mark.parametrize("unsteady", [1, 1000])
def test_a_server_whose_words_waver_is_not_taken_for_another_model(server, unsteady):
    grader, calls = fit(server), count()
    server.weights = lambda: f"wavering {call}" if (call := next(calls)) < unsteady else "first"
    assert "guard.llm_changed" not in codes(grader, NEW[0])


def test_an_appeal_is_served_while_the_named_server_is_down(impatient):
    with ScriptedServer(by_phrase(KEY)) as server:
        before = (grader := fit(server)).predict(NEW)
    assert grader.predict(NEW) == before


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize(("thoughts", "code"), [("{}", "llm.score"), ("Perhaps {}, or not", "guard.llm_unreadable")])
def test_json_in_the_place_of_the_thoughts_is_the_reply(server, field, thoughts, code):
    grader, message = fit(server), {"content": "", field: thoughts.format(marks(1, KEY))}
    server.script = lambda text: {"choices": [{"message": message, "finish_reason": "stop"}]}
    assert code in codes(grader, NEW[0])


def test_an_unreadable_reply_is_asked_for_again_and_does_not_block_an_appeal(server, tmp_path):
    (grader := fit(server)).save(tmp_path / "model")
    server.script = lambda text: "nonsense"
    assert "guard.llm_unreadable" in codes(grader, NEW[0]) & codes(Grader.load(tmp_path / "model"), NEW[0])
    server.script = by_phrase(KEY)
    assert "llm.score" in codes(grader, NEW[0])


@pytest.mark.parametrize("status", [200, 400])
def test_an_error_that_is_bare_text_is_read(server, status):
    grader = fit(server)
    server.script = failing(
        Status(status, body={"error": "Trying to keep the first 5000 tokens when context overflows."})
    )
    assert "guard.llm_context" in codes(grader, NEW[0])
    server.script = failing(Status(status, body={"error": "No models loaded."}))
    with pytest.raises(InputError, match="'No models loaded"):
        grader.predict(NEW)


@pytest.mark.parametrize(("spare", "is_cut"), [(-900, True), (-1, True), (5, True), (100, False)])
def test_a_prompt_that_is_cut_by_a_token_or_by_its_reply_goes_to_a_person(server, spare, is_cut):
    grader, essay = fit(server), KEY + "あ" * 4000
    server.script = lambda text: "not kept"
    grader.predict([essay])
    server.script = by_phrase(KEY)
    server.context = sum(tokens_in(message["content"]) for message in server.bodies[-1]["messages"]) + spare
    found = codes(grader, essay)
    assert ("guard.llm_context" in found, "llm.score" in found) == (is_cut, not is_cut)


@pytest.mark.parametrize("refuses", [False, True], ids=["Ollama", "vLLM"])
def test_a_model_that_cannot_stop_thinking_gets_room_to_think_briefly(server, monkeypatch, refuses):
    def gpt_oss(text):
        effort = server.bodies[-1].get("reasoning_effort", "medium")
        if refuses and effort == "none":
            raise Status(400, "Harmony does not support reasoning_effort='none'")
        if server.bodies[-1]["max_tokens"] < (700 if effort == "low" else 9000):
            return {"choices": [{"message": {"content": "", "reasoning": "We need to"}, "finish_reason": "length"}]}
        return by_phrase(KEY)(text)

    monkeypatch.setenv("KONKYO_LLM_AT_ONCE", "1")
    server.script = gpt_oss
    grader = fit(server)
    assert len(server.bodies) == 31 + refuses and "llm.score" in codes(grader, NEW[0])


def with_a_bad_entry(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE entries SET value = x'ff00'")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:16384].ljust(path.stat().st_size, b"\xff")),
        with_a_bad_entry,
    ],
    ids=["header", "pages", "entries"],
)
def test_replies_are_kept_on_the_disk_again_after_damage(server, tmp_path, capsys, damage):
    for run in range(3):
        with caches_in(tmp_path):
            fit(server)
        if run == 0:
            damage(tmp_path / "replies.sqlite")
    assert len(server.bodies) == 60
    is_set_aside = damage is not with_a_bad_entry
    assert ("was damaged" in capsys.readouterr().err) == (tmp_path / "replies.sqlite.damaged").exists() == is_set_aside


def test_nothing_is_asked_where_the_replies_cannot_be_kept(server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KONKYO_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match="Cannot keep the language model's replies"):
        fit(server)
    assert server.bodies == []
