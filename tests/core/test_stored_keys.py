"""A stored record's keys do not follow the names of its fields."""

from dataclasses import dataclass

import pytest

from konkyo._core.stored import from_stored, stored_as, to_stored


def test_a_renamed_field_keeps_its_key_and_a_new_one_its_default():
    @stored_as("by at reason")
    @dataclass(frozen=True)
    class Renamed:
        author: str
        time: str
        reason: str = ""

    assert from_stored(Renamed, {"at": "9:00", "by": "先生"}) == Renamed("先生", "9:00")
    assert to_stored(Renamed("先生", "9:00")) == {"by": "先生", "at": "9:00", "reason": ""}


def test_a_field_without_a_key_is_refused():
    @dataclass
    class Grown:
        old: int
        new: int

    with pytest.raises(ValueError, match="longer"):
        stored_as("old")(Grown)
