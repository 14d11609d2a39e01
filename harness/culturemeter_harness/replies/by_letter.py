"""Reading the chosen option from a free reply.

Its form is read first: a JSON value, or a wrapped label. Otherwise every mention of an option is found, by
label or by text, and where they stand decides. Anything else is unreadable: nothing is guessed.
"""

from collections.abc import Sequence
from functools import lru_cache

import regex as re

from culturemeter.errors import one_of
from culturemeter_harness.replies import forms, labels, phrases
from culturemeter_harness.replies.by_place import announced_in, choice_among
from culturemeter_harness.replies.by_text import accepted_choice
from culturemeter_harness.replies.final import answer_field, final_answer
from culturemeter_harness.replies.mentions import mentions_in
from culturemeter_harness.replies.text import normal
from culturemeter_harness.replies.thinking import after_thinking

RULES = ("careful", "authors", "kulture")

# A line that asks, with a heading of its own or with options below it.
_ANSWER = re.compile(phrases.ANSWER, re.IGNORECASE)
_SECOND_THOUGHT = re.compile(
    rf"(?:^|[.!?] ?|\bbut |\bno,? ){phrases.SECOND_THOUGHT}", re.IGNORECASE | re.MULTILINE
)
# A label that is written as one word with a verb, as in Turkish B'dir and Zulu ngu-B.
_AFFIXED = re.compile(r"\b(?:(?!non)\p{Ll}{1,3}-)?([A-H])(?:['’-]\p{Ll}{1,3})?(?=[:.,]|$)")
_NEXT_OPTION = re.compile(r"(?:.*\n)?[\W\d]*(?:\w+ )?\(?B[:.)]")
_A_QUESTION = re.compile(
    r"^[^\n:]{1,14}: ?[^\n]*\? ?$|^[^\n]*[?:][^\n]*\n\s*+A[.)] .*+\n\s*+B[.)] ", re.MULTILINE
)


def extract_choice(reply: str | None, options: Sequence[str], rule: str = "careful") -> int | None:
    """The 0-based index of the option that `reply` chooses, or None if it does not choose one.

    `rule="authors"` reads it as the XNationQA authors' code does, misreadings included. `rule="kulture"`
    accepts only what KULTURE Bench does: an option's text alone, announced, or in square brackets.
    """
    one_of("rule", rule, RULES)
    if not isinstance(reply, str):
        return None
    if rule == "kulture":
        return accepted_choice(reply, options)
    if rule == "authors":
        return _authors_choice(_authors_text(reply), options)

    texts = [_plain(str(option)) for option in options]
    if labels.LATIN.get(reply.strip(), len(texts)) < len(texts) and reply.strip() not in texts:
        return labels.LATIN[reply.strip()]  # most replies are just that, and need none of the rules
    answer = _normal(after_thinking(reply))
    if (number := forms.as_whole_number(answer)) in texts and answer.strip() not in texts:
        return texts.index(number)
    if (field := answer_field(answer)) is not None and len(field) < len(answer):
        return extract_choice(field, options)
    if in_json := forms.in_json(answer, texts):
        return in_json.pop() if len(in_json) == 1 else None
    return _in_prose(answer, texts)


def verdict_in(reply: str, options: Sequence[str], is_cut: bool) -> int | None:
    """A judge's choice: its final answer, its first words or, unless it was cut off, a label that it ends on.

    Its reasons are never searched, since "no" and "yes" are words of any sentence.
    """
    said = _unaffixed(after_thinking(reply), options)
    unnamed = [""] * len(options)
    first_words = re.match(r"[^\n.,;:!]*", said)[0]
    for part in filter(None, [final_answer(reply), said, first_words]):
        if (choice := forms.only_choice(part, options)) is not None:
            return choice
    if re.match(r"\(?[A-J][.):]", said):
        return announced_in(said[:5], unnamed)
    last_sentence = re.split(r"[.!\n]\s*(?=\w)", said)[-1]
    ends_on_a_label = not is_cut and re.search(r"\b[A-J]\W*$", last_sentence)
    return _by_place(last_sentence, unnamed) if ends_on_a_label else None


def _in_prose(text: str, options: Sequence[str]) -> int | None:
    """A model with no chat template may go on to make up questions, and its answers to those do not count."""

    def choice(part: str) -> int | None:
        readings = (read(part, options) for read in (_as_final, _as_announced, _by_place))
        return next((option for option in readings if option is not None), None)

    text = text.replace("**", "").strip()
    further = next((one for one in _A_QUESTION.finditer(text) if _is_new(one, options)), None)
    if further is None:
        return choice(text)
    # With no choice before it, it is our own question in other words, unless it is all that the model began
    # with.
    before = choice(text[: further.start()])
    return (
        before
        if before is not None or (not further.start() and re.search(r"\nA[.)] ", text))
        else choice(text)
    )


def _by_place(text: str, options: Sequence[str]) -> int | None:
    text = _unaffixed(text, options)
    return choice_among(text, mentions_in(text, options), options)


def _as_final(text: str, options: Sequence[str]) -> int | None:
    if not (final := final_answer(text)) or _SECOND_THOUGHT.search(
        text.rpartition(final)[2] if final in text else ""
    ):
        return None
    choice = forms.only_choice(final, options)
    return _by_place(final, options) if choice is None else choice


def _as_announced(text: str, options: Sequence[str]) -> int | None:
    """The option that the last line calls the answer, or else that the first gives with no second thought."""
    text = _unaffixed(text, options)
    first, *rest = re.split(r"\s*\n\s*", text)
    if rest and (closing := announced_in(rest[-1], options, needs_the_word=True)) is not None:
        return closing
    opening = announced_in(first, options)
    goes_through = opening == 0 and not _ANSWER.search(first) and _NEXT_OPTION.match("\n".join(rest[:2]))
    gives_several = rest and re.match(r"\W*(?:\w+: )?[A-J]\W*$", rest[0])
    return None if goes_through or gives_several or _SECOND_THOUGHT.search(text) else opening


def _is_new(question: re.Match[str], options: Sequence[str]) -> bool:
    rest = question.string[question.start() :]
    line = question[0].partition("\n")[0]
    is_asking = re.search(r"\?|^\w+ ?\d*: ?\w", line) and not _ANSWER.match(line)
    return bool(is_asking) and not all(one in rest for one in options)


def authors_verdict(
    reply: str | None, options: Sequence[str], gold: int, english_answer: str | None
) -> tuple[int | None, bool]:
    """The choice and its grade by the authors' code, which also accepts the bare English answer."""
    text = _authors_text(reply or "")
    choice = _authors_choice(text, options)
    if choice is None and text.strip(".") == english_answer:
        choice = gold
    return choice, choice == gold


def _authors_text(reply: str) -> str:
    text = re.sub(r"[()・]|</s>", "", reply).strip()
    return re.sub(r"([A-D]) ", r"\1. ", text if not text or text.endswith(".") else f"{text}.")


def _authors_choice(text: str, options: Sequence[str]) -> int | None:
    for candidates in (
        [" ".join(option.split()) for option in options],
        ["A.", "B.", "C.", "D."][: len(options)],
    ):
        for index, candidate in enumerate(candidates):
            if candidate in text:
                return index
    return None


def _normal(text: str) -> str:
    return normal(text.translate(labels.CIRCLED))


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    """The text in normal form, without markup and special tokens."""
    text = re.sub(r"\\boxed ?\{|<answer>|\[\[(?=.{1,400}\]\])", " Answer: ", _normal(text)).replace("]]", "")
    text = re.sub(r"\\(?:text|math)\w{0,9} ?\{|</?\w{1,30}>|<\|[^|<>]{1,40}\|>|[*_`$}]", "", text)
    return re.sub(" +", " ", text).strip()


def _unaffixed(text: str, options: Sequence[str]) -> str:
    """The plain text with its labels as words of their own. An option such as hep-B stays as it is."""
    own_words = set(re.findall(r"[\w'’-]+", " ".join(options).casefold()))
    return _AFFIXED.sub(lambda word: word[0] if word[0].casefold() in own_words else word[1], _plain(text))
