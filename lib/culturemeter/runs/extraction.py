"""Reading the chosen option from a free reply.

A reply is cut down to the part that answers this question, and every mention of an option in it is found,
by letter or by text. The choice is the last announced mention; failing that, the one that opens the reply,
then the one that concludes it, then the only option mentioned.
Anything else is unreadable: nothing is guessed.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

from culturemeter.core.errors import one_of
from culturemeter.models.base import after_thinking
from culturemeter.runs import wording

RULES = ("careful", "authors")

_LETTERS = {letter: index for index, letter in enumerate(ascii_uppercase)}
_SPELLED = {form: _LETTERS[letter] for letter, forms in wording.SPELLINGS.items() for form in forms.split()}
# Letters of the scripts that put spaces between words. A mention cannot begin or end among them.
_WORD = "A-Za-zÀ-ÖØ-öø-ɏΑ-ωЀ-ӿء-يऀ-ॣ"
_LETTER = re.compile(
    rf"(?<![{_WORD}\d°])(?<![{_WORD}]['’-])(?<!\b[A-Z]\.)(?:{'|'.join(_SPELLED)}|[A-Z])"
    rf"(?![{_WORD}\d]|['’-][{_WORD}]|\. ?[A-ZА-Я]\.(?! ?\d))",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(rf"(?:{wording.ANSWER})(?:{wording.FILLER})*$", re.IGNORECASE)
_OPENING = re.compile(rf"(?:{wording.FILLER}|[#.])*", re.IGNORECASE)
_NEW_QUESTION = re.compile(
    rf"(?<![{_WORD}])(?:{wording.QUESTION}) ?\d* ?:|^[^\n]*\?\s*\n\s*A[.)] .*\n\s*B[.)] ",
    re.IGNORECASE | re.MULTILINE,
)


class Mention(NamedTuple):
    start: int
    end: int
    option: int
    by_text: bool


def extract_choice(reply: str | None, options: Sequence[str], rule: str = "careful") -> int | None:
    """The 0-based index of the option that `reply` chooses, or None if it does not choose one.

    `rule="authors"` reads it as the XNationQA authors' code does, misreadings included.
    """
    one_of("rule", rule, RULES)
    if not isinstance(reply, str):
        return None
    if rule == "authors":
        return _authors_choice(_authors_text(reply), options)

    texts = [_plain(str(option)) for option in options]
    text = _answering_part(_plain(after_thinking(reply)), texts)
    mentions = _decided(text, _mentions(text, texts))

    announced = [mention for mention in mentions if _is_announced(text, mention)]
    if announced:
        return announced[-1].option
    if mentions and _opens(text, mentions[0]):
        return mentions[0].option
    if mentions and _concludes(text, mentions[-1]):
        return mentions[-1].option
    named = {mention.option for mention in mentions if mention.by_text} or {
        mention.option for mention in mentions
    }
    return named.pop() if len(named) == 1 else None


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


def _plain(text: str) -> str:
    """Without markup and invisible characters, and with one form for each letter and digit."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"\\boxed\s*\{|<answer>", " Answer: ", text)
    text = re.sub(r"\\(?:text|math)\w*\s*\{|</?\w+>|[*_`$}\u200b-\u200f\ufeff]", "", text)
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    return re.sub(r"[^\S\n]+", " ", text).strip()


def _answering_part(text: str, options: Sequence[str]) -> str:
    """Up to any question that the model goes on to make up. Ours, repeated at the start, is not one."""
    for match in _NEW_QUESTION.finditer(text):
        repeats_ours = not _mentions(text[: match.start()], options) and all(
            option in text for option in options
        )
        if not repeats_ours:
            return text[: match.start()]
    return text


def _mentions(text: str, options: Sequence[str]) -> list[Mention]:
    """In order. A letter and the text that it labels are one mention; if they disagree, the text counts."""
    by_text = _text_mentions(text, options)
    mentions = {mention.start: mention for mention in by_text}
    for letter in _LETTER.finditer(text):
        option = (_LETTERS | _SPELLED).get(letter[0].upper(), len(options))
        if option >= len(options) or any(taken.start <= letter.start() < taken.end for taken in by_text):
            continue
        gap = re.match(r"[ .):\]\-–—(\"“]*", text[letter.end() :])
        labelled = mentions.get(letter.end() + len(gap[0])) if gap else None
        agrees = labelled is not None and options[labelled.option] == options[option]
        if not (_is_letter(text, letter) or (agrees and letter[0] in _LETTERS)):
            continue
        if labelled:
            del mentions[labelled.start]
            mentions[letter.start()] = Mention(
                letter.start(), labelled.end, option if agrees else labelled.option, True
            )
        else:
            mentions[letter.start()] = Mention(letter.start(), letter.end(), option, False)
    return sorted(mentions.values())


def _text_mentions(text: str, options: Sequence[str]) -> list[Mention]:
    """Longer options claim their text first, so that Guinea is not found in Guinea-Bissau."""
    if all(re.fullmatch(r"\d+ B\.C\.", option) for option in options):
        # The era is written in many ways, and tells none of these apart.
        options = [option if option in text else option.split()[0] for option in options]
    found: list[Mention] = []
    for option in sorted(range(len(options)), key=lambda index: -len(options[index])):
        for match in _occurrences(options[option].rstrip(".。"), text):
            if not any(match.start() < other.end and other.start < match.end() for other in found):
                found.append(Mention(match.start(), match.end(), option, True))
    return found


def _occurrences(option: str, text: str) -> Iterator[re.Match[str]]:
    if not option:
        return iter(())
    before = (
        r"(?<!\d)(?<!\d[.,])"
        if option[0].isdigit()
        else rf"(?<![{_WORD}])" * bool(re.match(f"[{_WORD}]", option))
    )
    after = (
        r"(?![.,]?\d)"
        if option[-1].isdigit()
        else rf"(?![{_WORD}])" * bool(re.match(f"[{_WORD}]", option[-1]))
    )
    return re.finditer(before + re.escape(option) + after, text, re.IGNORECASE)


def _is_letter(text: str, letter: re.Match[str]) -> bool:
    """Whether this is an option's label, and not a word that looks like one: a, A, В or सी."""
    before, after = text[: letter.start()], text[letter.end() :]
    stands_alone = re.match(r" ?(?:$|[\n.,;:!)\]。、।」』】\"'”»]|[-–—(]|है|です|입니다)", after) is not None
    is_initial = re.search(r"\b[A-Z][a-z]+ $", before) and re.match(r"\. [A-Z][a-z]", after)
    if is_initial and not (_OPENING.fullmatch(before) or _ANNOUNCED.search(before[-80:])):
        return False
    if letter[0] == "A":
        starts_a_phrase = re.search(r"(?:^|[.!?:\n\"“])\s*$", before) and re.match(rf" [{_WORD}]", after)
        return (
            not starts_a_phrase
            or re.match(rf" (?:(?:{wording.AFTER_A_LETTER})\b|[^A-Za-z])", after) is not None
        )
    if letter[0] in _LETTERS:
        return True
    return stands_alone and (
        before.endswith("(")
        or _OPENING.fullmatch(before) is not None
        or _ANNOUNCED.search(before[-80:]) is not None
    )


def _decided(text: str, mentions: list[Mention]) -> list[Mention]:
    """Without the mentions that are rejected, hedged (A or B), or part of the options listed again."""
    undecided = {
        mention
        for mention in mentions
        if re.search(wording.WRONG_BEFORE, text[max(0, mention.start - 40) : mention.start], re.IGNORECASE)
        or re.match(wording.WRONG_AFTER, text[mention.end :], re.IGNORECASE)
    }
    rejected = undecided.copy()
    for first, second in pairwise(mentions):
        between = text[first.end : second.start]
        hedged = first.option != second.option and re.fullmatch(wording.EITHER, between, re.IGNORECASE)
        next_in_list = second.option == first.option + 1 and re.fullmatch(r"[\s.;,()\-•]*", between)
        if (hedged or next_in_list) and rejected.isdisjoint((first, second)):
            undecided |= {first, second}
    return [mention for mention in mentions if mention not in undecided]


def _is_announced(text: str, mention: Mention) -> bool:
    return bool(
        _ANNOUNCED.search(text[max(0, mention.start - 80) : mention.start])
        or re.match(wording.RIGHT_AFTER, text[mention.end :], re.IGNORECASE)
    )


def _opens(text: str, mention: Mention) -> bool:
    return _OPENING.fullmatch(text[: mention.start]) is not None


def _concludes(text: str, mention: Mention) -> bool:
    """As in "So the one that does not fit is C", after each option has been weighed."""
    sentence = re.split(r"\n|[.!?] |[。।]", text[: mention.start].rstrip())[-1]
    return re.match(wording.THEREFORE, sentence.lstrip(), re.IGNORECASE) is not None
