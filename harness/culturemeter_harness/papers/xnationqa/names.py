"""Variants that tell a language's wording apart from its spelling of names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from culturemeter_harness.items.variants import lettered
from culturemeter_harness.items.years import parse_year

# From a name's local spelling and its English one, what the prompt shows.
Spelling = Callable[[str, str], str]


def _local(local: str, english: str) -> str:
    return local


def _english(local: str, english: str) -> str:
    return english


def _both(local: str, english: str) -> str:
    return local if local == english else f"{local} ({english})"


def respelled(
    items: pd.DataFrame, entity: Spelling = _local, options: Spelling = _local, in_english: bool = False
) -> pd.DataFrame:
    """The prompts with the entity and the options spelled anew, in their own wording or in English's.

    In every variant the same prompts are missing: those in which the entity does not stand exactly once, and
    those whose options are not English's.
    """
    originals = {row.item: row for row in items[items["language"] == "eng_Latn"].itertuples()}
    changed = {}
    for local in items.itertuples():
        english = originals[local.item]
        if not _can_be_placed(local, english):
            continue
        wording = english if in_english else local
        question, *_, cue = wording.prompt.split("\n")
        question = question.replace(wording.local_name, entity(local.local_name, english.local_name))
        shown = list(map(options, local.options, english.options))
        changed[local.Index] = ("\n".join([question, *lettered(shown), cue]), shown)
    return items.assign(**pd.DataFrame.from_dict(changed, "index", columns=["prompt", "options"]))


def _can_be_placed(local: Any, english: Any) -> bool:
    names_it_once = all(row.prompt.partition("\n")[0].count(row.local_name) == 1 for row in (local, english))
    same_years = list(map(parse_year, local.options)) == list(map(parse_year, english.options))
    return names_it_once and same_years and local.gold == english.gold


VARIANTS = {
    "english_entity": partial(respelled, entity=_english),
    "english_options": partial(respelled, options=_english),
    "english_names": partial(respelled, entity=_english, options=_english),
    "english_wording": partial(respelled, in_english=True),
    "both_spellings": partial(respelled, entity=_both, options=_both),
}
