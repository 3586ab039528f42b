"""The user's own language model in the app."""

import json
import shutil

import pytest
from app.classroom import Class, Marker, sheet, texts, totals, wait_for
from playwright.sync_api import expect
from scripted_llm import ScriptedServer, Status

from konkyo import InputError
from konkyo._exam.training import train_question


def careful(text):
    first = {"quotations": ["air expands"], "score": 1} if "expands" in text else {"score": 0}
    second = {"quotations": ["vapour condenses"], "score": 2} if "condenses" in text else {"score": 0}
    return json.dumps({"c1": first, "c2": second})


@pytest.fixture
def llm():
    with ScriptedServer(careful) as server:
        yield server


def choose(marker, llm):
    return marker.call("PUT", "llm", json={"url": llm.url, "name": llm.name})


def test_a_class_in_groups_costs_one_request_an_answer_however_often_it_learns(client, learn, llm):
    group = Class.starting(client, sheet(texts(40)), model="llm")
    assert choose(group, llm).is_success
    for _ in range(3):
        learn(group)
        assert group.confirm(group.screen()["cards"]).is_success
    assert sorted(llm.asked) == sorted(texts(40)) and "Pupil" not in json.dumps(llm.bodies)


def test_an_exam_from_someone_else_sends_nothing_even_to_the_users_own_server(client, library, train, llm, monkeypatch):
    theirs = Marker.starting(client, sheet(texts()), model="llm")
    choose(theirs, llm)
    theirs.mark_while("sample")
    assert train(theirs)
    with library.exam(theirs.id).snapshot() as db:
        db._all("PRAGMA wal_checkpoint")
    shutil.copytree(library.folder / theirs.id, library.folder / ("0" * 16))
    assert not any(llm.url.encode() in path.read_bytes() for path in library.folder.rglob("*") if path.is_file())

    monkeypatch.setenv("KONKYO_LLM_URL", llm.url)
    monkeypatch.setenv("KONKYO_LLM_NAME", llm.name)
    monkeypatch.setenv("KONKYO_CACHE", str(library.folder.parent / "another-users-cache"))
    ours, asked = Marker(client, "0" * 16), len(llm.bodies)
    assert ours.ok("GET", "llm") == {"server": {"url": llm.url, "name": llm.name, "allow": ""}, "chosen": False}
    assert ours.export("report.html")
    with pytest.raises(InputError, match="nothing was sent"):
        train_question(library.exam(ours.id), 1)
    assert len(llm.bodies) == asked


def test_another_models_name_is_learned_and_changes_no_mark_unasked(client, train, llm):
    marker = Marker.starting(client, sheet(texts()), model="llm")
    choose(marker, llm)
    marker.mark_while("sample")
    assert train(marker) and (before := totals(marker))
    assert choose(marker, llm).is_success and not train(marker)
    llm.name, llm.script = f"{llm.name}-larger", lambda text: "nonsense"
    assert choose(marker, llm).is_success and train(marker)
    assert llm.bodies[-1]["model"] == llm.name and totals(marker) == before


def test_the_key_goes_only_to_the_address_that_the_app_was_started_with(marker, llm, monkeypatch):
    monkeypatch.setenv("KONKYO_LLM_KEY", "the-secret")
    assert "goes only to the address" in choose(marker, llm).text
    monkeypatch.setenv("KONKYO_LLM_URL", llm.url)
    assert (chosen := choose(marker, llm)).is_success and "the-secret" not in chosen.text


def test_the_settings_ask_for_consent_to_another_machine_and_marking_starts_once_a_server_is_chosen(page, api, llm):
    group = Class.starting(api, sheet(texts(20)), model="llm")
    assert "nothing was sent" in wait_for(lambda: group.progress()["failure"])["message"]
    page.goto(f"{api.base_url}#/exams/{group.id}/settings")
    address, consent = page.get_by_label("The server's address"), page.get_by_label("is another machine")
    page.get_by_label("The model's name there").fill(llm.name)
    address.fill("http://gpu.example:8000/v1")
    save = page.get_by_role("button", name="Save")
    assert (box := consent.bounding_box())["y"] + box["height"] < save.bounding_box()["y"]
    save.click()
    expect(consent).to_be_focused()
    assert not group.ok("GET", "llm")["chosen"]

    address.fill(llm.url)
    expect(consent).to_be_hidden()
    address.press("Enter")
    wait_for(lambda: len(llm.bodies) == 20)
    assert group.progress()["failure"] is None
    page.get_by_label("Learns from wording").check()
    expect(address).to_be_hidden()


@pytest.mark.parametrize("by_settings", [False, True])
def test_a_class_in_groups_takes_up_a_server_that_is_back(page, api, llm, by_settings):
    def away(text):
        raise Status(503)

    llm.script, group = away, Class.starting(api, sheet(texts(20)), model="llm")
    choose(group, llm)
    wait_for(lambda: "503" in str(group.progress()["failure"]))
    llm.script = careful
    llm.bodies.clear()
    page.goto(f"{api.base_url}#/exams/{group.id}/mark")
    page.get_by_role("link", name="Using the quick model").click()
    expect(page.get_by_text("HTTP 503")).to_be_visible()
    if by_settings:
        page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Save" if by_settings else "Learn again").click()
    wait_for(lambda: len(llm.bodies) == 20)
    assert group.progress()["failure"] is None
