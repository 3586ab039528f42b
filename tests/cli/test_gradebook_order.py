"""The order of the gradebook's questions."""

from pathlib import Path


def test_a_drawing_keeps_its_place_though_the_answers_have_no_column_for_it(konkyo):
    Path("key.csv").write_text("問題,正答,配点\n問1,ウ,2\n問2,作図,4\n問3,ア,2\n", encoding="utf-8")
    Path("answers.csv").write_text("氏名,問1,問3\n青木,ウ,ア\n井上,イ,ア\n", encoding="utf-8")
    konkyo("mark answers.csv --rubric key.csv -o marks.csv --gradebook book.csv", stated=False)
    assert "問1,問2,問3,合計" in Path("book.csv").read_text(encoding="utf-8-sig")
