"""After any sequence of actions, every export equals a plain model of the ledger."""

import io
import json
import random
import re
from collections import Counter

import pytest
from app.classroom import Marker, sheet, texts, truth
from openpyxl import load_workbook

WRITTEN = {f"s{n:03}": text for n, text in enumerate(texts(70) + texts(70)[::4] + texts(70)[::10])}
NOTHING = (None, 0)


class PlainLedger:
    """`people` holds, for a text or for one student, a pair of scores and the action that gave it."""

    def __init__(self):
        self.people, self.automatic, self.actions, self.undone = {}, {}, {}, set()
        self.names, self.finalised = ["A", "B"], False

    def mark_of(self, student):
        by_person = self.people.get(student, NOTHING)[0] or self.people.get(WRITTEN[student], NOTHING)[0]
        return by_person or self.automatic.get(WRITTEN[student])

    def decision_of(self, student):
        is_marked = any(self.people.get(key, NOTHING)[0] for key in (student, WRITTEN[student]))
        return "marked" if is_marked else "auto" if self.mark_of(student) else "review"

    def has_mark(self, text):
        return bool(self.people.get(text, NOTHING)[0] or self.automatic.get(text))

    def give(self, action, scores):
        self.actions[action] = {key: (self.people.get(key, NOTHING), (own, action)) for key, own in scores.items()}
        self.people |= {key: (own, action) for key, own in scores.items()}

    def move(self, action, back):
        """False where it must be refused."""
        changes = {key: pair[::-1] if back else pair for key, pair in self.actions[action].items()}
        is_late_appeal = changes.keys() <= WRITTEN.keys() and action > self.finalised
        if (self.finalised and not is_late_appeal) or (action in self.undone) == back:
            return False
        if any(self.people.get(key, NOTHING) != found for key, (found, _) in changes.items()):
            return False
        self.people |= {key: wanted for key, (_, wanted) in changes.items()}
        self.undone ^= {action}
        return True


class Player:
    """Does each thing to the app and to the plain model, and returns whether it was allowed."""

    def __init__(self, marker, train, seed):
        self.marker, self.train, self.rng, self.plain = marker, train, random.Random(seed), PlainLedger()

    def named(self, scores):
        return dict(zip(self.plain.names, scores, strict=True))

    def any_scores(self):
        return self.rng.choice((0, 1)), self.rng.choice((0, 2))

    def mark_cards(self, cards, scores):
        reply = self.marker.group(cards, lambda text: self.named(scores[text]))
        assert reply.is_success != bool(self.plain.finalised), reply.text
        if reply.is_success:
            self.plain.give(reply.json()["id"], scores)
        return reply.is_success

    def mark(self):
        cards = self.rng.sample(self.marker.answers(), self.rng.choice((1, 1, 4)))
        return self.mark_cards(cards, {card["text"]: self.any_scores() for card in cards})

    def mark_rightly(self, cards):
        return cards and self.mark_cards(cards, {card["text"]: tuple(truth(card["text"]).values()) for card in cards})

    def appeal(self):
        student, scores = self.rng.choice(list(WRITTEN)[-40:]), self.any_scores()
        reply = self.marker.appeal(student, self.named(scores))
        assert reply.is_success == self.plain.has_mark(WRITTEN[student]), reply.text
        if reply.is_success:
            self.plain.give(reply.json()["id"], {student: scores})
        return reply.is_success

    def undo(self, back=True):
        action = self.rng.choice(list(self.plain.actions)[1:][-4:] or [None]) if back else max(self.plain.undone or [0])
        if not action:
            return False
        reply = self.marker.signed(f"history/{action}/{'undo' if back else 'redo'}")
        assert reply.is_success == self.plain.move(action, back), reply.text
        return reply.is_success

    def redo(self):
        return self.undo(back=False)

    def rename(self):
        place = self.rng.randrange(2)
        name = self.rng.choice(sorted({"A", "B", "内容"} - set(self.plain.names)))
        assert self.marker.rename(self.plain.names[place], name).is_success != bool(self.plain.finalised)
        if not self.plain.finalised:
            self.plain.names[place] = name
        return not self.plain.finalised

    def retrain(self):
        """A model's new marks cannot be foretold. They may go only to texts that have none."""
        assert self.marker.call("POST", "questions/1/model").is_success != bool(self.plain.finalised)
        is_trained = self.train(self.marker)
        for card in self.marker.answers(decision="auto"):
            scores = tuple(card["suggestion"]["criteria"][name]["score"] for name in self.plain.names)
            self.plain.automatic.setdefault(card["text"], scores)
        return is_trained

    def take_offer(self):
        if not (reply := self.marker.call("GET", "questions/1/offer")).is_success:
            return False
        assert self.marker.signed("questions/1/offer", id=reply.json()["id"], take=True).is_success
        for student in reply.json()["students"]:
            self.plain.automatic.pop(student["text"], None)
            if student["after"]:
                self.plain.automatic[student["text"]] = tuple(student["after"][name] for name in self.plain.names)
        return True

    def finalise(self):
        if self.plain.finalised:
            assert self.marker.signed("questions/1/reopen", reason="Again.").is_success
            self.plain.finalised = False
            return False
        self.mark_rightly(self.marker.answers(decision="review"))
        self.plain.finalised = self.marker.signed("finalise").json()["version"]
        return True

    def check_records(self):
        found = {
            own["id"]: (own["decision"], {name: mark["score"] for name, mark in own["criteria"].items()})
            for own in map(json.loads, self.marker.export("marks.jsonl").splitlines())
            if own["decision"] != "review"
        }
        marks = {student: self.named(mark) for student in WRITTEN if (mark := self.plain.mark_of(student))}
        assert found == {student: (self.plain.decision_of(student), own) for student, own in marks.items()}
        current = [row for row in self.marker.table("history.csv") if row["status"] == "current"]
        assert sorted((row["id"], row["criterion"], int(row["score"])) for row in current) == sorted(
            (student, *mark) for student, own in marks.items() for mark in own.items()
        )

    def check_totals(self):
        totals = [int(sum(mark)) if (mark := self.plain.mark_of(student)) else "" for student in WRITTEN]
        assert [row["Konkyo: total"] for row in self.marker.table("marks.csv")] == list(map(str, totals))
        for name, header in (("marks.xlsx", "Konkyo: total"), ("gradebook.xlsx", "total")):
            headers, *rows = load_workbook(io.BytesIO(self.marker.export(name))).active.values
            assert ["" if (own := row[headers.index(header)]) is None else own for row in rows] == totals
        _, *pages = self.marker.export("feedback.html").decode().split('<article class="student">')
        assert ["".join(re.findall(r"<strong>(\d)", page)[:1]) for page in pages] == list(map(str, totals))


@pytest.mark.parametrize("seed", range(3))
def test_the_exports_equal_a_plain_model_of_the_ledger(client, train, seed):
    player = Player(Marker.starting(client, sheet(WRITTEN.values())), train, seed)
    player.mark_rightly([card for card in player.marker.answers() if card["purpose"] == "sample"])
    player.retrain()
    assert len(player.plain.automatic) > 10
    moves = ["mark"] * 4 + ["appeal", "undo"] * 3 + ["redo", "rename", "retrain", "take_offer"]
    allowed = Counter()
    for round_number in range(3):
        for move in [*player.rng.sample(moves, len(moves)), "finalise"]:
            allowed[move] += bool(getattr(player, move)())
            player.check_records()
        player.check_totals()
        assert bool(player.plain.finalised) == (round_number != 1)
    assert all(allowed[move] for move in ("mark", "appeal", "undo", "rename", "retrain", "finalise")), allowed
