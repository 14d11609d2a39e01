"""Where a reply names an option, by its label or by its text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex as re

from culturemeter_harness.replies import labels, phrases
from culturemeter_harness.replies.text import LETTER

# A mention cannot begin or end within a word or a number.
_LABEL = re.compile(
    rf"(?<!{LETTER}|[\d°]|{LETTER}['’-]|\b[A-Z]\.)(?:{labels.PATTERN})"
    rf"(?!{LETTER}|\d|['’-]{LETTER}|\. ?\p{{Lu}}\.(?! ?\d))",
    re.IGNORECASE,
)
_EDGE = re.compile(rf"(?<!{LETTER}(?={LETTER})|[\d^](?=\d)|\d[.,](?=\d)|\d(?=[.,]\d|\^))")
_SPACED_WORD = re.compile(rf"(?:{LETTER}|[\d\p{{Hangul}}])+")
_ANNOUNCED = re.compile(rf"(?:{phrases.CHOOSES}|{phrases.AN_OPTION}).{{0,16}}$", re.IGNORECASE)
_AFTER_A_LETTER = re.compile(phrases.AFTER_A_LETTER)
_GAP = re.compile(r"[ .):\]\-–—(\"“]{0,6}")
_SENTENCE_END = re.compile(r"\n|[.!?]+[\"”)]?(?: |$)|[。।؟]")
# Every rule looks only this far from a mention, so time grows in step with the reply.
_NEAR = 300


class Mention(NamedTuple):
    start: int
    end: int
    option: int
    by_label: bool
    by_text: bool
    # The text on each side of it.
    before: str
    after: str

    @property
    def lead(self) -> str:
        """What comes before it in its sentence."""
        return _SENTENCE_END.split(f"{self.before}\0")[-1][:-1]

    @property
    def trail(self) -> str:
        """What comes after it in its sentence."""
        return _SENTENCE_END.split(self.after, 1)[0]


def words_in(text: str) -> float:
    """About how many words it has. Where a script has no spaces, two signs are one."""
    spaced = _SPACED_WORD.findall(text)
    return len(spaced) + (sum(map(str.isalnum, text)) - sum(map(str.isalnum, "".join(spaced)))) / 2


def sentence_ends(text: str) -> list[int]:
    return [found.start() for found in _SENTENCE_END.finditer(text)]


def mentions_in(text: str, options: Sequence[str]) -> list[Mention]:
    """The mentions in order. A label and its text are one mention; if they disagree, the text counts."""

    def mention(start: int, end: int, option: int, by_label: bool, by_text: bool) -> Mention:
        around = text[max(0, start - _NEAR) : start], text[end : end + _NEAR]
        return Mention(start, end, option, by_label, by_text, *around)

    taken = bytearray(len(text))
    mentions = {one[0]: mention(*one, False, True) for one in _texts(text, options, taken)}
    for label in _LABEL.finditer(text):
        if (option := labels.option_of(label[0], len(options))) is None or taken[label.start()]:
            continue
        own = mention(label.start(), label.end(), option, True, False)
        gap = _GAP.match(text, label.end())
        named = next(filter(None, map(mentions.get, range(own.end, gap.end() + 1 if gap else 0))), None)
        agrees = named is not None and options[option].casefold().startswith(options[named.option].casefold())
        is_apart = named is not None and (own.after[0] != " " or not words_in(named.trail))
        if not (
            _is_label(label[0], own) or (agrees and is_apart and (label[0] != "a" or own.after[0] != " "))
        ):
            continue
        if named:
            del mentions[named.start]
            # Where the text goes on, it only starts as another option's does.
            goes_on = words_in(named.trail) > 1.5 and re.match(r" ?\w", named.trail)
            own = mention(own.start, named.end, option if agrees or goes_on else named.option, True, True)
        mentions[own.start] = own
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
    for found in re.finditer(re.escape(option), text, re.IGNORECASE, overlapped=True):
        if _EDGE.match(text, found.start()) and _EDGE.match(text, found.end()):
            yield found.span()


def _is_label(label: str, mention: Mention) -> bool:
    """Whether this is an option's label, and not an initial or a word: a, A, I, В, सी or 가."""
    lead = mention.lead
    after = mention.after
    is_announced = _ANNOUNCED.search(lead[-40:]) is not None
    if re.search(r"\b[A-Z][a-z]+ $", lead) and re.match(r"\. [A-Z][a-z]", after):
        return is_announced
    starts_a_phrase = re.search(r"(?:^|[:()\"“])\W*$", lead) and label in ("A", "E")
    if (starts_a_phrase or label == "I") and re.match(r" ['\"“]?\p{Latin}", after):
        # As in "A B" and "A eller C", another label close by makes it one too.
        one_word = rf"(?:(?!{phrases.AN_OPTION})\w{{1,5}} )?" * (label != "I")
        return bool(_AFTER_A_LETTER.match(after, 1) or re.match(rf" {one_word}[B-H]\b", after))
    if label in labels.LATIN:
        return True
    if re.fullmatch(r"\p{Hangul}{2}|[\p{Katakana}ー]{2}", lead[-1:] + label[0]) or (
        label.islower() and re.search(r"\w\($", lead)
    ):
        return False
    stands_alone = re.match(r" ?(?:$|[\n.,;:!)\]。、।」』】\"'”»–—(]|है|です|입니다|번)", after) is not None
    is_set_off = not words_in(lead) or re.search(r"[(:–—] ?$", lead) is not None
    if len(label) > 1:  # a letter's name may be a verb that ends a sentence, as ਸੀ is
        return stands_alone and (is_set_off or is_announced) and not re.search(r"\b[A-H]\b", lead)
    ends_its_sentence = lead.endswith(" ") and not label.islower() and not words_in(mention.trail)
    return stands_alone and (is_set_off or is_announced or ends_its_sentence)
