"""How alike a class's answers are in wording."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from konkyo._text.batch import Array, TextBatch
from konkyo.scorers._parts.ngrams import Vocabulary

_LONGEST = 1000


def likeness(texts: Sequence[str], language: str, leading: int | None = None) -> Array:
    """[the leading texts, texts]: the cosine of their n-grams, each weighed by its rarity among the texts."""
    batch = TextBatch([text[:_LONGEST] for text in texts])
    presence = Vocabulary.of(batch, language).match(batch).presence
    rarity = np.log((1 + len(batch)) / (1 + presence.sum(axis=0))) + 1
    products = (presence[:leading] @ sparse.diags_array(rarity**2) @ presence.T).toarray()
    lengths = np.sqrt(np.maximum(presence @ rarity**2, 1))
    return np.asarray(products / lengths / lengths[:leading, None], np.float32)
