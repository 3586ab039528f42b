"""Answer keys: terms and quantities are marked against the rubric, with no model.

A mark is settled only when every character of the answer is accounted for. Whatever is left over sends the answer to
a person, so a form of words that nobody foresaw costs a review, never a wrong mark.
"""

from konkyo.decide._keys.judging import Judgement, judge
from konkyo.decide._keys.proposing import propose_key, quantity_in, term_in

__all__ = ["Judgement", "judge", "propose_key", "quantity_in", "term_in"]
