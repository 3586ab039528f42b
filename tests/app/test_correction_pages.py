"""Correcting a rubric, and marks after an appeal, in Chromium. The answers are synthetic and model-labelled."""

import json

import pytest
from app.classroom import Class, Marker, sheet, texts, totals, wait_for
from app.test_corrections import CHOICES, confirmed, keyed, marks, rubric
from app.test_ledger_pages import choose, go
from app.test_marking_keys import press, show
from playwright.sync_api import expect


@pytest.fixture
def locale():
    return "ja"


def save(page):
    page.locator(".sticky").get_by_role("button", name="保存").click()


def test_a_finalised_class_is_remarked_by_its_corrected_key_and_put_back(page, api):
    group = confirmed(api, CHOICES, keyed("イ"), ア={"A": 1})
    group.appeal("s005", {"A": 1})
    group.signed("finalise")
    go(page, group, "rubric")
    page.locator("[data-field='criteria.0.key.accept']").fill("ウ")
    save(page)
    expect(page.locator("dialog tbody b")).to_have_text([f"s00{n} Pupil00{n}" for n in (5, 0, 1, 2, 3, 4)])
    expect(page.locator("dialog tbody tr").nth(1).locator("td")).to_contain_text(["イ", "A 1", "A 0"])
    choose(page, "キャンセル")
    assert (marks(group), bool(group.progress()["finalised"])) == ("1 1 0 0 1 1 0", True)
    save(page)
    choose(page, "保存")
    expect(page.locator(".remarked")).to_contain_text("点が変わる答案 4 件 · 未採点に戻る答案 1 件")
    assert marks(group) == "0 0 1 1 - 1 0"
    page.get_by_text("履歴から取り消す").click()
    page.get_by_role("button", name="取り消す").first.click()
    expect(page.locator("dialog tbody tr")).to_have_count(5)
    choose(page, "取り消す")
    expect(page.locator(".history .badge")).to_have_count(1)
    assert marks(group) == "1 1 0 0 1 1 0"


@pytest.mark.parametrize("is_file", [False, True])
def test_a_finalised_question_is_reopened_only_by_a_save_that_succeeds(page, api, is_file):
    group = confirmed(api, CHOICES, keyed("イ"))
    group.signed("finalise")
    signature = group.progress()["finalised"]
    go(page, group, "rubric")

    def correct():
        if is_file:
            file = {"name": "key.json", "mimeType": "application/json", "buffer": json.dumps(keyed("ウ")).encode()}
            page.locator(".title input[type=file]").set_input_files(file)
        else:
            page.locator("[data-field='criteria.0.key.accept']").fill("ウ")
            save(page)
        page.wait_for_selector("dialog [name=reason]")

    correct()
    group.appeal("s005", {"A": 1})
    choose(page, "保存")
    expect(page.locator("dialog .notice")).to_have_count(2)
    choose(page, "キャンセル")
    assert group.progress()["finalised"] == signature
    correct()
    page.locator("dialog [name=reason]").fill("正答の誤り")
    choose(page, "保存")
    page.wait_for_selector(".remarked")
    actions = group.ok("GET", "history")["actions"]
    assert [action["reason"] for action in actions if action["kind"] == "reopen"] == ["正答の誤り"]


def test_keeping_says_how_many_will_not_stay_and_the_list_follows_another_tab(page, api):
    group = Class.starting(api, sheet(["0", "1 a", "1 b", "2"]), rubric(A={"scores": [0, 1, 2]}))
    group.group([card for card in group.answers() if card["text"] != "1 b"], lambda text: {"A": int(text[0])})
    go(page, group, "rubric")
    page.get_by_label("配点").fill("0, 2, 4")
    save(page)
    keep = page.locator("dialog label", has_text="点を残す")
    expect(keep).to_contain_text("未採点に戻る答案 1 件")
    group.group(group.answers(decision="review"), lambda text: {"A": 1})
    keep.click()
    expect(page.locator("dialog tbody b")).to_have_text(["s001 Pupil001"])
    choose(page, "保存")
    expect(keep).to_contain_text("未採点に戻る答案 2 件")
    assert marks(group) == "0 1 1 2"
    choose(page, "保存")
    page.wait_for_selector(".remarked")
    assert marks(group) == "0 2 2 4"


def test_saving_over_another_tabs_renaming_keeps_the_marks(page, api):
    group = Class.starting(api, sheet(["it expands", "it condenses"]))
    group.group(group.answers())
    go(page, group, "rubric")
    page.get_by_label("問題文").fill("なぜ")
    group.rename("A", "膨張")
    save(page)
    choose(page, "この内容で置き換える")
    expect(page.locator("#toast")).to_have_text("保存しました。")
    assert marks(group) == "1 2"


def test_a_rubric_file_lists_its_students_too(page, api):
    group = confirmed(api, CHOICES, keyed("イ"))
    page.get_by_text("English").click()
    go(page, group, "rubric")
    page.wait_for_selector(".question-form")
    file = {"name": "new.json", "mimeType": "text/plain", "buffer": json.dumps(keyed("ウ")).encode()}
    page.set_input_files("input[type=file]", file)
    expect(page.locator("dialog .counts")).to_have_text(["4 marks change", "4 come back to you", "No mark changes"])
    choose(page, "Save")
    page.wait_for_selector(".remarked")
    assert marks(group) == "0 0 1 1 0 0 0"


def test_settings_count_the_automatic_marks_given_since_the_page_opened_and_answers_show_an_appeal(page, api):
    marker = Marker.starting(api, sheet(texts(60)))
    go(page, marker, "settings")
    page.locator("[name=max_error]").fill("1")
    marker.group([card for card in marker.answers() if card["purpose"] == "sample"])
    automatic = wait_for(lambda: marker.progress()["automatic"])
    save(page)
    expect(page.locator("dialog")).to_contain_text(f"{automatic} 人の自動採点")
    choose(page, "キャンセル")
    page.locator("[name=max_error]").fill("5")

    student = next(card for card in marker.answers(decision="auto", students=True) if card["total"] < 3)["students"][0]
    marker.appeal(student["id"], {"A": 1, "B": 2})
    go(page, marker, "answers/1")
    page.get_by_role("searchbox").fill(student["id"])
    expect(page.locator(".answers .scores b")).to_have_text(["3"])
    expect(page.locator(".answers .badge")).to_have_text(["個別に訂正"])
    expect(page.locator("a.student.sought small")).to_have_css("color", "rgb(255, 255, 255)")
    assert totals(marker)[student["id"]] == 3


def test_scores_left_unconfirmed_under_a_wrong_key_give_way_to_the_corrected_one(page, api):
    # A second criterion with no key, so that the cards still come to a person.
    both = rubric(A={"key": {"accept": ["イ"]}}, B={"key_phrases": ["エ"]})
    group = Class.starting(api, sheet(["イ", "ウ"]), both, model="quick")
    press(show(page, group), "Enter")
    page.wait_for_selector(".look-page")
    press(page, "z")
    page.wait_for_selector(".grid-page")
    go(page, group, "rubric")
    page.locator("[data-field='criteria.0.key.accept']").fill("ウ")
    save(page)
    expect(page.locator("#toast")).to_have_text("保存しました。")
    show(page, group)
    expect(page.get_by_role("alert")).to_contain_text("採点基準が変わった")
    press(page, "Enter")
    page.wait_for_selector(".look-page")
    assert marks(group) == "0 1"


def test_a_new_rule_lists_the_students_whose_total_it_lowers(page, api):
    group = Class.starting(api, sheet(["冷える。", "冷える"]), rubric(A={"scores": [0, 2]}), model="quick")
    group.group(group.answers(), lambda text: {"A": 2})
    go(page, group, "rubric")
    page.locator("[data-field='rules.add']").select_option(label="文末の句点")
    save(page)
    expect(page.locator("dialog tbody b")).to_have_text(["s001 Pupil001"])
    expect(page.locator("dialog tbody .badge")).to_have_text("ルールにより合計 2 → 1 点")
    assert marks(group) == "2 2"
    choose(page, "保存")
    page.wait_for_selector(".remarked")
    assert marks(group) == "2 1"
