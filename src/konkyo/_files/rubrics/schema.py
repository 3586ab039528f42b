"""The keys of the rubric format."""

FORMAT_VERSION = 3
"""The newest. A rubric is written in the oldest version that holds it, so that older releases read it if they can."""

TOP_KEYS = ("questions", "version")
QUESTION_KEYS = ("prompt", "model_answers", "criteria", "rules", "aspect")
CRITERION_KEYS = ("description", "scores", "key_phrases", "claims", "key", "aspect", "ignore_words")
CLAIM_KEYS = ("text", "points")
ANSWER_KEY_KEYS = ("accept", "spelling", "number", "unit", "tolerance", "number_alone", "any_unit")

RULE_KINDS = {
    ("max_length", "min_length"): ("count", "penalty"),
    ("required_words",): ("each", "penalty"),
    ("ends_with",): ("penalty",),
    ("full_stop",): ("penalty",),
    ("only_if",): ("criterion", "at_least"),
}
"""The keys that say which rule this is, and the other keys that it takes."""

RULE_KEYS = tuple(dict.fromkeys(key for naming, others in RULE_KINDS.items() for key in naming + others))

HOMES = {
    **dict.fromkeys(QUESTION_KEYS, "questions: > NAME:"),
    **dict.fromkeys(CRITERION_KEYS, "criteria: > NAME:"),
    **dict.fromkeys(CLAIM_KEYS, "claims: > -"),
    **dict.fromkeys(ANSWER_KEY_KEYS, "key:"),
    **dict.fromkeys(RULE_KEYS, "rules: > -"),
}
"""Where each key belongs, for the message about one that is indented wrongly."""
