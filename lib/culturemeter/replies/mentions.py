"""Where a reply names an option, by its label or by its text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from culturemeter.replies import labels, phrases

# Letters and vowel signs of the scripts that put spaces between words. A mention cannot begin or end in them.
WORD = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿΆ-ώЀ-ӿԱ-ևא-תء-يٮ-ۓऀ-ॣ०-෿Ⴀ-ჿሀ-ፚ"
_LABEL = re.compile(
    rf"(?<![{WORD}\d°])(?<![{WORD}]['’-])(?<!\b[A-Z]\.)(?:{labels.PATTERN})"
    rf"(?![{WORD}\d]|['’-][{WORD}]|\. ?[A-ZА-Я]\.(?! ?\d))",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(rf"(?:{phrases.ANSWER})(?:{phrases.FILLER})*$", re.IGNORECASE)
_OPENING = re.compile(rf"(?:{phrases.FILLER}|[#.])*", re.IGNORECASE)
# A known word or, as in "A eller C", any short one that joins it to another label.
_AFTER_A_LETTER = re.compile(
    rf" (?:{phrases.AFTER_A_LETTER}|(?!{phrases.FILLER}|{phrases.ANSWER})\w{{1,5}} [B-E])\b"
)
_GAP = re.compile(r"[ .):\]\-–—(\"“]{0,20}")
_ALONE = re.compile(r" ?(?:$|[\n.,;:!)\]。、।」』】\"'”»]|[-–—(]|है|です|입니다|번)")
_NUMBER_START, _NUMBER_END, _WORD_START, _WORD_END, _ANYWHERE = (
    re.compile(edge, re.IGNORECASE)
    for edge in (r"(?<!\d)(?<!\d[.,])", r"(?![.,]?\d)", f"(?<![{WORD}])", f"(?![{WORD}])", "")
)
# Every rule looks only this far from a mention, so time grows in step with the reply.
_BEHIND, _AHEAD = 80, 300


class Mention(NamedTuple):
    start: int
    end: int
    option: int
    by_text: bool
    # The text just around it, and whether nothing of substance comes before.
    before: str
    after: str
    opens: bool

    @property
    def is_announced(self) -> bool:
        return _ANNOUNCED.search(self.before) is not None


def mentions_in(text: str, options: Sequence[str]) -> list[Mention]:
    """The mentions in order. A label and its text are one mention; if they disagree, the text counts."""
    opening = _OPENING.match(text)

    def mention(start: int, end: int, option: int, by_text: bool) -> Mention:
        around = text[max(0, start - _BEHIND) : start], text[end : end + _AHEAD]
        return Mention(start, end, option, by_text, *around, bool(opening and start <= opening.end()))

    taken = bytearray(len(text))
    mentions = {
        start: mention(start, end, option, True) for start, end, option in _texts(text, options, taken)
    }
    for label in _LABEL.finditer(text):
        if (option := labels.option_of(label[0], len(options))) is None or taken[label.start()]:
            continue
        gap = _GAP.match(text, label.end())
        labelled = mentions.get(gap.end()) if gap else None
        agrees = labelled is not None and options[labelled.option] == options[option]
        own = mention(*label.span(), option, False)
        if not (_is_label(label[0], own) or (agrees and label[0] in labels.LATIN)):
            continue
        if labelled:
            del mentions[labelled.start]
            own = mention(label.start(), labelled.end, option if agrees else labelled.option, True)
        mentions[label.start()] = own
    return sorted(mentions.values())


def _texts(text: str, options: Sequence[str], taken: bytearray) -> Iterator[tuple[int, int, int]]:
    """Each option's text, marked in `taken`. Longer ones go first, as Guinea is in Guinea-Bissau."""
    if all(re.fullmatch(r"\d+ B\.C\.", option) for option in options):
        # The era is written in many ways, and tells none of these apart.
        options = [option if option in text else option.split()[0] for option in options]
    folded = text.casefold()
    for index in sorted(range(len(options)), key=lambda index: -len(options[index])):
        option = options[index].rstrip(".。")
        for start, end in _whole(option, text) if option and option.casefold() in folded else ():
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                yield start, end, index


def _whole(option: str, text: str) -> Iterator[tuple[int, int]]:
    """The option's spans that are not within a longer word or number."""
    # The edges have patterns of their own, since compiling `WORD` for every option would take milliseconds.
    opens, closes = (
        number if edge.isdigit() else word if _is_word(edge) else _ANYWHERE
        for edge, number, word in (
            (option[0], _NUMBER_START, _WORD_START),
            (option[-1], _NUMBER_END, _WORD_END),
        )
    )
    pattern, place = re.compile(re.escape(option), re.IGNORECASE), 0
    while found := pattern.search(text, place):
        place = found.start() + 1
        if opens.match(text, found.start()) and closes.match(text, found.end()):
            place = found.end()
            yield found.span()


def _is_word(character: str) -> bool:
    return re.match(f"[{WORD}]", character) is not None


def _is_label(label: str, mention: Mention) -> bool:
    """Whether this is an option's label, and not a word that looks like one: a, A, В, सी or 가."""
    before, after = mention.before, mention.after
    is_initial = re.search(r"\b[A-Z][a-z]+ $", before) and re.match(r"\. [A-Z][a-z]", after)
    if is_initial and not (mention.opens or mention.is_announced):
        return False
    if label == "A" and re.search(r"(?:^|[.!?:\n\"“])\s*$", before) and re.match(rf" [{WORD}]", after):
        # It starts a phrase, so it is an article unless a word in another script, or a known one, follows.
        is_latin = unicodedata.name(after[1], "").startswith("LATIN")
        return not is_latin or _AFTER_A_LETTER.match(after) is not None
    if label in labels.LATIN:
        return True
    is_set_off = before.endswith("(") or mention.opens or mention.is_announced
    # In a script without spaces, a sign between spaces at the very end is no part of a word.
    ends_alone = before.endswith(" ") and not _is_word(label[0]) and not after.strip(" .。")
    return _ALONE.match(after) is not None and (is_set_off or ends_alone)
