"""The rubric form in Chromium. The answers are synthetic and model-labelled."""

import pytest
from app.classroom import Marker, sheet
from playwright.sync_api import expect

ANSWERS = ["気圧が低いから。", "露点に達するため", "<b>寒い</b>ので"]


@pytest.fixture
def exam(page, api):
    exam = Marker(api, api.post("/v1/exams?file=class.csv", content=sheet(ANSWERS)).json()["id"])
    exam.ok("PATCH", "", json={"model": "quick"})
    page.get_by_text("日本語").click()
    page.evaluate("address => location.hash = address", f"#/exams/{exam.id}/rubric")
    page.wait_for_selector(".question-form")
    return exam


def saved(exam):
    (question,) = exam.ok("GET", "")["rubric"]["questions"].values()
    return question


def go_on(page):
    page.get_by_text("次へ：設定").click()
    page.get_by_role("heading", name="設定").wait_for()


def test_derived_claims_are_shown_and_corrected(page, exam):
    page.get_by_label("得点の条件").fill("空気が膨張すること（1点）と、温度が下がること（1点）を述べている。")
    expect(page.locator(".derived li")).to_have_text(["空気が膨張する。 1 点", "温度が下がる。 1 点"])
    page.get_by_text("この要点を直す").click()
    page.get_by_label("要点 2", exact=True).fill("空気が冷える。")
    page.get_by_label("観点別評価").last.select_option(label="思考・判断・表現")
    go_on(page)
    criterion = saved(exam)["criteria"]["score"]
    assert (criterion["claims"], criterion["aspect"]) == (["空気が膨張する。", "空気が冷える。"], "thinking")


def test_adding_a_claim_keeps_the_derived_ones(page, exam):
    page.get_by_label("解答例").fill("空気が膨張するから。")
    expect(page.locator(".derived li")).to_have_count(1)
    page.get_by_text("要点を追加").click()
    page.keyboard.insert_text("温度が下がる。")
    go_on(page)
    assert saved(exam)["criteria"]["score"]["claims"] == [{"text": "空気が膨張する。", "points": 2}, "温度が下がる。"]


def test_a_key_is_made_from_the_model_answer_and_tried(page, exam):
    page.get_by_label("解答例").fill("2.5g/cm3")
    page.get_by_text("正答にする").click()
    page.get_by_label("答案を試す").fill("50÷20=2.5")
    expect(page.locator(".result")).to_contain_text("先生が確認")
    page.get_by_label("単位がない・違うときの点").fill("1")
    expect(page.locator(".result .pair > *")).to_have_text(["1 点", "自動で確定", "得点 1 / 2"])
    go_on(page)
    assert saved(exam)["criteria"]["score"]["key"] == {"number": 2.5, "unit": "g/cm3", "number_alone": 1}


def test_a_terms_spelling_is_chosen_tried_and_kept(page, exam):
    page.get_by_label("解答例").fill("おだ")
    page.get_by_text("正答にする").click()
    page.get_by_label("答案を試す").fill("オダ")
    expect(page.locator(".result")).to_contain_text("先生が確認")
    page.get_by_label("表記").select_option(label="正答のとおりに限る")
    expect(page.locator(".result .pair > *")).to_have_text(["0 点", "自動で確定", "得点 0 / 2"])
    go_on(page)
    assert saved(exam)["criteria"]["score"]["key"] == {"accept": ["おだ"], "spelling": "exact"}
    page.go_back()
    expect(page.get_by_label("表記").locator("option:checked")).to_have_text("正答のとおりに限る")


def test_a_rule_is_asked_about_and_shows_its_answers(page, exam):
    page.get_by_label("ルールを追加").select_option(label="指定語句")
    page.keyboard.insert_text("気圧・露点")
    page.get_by_text("次へ：設定").click()
    expect(page.get_by_label("指定語句")).to_have_attribute("aria-invalid", "true")
    page.get_by_text("どれか 1 つでよい").click()
    page.get_by_text("答案 3 件のうち 1 件が減点されます。").click()
    expect(page.locator(".effect .text")).to_have_text("<b>寒い</b>ので")
    go_on(page)
    assert saved(exam)["rules"] == [{"required_words": [["気圧", "露点"]], "penalty": 1}]


def test_criteria_keep_their_order_on_every_page(page, exam):
    page.get_by_label("名前").fill("内容")
    for name in "21":
        page.get_by_text("観点を追加").click()
        page.get_by_label("名前").last.fill(name)
    go_on(page)
    page.go_back()
    expect(page.get_by_label("名前")).to_have_count(3)
    assert [own.input_value() for own in page.get_by_label("名前").all()] == ["内容", "2", "1"]
    exam.ok("POST", "start")
    page.get_by_role("link", name="答案ファイル").click()
    page.evaluate("address => location.hash = address", f"#/exams/{exam.id}/mark/1")
    page.wait_for_selector(".criterion")
    assert [own.get_attribute("data-criterion") for own in page.locator(".criterion").all()] == ["内容", "2", "1"]


def test_nothing_typed_is_lost_by_going_back_or_reloading(page, exam):
    page.get_by_label("問題文").fill("雲ができる理由")
    page.get_by_label("配点").fill("0〜")
    page.go_back()
    page.get_by_text("あとで直す").click()
    page.wait_for_selector(".drop")
    page.go_forward()
    expect(page.get_by_label("配点")).to_have_value("0〜")
    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    expect(page.get_by_label("問題文")).to_have_value("雲ができる理由")
    page.get_by_label("配点").fill("0〜3")
    page.get_by_role("link", name="答案ファイル").click()
    page.wait_for_selector(".sheet")
    assert saved(exam) == {"prompt": "雲ができる理由", "criteria": {"score": {"scores": [0, 1, 2, 3]}}}


def test_a_rule_that_every_answer_breaks_is_not_saved_unasked(page, exam):
    page.get_by_label("ルールを追加").select_option(label="指定語句")
    page.keyboard.insert_text("気庄")
    page.get_by_text("次へ：設定").click()
    page.get_by_text("戻って直す").click()
    assert "rules" not in saved(exam)
    page.get_by_text("次へ：設定").click()
    page.get_by_text("このまま保存する").click()
    page.get_by_role("heading", name="設定").wait_for()
    page.go_back()
    page.get_by_label("問題文").fill("なぜ")
    go_on(page)
    assert saved(exam)["rules"] == [{"required_words": ["気庄"], "penalty": 1}]


def test_the_lone_criterion_is_shown_in_japanese_and_keeps_its_name(page, exam):
    expect(page.get_by_label("名前")).to_have_value("得点")
    page.get_by_label("名前").fill("得")
    page.get_by_label("名前").fill("得点")
    page.get_by_label("問題文").fill("なぜ")
    go_on(page)
    assert list(saved(exam)["criteria"]) == ["score"]


def test_a_file_that_is_not_loaded_whole_is_explained_without_a_command(page, api):
    exam = api.post("/v1/exams?file=a.csv", content="問1,問2\n寒いから,暑いから\n".encode()).json()["id"]
    page.get_by_text("日本語").click()
    page.evaluate("address => location.hash = address", f"#/exams/{exam}/rubric")
    page.wait_for_selector(".question-form")
    expect(page.locator(".scales").last).to_have_text("配点 0, 1, 2")
    for name, content, said in [
        ("a.docx", "PK\x03\x04", "下の欄にコピーしてください"),
        ("a.yaml", "questions: {問1: {prompt: なぜ}, 問3: {prompt: いつ}}", "問2 の採点基準は変わっていません"),
    ]:
        page.set_input_files("input[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content.encode()})
        expect(page.get_by_text(said)).to_be_visible()
    expect(page.get_by_label("問題文").first).to_have_value("なぜ")


def test_every_kind_of_key_is_typed_tried_and_kept(page, exam):
    def tried(text, outcome):
        page.get_by_label("答案を試す").fill(text)
        expect(page.locator(".result:not(.outdated) .pair")).to_contain_text(outcome)

    kind, understood = page.get_by_label("解答の形式"), page.locator("[data-for='criteria.0.key']")
    kind.select_option(label="語句・記号")
    page.locator("[data-field$='key.accept']").fill("光合成（こうごうせい）")
    page.get_by_text("どちらも正解").click()
    page.get_by_label("部分点の解答").fill("光合性：１点")
    expect(understood).to_contain_text("光合成 または こうごうせい（光合性は1点）")
    tried("光合性", "1 点自動で確定")
    page.locator("[data-field$='key.accept']").fill("ア・エ")
    page.get_by_text("すべて（順不同）").click()
    page.get_by_label("選択肢すべて").fill("ア〜エ")
    page.get_by_label("1つあたりの点数").fill("1")
    tried("エとイ", "1 点自動で確定")
    kind.select_option(label="数値")
    page.locator("[data-field$='key.number']").fill("3.0×10^8")
    page.get_by_label("有効数字の桁数").fill("２桁")
    tried("3×10^8", "0 点自動で確定")
    kind.select_option(label="式")
    page.get_by_label("正答の式").fill("ｙ＝２ｘ＋３")
    tried("y=x+x+3", "先生が確認")
    kind.select_option(label="並べ替え")
    page.get_by_label("正しい順序").fill("イ→エ→ア→ウ")
    page.get_by_label("1つあたりの点数").fill("")
    tried("イエアウ", "2 点自動で確定")
    go_on(page)
    assert saved(exam)["criteria"]["score"]["key"] == {"in_order": list("イエアウ"), "among": list("アイウエ")}
    page.go_back()
    expect(page.get_by_label("正しい順序")).to_have_value("イ、エ、ア、ウ")


def test_a_pasted_guide_is_shown_as_it_was_read_and_brings_its_rule(page, exam):
    page.get_by_label("得点の条件").fill(
        "①気圧が低い（空気がうすい）ことに触れている（2点）。「高いから」だけなら1点。\n②露点に達すること（1点）\n"
        "③雲ができること（1点）。③は②ができている場合のみ。\n文末が「から」でないものは1点減点。誤字は1点減点。図は別途協議する。"
    )
    page.get_by_label("得点の条件").dispatch_event("paste")
    page.get_by_label("得点の条件").press("End")
    page.locator("[data-field='criteria.0.scores']").fill("0〜4")
    expect(page.locator(".rule-line")).to_contain_text("ルール：文末が「から」でない")
    expect(page.locator(".claims-line").first).to_contain_text("「高い」だけなら 1 点")
    expect(page.locator(".unread-line mark")).to_have_text("図は別途協議する")
    page.get_by_text("この要点を直す").click()
    page.locator(".claims > ul > li > .claim > .remove").first.click()
    go_on(page)
    question = saved(exam)
    assert question["criteria"]["score"]["claims"] == ["露点に達する。", {"text": "雲ができる。", "only_if": [1]}]
    assert (question["rules"], question["unread"]) == ([{"ends_with": ["から"], "penalty": 1}], ["図は別途協議する"])
