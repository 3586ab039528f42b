"""A criterion's words to ignore, in the app. The answers are synthetic and model-labelled."""

from app.classroom import Class, Marker, sheet, texts

from konkyo._core.rubric import Criterion, QuestionRubric
from konkyo._exam.hints import rubric_suggestion


def save(exam, **fields):
    forms = exam.ok("GET", "rubric-form")
    forms["questions"][0]["criteria"][0].update(fields)
    exam.ok("PUT", "rubric-form", json=forms)


def first_criterion(exam):
    return exam.ok("GET", "rubric-form")["questions"][0]["criteria"][0]


def test_the_form_keeps_the_words_through_save_rename_and_export(client, marker):
    save(marker, ignored="もちろん、「実は」「まず」\n\n of course,1,000\nもちろん")
    save(marker, name="Cause")
    other = Marker(client, client.post("/v1/exams?file=class.csv", content=sheet(texts(5))).json()["id"])
    other.ok("PUT", "rubric", content=marker.export("rubric.yaml"))
    for own in map(first_criterion, (marker, other)):
        assert (own["name"], own["ignored"]) == ("Cause", "もちろん\n実は\nまず\nof course\n1,000")


def test_the_form_warns_of_words_that_look_mistaken(marker):
    (form,) = marker.ok("GET", "rubric-form")["questions"]
    form["criteria"][0]["ignored"] = "morning, mornin, expands"
    wanted, absent = marker.ok("POST", "rubric-form/check", json=form)["remarks"]
    assert (wanted["field"], wanted["level"]) == ("criteria.0.ignored", "warning")
    assert "“expands” is ignored, but" in wanted["message"] and "No answer has “mornin”" in absent["message"]


def test_a_suggestion_from_the_rubric_leaves_the_words_out():
    def suggested(text):
        criterion = Criterion(scores=(0, 1), key_phrases=("air expands", "surely"), ignore_words=("surely",))
        mark = rubric_suggestion(QuestionRubric(criteria={"A": criterion}), text, "en").criteria["A"]
        return mark.score, [text[start:end].strip() for start, end in mark.evidence]

    assert suggested("Surely.") == (0, [])
    assert suggested("Surely, air surely expands.") == (1, ["air", "expands"])


def test_in_groups_the_word_moves_no_suggestion_once_it_is_named(client):
    filler = "Needless to say"
    marked = {f"{filler}, {text}" if "expands" in text else text for text in texts(24)}
    plain, padded = "Fog.", f"{filler}, Fog."
    rubric = {"questions": {"q1": {"criteria": {"A": {"scores": [0, 1]}}}}}
    group = Class.starting(client, sheet([*sorted(marked), plain, padded]), rubric, model="quick")
    cards = [own for own in group.answers() if own["text"] in marked]
    assert group.confirm(cards, lambda text: {"A": int("expands" in text)}).is_success

    def suggested():
        screen = group.screen(card=[own["id"] for own in group.answers() if own["text"] not in marked])
        return {card["text"]: card["suggested"]["A"]["score"] for card in screen["cards"]}

    assert suggested() == {plain: 0, padded: 1}
    save(group, ignored=filler)
    assert suggested() == {plain: 0, padded: 0}
