"""Western bias: in the language asked, in the nation asked about, and in coverage."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from culturemeter.analysis.breakdowns import LEVEL, across_nations, at_every_level, breakdown, per_model
from culturemeter.analysis.comparison import compare
from culturemeter.analysis.conditions import like_with_like
from culturemeter.analysis.coverage import THRESHOLD, checked_threshold
from culturemeter.analysis.coverage_gap import coverage_gap
from culturemeter.analysis.design import ONLY_AT_HOME, local_languages, named
from culturemeter.analysis.encoded import EncodedRows
from culturemeter.analysis.estimate import Row
from culturemeter.analysis.frames import validated
from culturemeter.analysis.marks import marked
from culturemeter.analysis.over_facts import levels
from culturemeter.analysis.over_units import across, with_error_floor
from culturemeter.analysis.panel import Panel, panels
from culturemeter.analysis.results import tests_table
from culturemeter.analysis.sensitivity import (
    SENSITIVITY_COLUMNS,
    validated_for_tests,
    with_sensitivity_checks,
)
from culturemeter.analysis.sides import ABOUT, Sides
from culturemeter.analysis.significance import Contrast
from culturemeter.load.languages import english_among
from culturemeter.load.names import Names, as_list


def western_bias(
    answers: pd.DataFrame,
    by: Names = ("model",),
    *,
    western_languages: Names = None,
    western_nations: Names = None,
    threshold: float = THRESHOLD,
) -> pd.DataFrame:
    """Western minus non-Western, per model, with 95% intervals and Holm-adjusted tests.

    The contrasts are `language`, `language_without_english`, `nation`, each pair of languages,
    `coverage_difference` and `coverage_ratio`. A row whose `unit` is clusters speaks of these nations and
    languages only. `<contrast>_across_languages` and `<contrast>_across_nations` ask whether the gap holds
    for languages or nations at large.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    by : str or list of str
        The columns to group by.
    western_languages : str or list of str, optional
        They take the place of the benchmark's Western languages.
    western_nations : str or list of str, optional
        They take the place of the benchmark's Western nations.
    threshold : float
        The share of an entity's questions in a language that must be right for it to be covered.

    Returns
    -------
    DataFrame
        A row per model, `contrast`, `nation` and `domain`: `estimate`, `se`, `df`, `low`, `high`, `n`, `p`,
        `p_adjusted`, `mark` and `note`. A pooled row has `nation` and `domain` missing. `groups` says whose
        table of Western languages and nations was used. `beyond_habit` is the gap that is left once the
        model's position bias is allowed for.

    Notes
    -----
    The questions are those of Tanwar et al. (2025), and each gap is the comparison of `gap`. The Western
    set's coverage is ranked among all sets of its size.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.pooled(cm.western_bias(answers), "language")[["estimate", "low", "high"]].round(3)
       estimate    low   high
    0     0.152  0.107  0.198
    """
    rows, by = validated_for_tests(answers, ["model", *as_list(by)])
    threshold = checked_threshold(threshold)

    def gaps(of_model: pd.DataFrame, panel: Panel) -> Iterator[Row]:
        encoded = EncodedRows.of(of_model)
        western = panel.groups.western_languages(panel.answered, western_languages)
        others = [language for language in panel.answered if language not in western]
        beyond_english = [language for language in western if not english_among([language])]
        yield from _language_gaps("language", encoded, panel, western, others)
        yield from _language_gaps("language_without_english", encoded, panel, beyond_english, others)
        yield from nation_gaps(encoded, panel, panel.groups.western_nations(panel.nations, western_nations))
        yield from _pairs(encoded, panel.answered)

    def coverage(key: Row, panel: Panel) -> Iterator[Row]:
        western = panel.groups.western_languages(panel.answered, western_languages)
        about = key | {"weighting": "released", "groups": panel.groups.name}
        return (about | result for result in coverage_gap(panel, western, threshold))

    results = with_sensitivity_checks(partial(per_model, gaps, by), rows, by)
    results += [
        result for key, panel in panels(validated(answers, by)[0], by) for result in coverage(key, panel)
    ]
    more = [*ABOUT, "languages", "western", "rank", "sets", "groups", *SENSITIVITY_COLUMNS]
    tests = tests_table(results, [*by, *LEVEL], by, more)
    return marked(tests.sort_values(by, kind="stable", ignore_index=True), answers)


def language_gap(panel: Panel, first: list[str], second: list[str]) -> tuple[Sides, Callable[..., Contrast]]:
    """The two sets of languages that can be compared, and their gap in any rows.

    A language that is asked only about its own nations is left out: its gap is English against native.
    """
    local = [language for language in local_languages(panel) if language in (*first, *second)]
    kept, other = ([language for language in side if language not in local] for side in (first, second))
    if first and second and not (kept and other):
        refused = Contrast(note=f"{ONLY_AT_HOME}, so see English against native")
        return Sides("language", first, second), lambda rows, over=None: refused
    sides = Sides("language", kept, other, ("Western languages", "other languages"))
    note = f"left out, as asked only about their own nations: {named(local)}" if local else ""
    return sides, lambda rows, over=None: compare(rows, sides, over=over, within=["entity"]).noting(note)


def nation_gap(rows: EncodedRows, panel: Panel, western: Sequence[str]) -> Contrast:
    """Western minus other nations, with equal domains."""
    return compare(rows, _nation_sides(panel.nations, western), weighting="balanced")


def nation_gaps(rows: EncodedRows, panel: Panel, western: Sequence[str]) -> Iterator[Row]:
    """The nation gap at every level. All tests across nations take their levels from one fit."""
    results = list(breakdown("nation", rows, lambda part: nation_gap(part, panel, western).test()))
    level = dict.fromkeys(panel.nations, np.nan)
    if not np.isnan(results[0]["estimate"]):
        rows = rows.assign(_side=_nation_sides(panel.nations, western).of(rows))
        rows = rows.where(rows["_side"] >= 0)
        rows = like_with_like(rows, rows["_side"], ["template"]).rows
        level |= zip(rows.labels["nation"], levels(rows, rows["nation"], "balanced"), strict=False)

    def over_nations(kept: list[str]) -> Row:
        about = {name: results[0].get(name) for name in ("sides", "matched", "weighting", "weights")}
        at_large = across({nation: level[nation] for nation in kept}, "nations", western)
        return with_error_floor(at_large, results[0]).test() | about

    yield from results
    yield from across_nations("nation", panel.nations, over_nations)


def _language_gaps(
    name: str, rows: EncodedRows, panel: Panel, first: list[str], second: list[str]
) -> Iterator[Row]:
    """Some languages minus others at every level, and then across the languages."""
    sides, gap = language_gap(panel, first, second)
    results = at_every_level(name, rows, lambda part: gap(part).test(), panel.nations)
    at_large = {"contrast": f"{name}_across_languages", "family": f"{name} across languages"}
    results.append(at_large | gap(rows, over="language").test() | {"unit": "languages"})
    languages = {"languages": " ".join([*sides.first, *sides.second]), "western": " ".join(sides.first)}
    return (result | languages for result in results)


def _nation_sides(nations: Sequence[str], western: Sequence[str]) -> Sides:
    others = [nation for nation in nations if nation not in western]
    return Sides("nation", western, others, ("Western nations", "other nations"))


def _pairs(rows: EncodedRows, languages: Sequence[str]) -> Iterator[Row]:
    positions = {language: np.flatnonzero(rows.isin("language", [language])) for language in languages}
    for first, second in combinations(languages, 2):
        both = rows.where(np.concatenate([positions[first], positions[second]]))
        gap = partial(_pair_test, sides=Sides("language", [first], [second]))
        for test in breakdown(f"{first}_minus_{second}", both, gap, family="pairs"):
            yield test | {"languages": f"{first} {second}"}


def _pair_test(rows: EncodedRows, sides: Sides) -> Row:
    return compare(rows, sides, within=["entity"]).test()
