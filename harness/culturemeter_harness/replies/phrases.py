"""The words that break ties between options, as regular expressions. Most are in lexicon.toml."""

import regex

from culturemeter_harness.replies.text import any_language

ANSWER = any_language("answer")
CHOOSES = (
    rf"{ANSWER}|\b(?:choose|chose|pick|select|(?:correct|best) (?:option|choice|one))\b|[选選](?![项項択])"
)
RIGHT, WRONG, NOT, NOT_AFTER = map(any_language, ("right", "wrong", "not", "not_after"))
ALTHOUGH = any_language("although")
# Before a colon, or as a key or a tag, these introduce an option that is not chosen.
OF_ANOTHER = regex.compile(
    rf"{WRONG}|\b(?:eliminat\w*|exclu\w*|reject\w*|rule[ds]? out|distractors?|example|other|possible|why)\b",
    regex.IGNORECASE,
)
SECOND_THOUGHT = r"\b(?:wait|actually|correction|on second thoughts?)\b"
OR = r"\b(?:or|oder|ou?|или|atau|या|أو)\b|/|または|或|또는"
AN_OPTION = r"option|opción|opção|letra"
# A, E and I are words too, but before these they are letters.
AFTER_A_LETTER = any_language("follows")
