from app.classroom import Marker, sheet, texts

CRITERIA = {"A": {"scores": [0, 1]}, "B": {"scores": [0, 1, 2], "key_phrases": ["vapour condenses"]}}


def test_a_marker_is_offered_no_highlights_to_save_on_an_essays_traits(client, train):
    def highlighted(answers):
        marker = Marker.starting(client, sheet(answers))
        marker.ok("PUT", "rubric", json={"questions": {"q1": {"criteria": CRITERIA}}})
        marker.mark_while("sample")
        assert train(marker)
        suggestions = [answer["suggestion"]["criteria"] for answer in marker.answers(decision="auto")]
        return {name for marks in suggestions for name, mark in marks.items() if mark["evidence"]}

    assert highlighted(texts()) == {"A", "B"}
    assert highlighted([text + " and so on" * 40 for text in texts()]) == {"B"}
