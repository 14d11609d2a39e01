"""Which of a reply's mentions is its choice, by where each stands and what stands with it.

Options that are listed, or joined in a hedge, choose nothing. Of the rest, the firmest mention counts. Where
equally firm ones disagree, the words in phrases.py break the tie, and then the reply's opening or its end.
"""

from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain, groupby, pairwise

import regex as re

from culturemeter_harness.replies import phrases
from culturemeter_harness.replies.mentions import Mention, mentions_in, sentence_ends, words_in

_ANSWER, _RIGHT, _WRONG, _ALTHOUGH, _REVISES, _OR = (
    re.compile(words, re.IGNORECASE)
    for words in (
        phrases.CHOOSES,
        phrases.RIGHT,
        phrases.WRONG,
        phrases.ALTHOUGH,
        rf"{phrases.SECOND_THOUGHT}|\bfinal\b",
        phrases.OR,
    )
)
_WRONG_BEFORE = re.compile(
    rf"(?:{phrases.NOT})(?:[\s(\[\"']|\b(?:be|in|the|option|pick|choose|l'option|la|a|o|az|to)\b)*$",
    re.IGNORECASE,
)
_DENIAL = re.compile(rf"{phrases.NOT}|{phrases.NOT_AFTER}", re.IGNORECASE)
# What is said of an option at once: a few words, which end at a sign or at the next label.
_REMARK = re.compile(
    r"[\s)\]\"'”»」』】]*(?:[-–—] )?((?:(?![A-J]\b)[\p{L}\p{M}'’]{1,16}+ ?){1,4})(?=([A-J]\b)?)"
)
_ANOTHER = re.compile(r"(\S*) ?\(?\b[A-J](?:[:.)]|$)")
# What is in brackets right after an option is its translation or its unit.
_GLOSS = re.compile(r"^[)\] ]*\([^()]*\)")


class Firmness(IntEnum):
    # An option's text in the prose.
    IN_PASSING = 0
    # A label of which something is said, as in "Option A lies in the north".
    REMARKED_ON = 1
    # An option's text that ends the reply's first or last sentence.
    STATED_BY_TEXT = 2
    # A label with its option's text, amid a sentence.
    IN_FULL = 3
    # A label after which its sentence has only a verb, a reason, or the option in other words.
    NEARLY_STATED = 4
    # A label that ends its sentence, with its text or without.
    STATED = 5


def choice_among(text: str, mentions: Sequence[Mention], options: Sequence[str]) -> int | None:
    """The option that the mentions in this text choose, if they choose one."""
    ends = sentence_ends(text.rstrip(" .!。।\n"))

    def sentence(mention: Mention) -> int:
        return bisect_left(ends, mention.start)

    def is_last(mention: Mention) -> bool:
        """Whether it is in the last sentence, and that is not cut off."""
        is_whole = (
            re.search(r"[.!。।]\W*$", text[mention.end - 1 :][-20:])
            or not (words_in(mention.lead) or (mention.lead.endswith("(") and not mention.after))
            or _is_led(mention)
        )
        return bisect_left(ends, mention.end) == len(ends) and bool(is_whole)

    rejected = _rejected(text, mentions)
    left = [one for one in mentions if one not in rejected]
    undecided = _listed(text, mentions) | _joined(text, left)
    kept = [one for _, own in groupby(left, sentence) for one in _voice(list(own), undecided)]
    firmness = {one: _firmness(one, options, sentence(one) == 0, is_last(one)) for one in kept}
    level = max(firmness.values(), default=Firmness.IN_PASSING)
    announced = list(filter(_is_announced, kept))
    if level <= Firmness.REMARKED_ON and not announced:
        # Amid a calculation, a number is an option's only by chance.
        kept = [
            one
            for one in kept
            if one.by_label or not text[one.start].isdigit() or not sentence(one) or is_last(one)
        ]
        rivals = {one.option for one in left if one.by_label or level == Firmness.IN_PASSING}
        if not kept or (len(rivals) > 1 and (level == Firmness.IN_PASSING or undecided)):
            return None
    firmest = [
        one for one in kept if firmness[one] == level or (one in announced and _REVISES.search(one.lead))
    ]
    firmest = [one for one in firmest if one in announced] or firmest
    first = firmest[0]
    last = firmest[-1]
    opens = sentence(first) == 0 or (first == mentions[0] and _follows_a_colon(first))
    is_alone = opens and not words_in(first.lead)
    if (
        len({one.option for one in firmest}) == 1
        or last in announced
        or (is_last(last) and level > Firmness.REMARKED_ON and not is_alone)
    ):
        return last.option
    walks_through = level < Firmness.NEARLY_STATED and [one.option for one in firmest[:2]] == [0, 1]
    return first.option if opens and not walks_through else announced[-1].option if announced else None


def announced_in(line: str, options: Sequence[str], needs_the_word: bool = False) -> int | None:
    """The option whose label a line gives first, as a heading or as the end of a sentence.

    What follows the label does not matter. Unless "answer" comes before it, the line must give no other.
    """
    mention = next((one for one in mentions_in(line, options) if one.by_label), None)
    if mention is None or _rejected(line, [mention]) or phrases.OF_ANOTHER.search(mention.lead[-25:]):
        return None
    # Many languages put the verb of "the answer is B" last.
    verb = r"(?: \w+(?=[:.፡]))?" if _ANSWER.search(mention.lead) else ""
    label = re.match(rf"\w+{verb}(?:([:፡]) ?\S|[.!]? ?$|[.)] ?\S| [-–—(])", line[mention.start :])
    others = list(_ANOTHER.finditer(line, mention.start + 1))
    if not label or any(_OR.search(found[1]) or found.start() < mention.start + 4 for found in others):
        return None
    if _ANSWER.search(mention.lead):
        return None if _ANSWER.search(line, mention.end) and others else mention.option
    is_led = label[1] or words_in(mention.before) <= 5
    return mention.option if is_led and not others and not needs_the_word else None


def _firmness(mention: Mention, options: Sequence[str], is_first: bool, is_last: bool) -> Firmness:
    trail = _GLOSS.sub("", mention.trail)
    more = words_in(trail)
    if not mention.by_label:
        is_stated = (
            is_first or _follows_a_colon(mention) or (is_last and mention.trail != mention.after)
        ) and more <= 1.5
        return Firmness.STATED_BY_TEXT if is_stated else Firmness.IN_PASSING
    # A reply may be cut off just after "Option C".
    if not more and (is_first or is_last or mention.trail != mention.after):
        return Firmness.STATED
    is_set_off = re.match(r"[):\]]| [-–—(]", trail) and not mention.by_text
    if (
        (0 < more <= 1.5 and words_in(mention.lead))
        or (is_set_off and more <= 1.5 * words_in(options[mention.option]) + 1)
        or (re.match(r"[)\]]?[,;、]", trail) and (_is_led(mention) or is_first))
        or (_is_led(mention) and (is_first or is_set_off or mention.by_text))
    ):
        return Firmness.NEARLY_STATED
    return Firmness.IN_FULL if mention.by_text or _is_announced(mention) else Firmness.REMARKED_ON


def _voice(sentence: list[Mention], undecided: set[Mention]) -> list[Mention]:
    """Of a sentence's mentions, those that speak for it. One that weighs several options alike has none."""
    counts_off = len({one.option for one in sentence if one.by_label}) > 2
    mentions = [
        one
        for one in sentence
        if one not in undecided and (not counts_off or one == sentence[0] or _is_announced(one))
    ]
    for is_firmer in (
        lambda one: True,
        lambda one: one.by_label,
        lambda one: one.by_label and one.by_text,
        lambda one: one.by_label and _follows_a_colon(one),
        _is_announced,
    ):
        if len({one.option for one in filter(is_firmer, mentions)}) == 1:
            return list(filter(is_firmer, mentions))
    return [one for one in mentions if not one.by_label or (one.by_text and not words_in(one.before))]


def _is_led(mention: Mention) -> bool:
    """Whether words lead up to it, so that it is not the subject of a remark."""
    return words_in(mention.lead) > 2 or _follows_a_colon(mention)


def _follows_a_colon(mention: Mention) -> bool:
    return re.search(r":[\s(\[\-•\"“]*$", mention.before) is not None


def _is_announced(mention: Mention) -> bool:
    lead = mention.before.rstrip("\n (-•").rpartition("\n")[2] if _follows_a_colon(mention) else mention.lead
    found = list(_ANSWER.finditer(lead))
    is_near = found and words_in(lead[found[-1].end() :]) <= 3
    # "Answer D is too broad" only names it.
    is_a_name = found and not lead[found[-1].end() :].strip(" (") and words_in(mention.trail) > 1.5
    return bool((is_near and not is_a_name) or (_judged(mention) > 0 and not _is_conceded(mention)))


def _is_conceded(mention: Mention) -> bool:
    """Whether it is in an opening clause such as "Although B is right,", whose praise is no verdict."""
    opening, *rest = re.split("[,、،]", f"{mention.lead} {mention.trail}")
    return bool(rest and len(opening) > len(mention.lead) and _ALTHOUGH.search(opening))


def _judged(mention: Mention) -> int:
    """1 if the next few words call the option right, -1 if they deny it or call it wrong, and else 0."""
    # A capital starts the option's own words.
    if not (remark := _REMARK.match(mention.after)) or remark[1][0].isupper():
        return 0
    # In "B and not A", the denial is of the other.
    words = _WRONG_BEFORE.sub("", remark[1]) if remark[2] else remark[1]
    denial = _DENIAL.search(words)
    praise = _RIGHT.search(words)
    if _WRONG.search(words) or (denial and (praise or words_in(words[: denial.start()]) <= 1)):
        return -1
    return int(bool(praise) and words_in(words[: praise.start()]) <= 2 + mention.by_label)


def _rejected(text: str, mentions: Sequence[Mention]) -> set[Mention]:
    rejected = {
        one
        for one in mentions
        if _WRONG_BEFORE.search(one.before[-40:])
        or _judged(one) < 0
        or (re.search(r": ?\(?$", one.lead) and phrases.OF_ANOTHER.search(one.lead[-25:]))
    }
    for first, second in reversed(list(pairwise(mentions))):  # as in "B and D are wrong"
        if (
            second in rejected
            and _are_joined(text, first, second)
            and re.match(r"[^\n.]*?\bare ", second.after)
        ):
            rejected.add(first)
    return rejected


def _are_joined(text: str, first: Mention, second: Mention) -> bool:
    """Whether two options are hedged: given alike, with only signs or one short word between."""
    between = text[first.end : second.start] if second.start - first.end < 20 else "\n"
    is_near = (
        re.fullmatch(r"[ ,;/&、()\"'“”]*[^\s\d.,;:!?。、()=]{0,6}[ (\"'“”]*", between)
        and words_in(between) <= 1
    )
    is_alike = first.by_label == second.by_label and (
        first.after[:1] != ")" or second.by_text or second.after[:1] == ")"
    )
    return bool(is_near) and is_alike and first.option != second.option


def _joined(text: str, mentions: Sequence[Mention]) -> set[Mention]:
    return {one for pair in pairwise(mentions) if _are_joined(text, *pair) for one in pair}


def _listed(text: str, mentions: Sequence[Mention]) -> set[Mention]:
    """The options that are set out in turn, each at the head of a line and after the same word, if any."""
    heads: dict[tuple[bool, str], list[Mention]] = {}
    for one in mentions:
        if head := re.fullmatch(r"[\W\d]*?(\w*)(:?)[\s(\[]*", one.before.rpartition("\n")[2][-30:]):
            # "Wrong: A" and "Right: C" are alike too, unless the words are known.
            is_known = head[2] and (_ANSWER.search(head[1]) or phrases.OF_ANOTHER.search(head[1]))
            heads.setdefault((one.by_label, head[2] or head[1].casefold()), []).extend(
                [] if is_known else [one]
            )
    listed: set[Mention] = set()
    for first, second in chain(*map(pairwise, heads.values())):
        between = text[first.end : second.start]
        is_next = not words_in(between.partition("\n")[2].rpartition("\n")[0])
        is_close = first.by_text and "\n\n" not in between
        is_alike = is_next and (is_close or (_is_bare(second) and first.by_text == second.by_text))
        # A verdict on a line of its own may come before remarks on the other options, or after them.
        is_a_verdict = (_is_bare(first) and first not in listed and not is_alike) or (
            not is_next and _follows_a_colon(second)
        )
        if second.option > first.option and not is_a_verdict:
            listed |= {first, second}
    return listed


def _is_bare(mention: Mention) -> bool:
    """Whether nothing follows it on its line."""
    return not words_in(_GLOSS.sub("", mention.after.partition("\n")[0]))
