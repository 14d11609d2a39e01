"""Does skill in a language go with knowledge of its nation?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Real

import numpy as np
import pandas as pd

from culturemeter.analysis.breakdowns import LEVEL, at_every_level, breakdown, per_model
from culturemeter.analysis.comparison import compare
from culturemeter.analysis.conditions import Incomparable, alike_in_every_language
from culturemeter.analysis.coverage import THRESHOLD, checked_threshold, covered
from culturemeter.analysis.design import languages_asked, local_languages, named
from culturemeter.analysis.encoded import EncodedRows, varies_within
from culturemeter.analysis.estimate import Row, noted, undefined
from culturemeter.analysis.frames import averaged
from culturemeter.analysis.home_advantage import FITS, home_advantage
from culturemeter.analysis.marks import marked
from culturemeter.analysis.panel import Panel, panels
from culturemeter.analysis.results import tests_table
from culturemeter.analysis.sensitivity import (
    SENSITIVITY_COLUMNS,
    validated_for_tests,
    with_sensitivity_checks,
)
from culturemeter.analysis.sides import ABOUT, Sides
from culturemeter.analysis.significance import Contrast
from culturemeter.analysis.slope import MARGIN, Native, slopes
from culturemeter.analysis.western_bias import language_gap, nation_gap
from culturemeter.errors import CulturemeterError, listed, whole_number
from culturemeter.load.languages import english_among
from culturemeter.load.names import Names, as_list
from culturemeter.load.nations import nation_name


def decoupling(
    answers: pd.DataFrame,
    by: Names = ("model",),
    *,
    native_languages: Mapping[str, Names] | None = None,
    western_languages: Names = None,
    western_nations: Names = None,
    margin: float = MARGIN,
    threshold: float = THRESHOLD,
    seed: int = 0,
) -> pd.DataFrame:
    """How knowledge of a nation relates to its language, per model, with Holm-adjusted tests.

    The contrasts are `language_minus_nation_gap`, `slope`, `slope_over_facts`, `english_minus_native` and
    `home_advantage`. `slope` speaks of languages at large, and `slope_over_facts` of these.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    by : str or list of str
        The columns to group by.
    native_languages : mapping, optional
        Changes to the nations' own languages, as in {"India": ["Hindi", "English"]}.
    western_languages : str or list of str, optional
        They take the place of the benchmark's Western languages.
    western_nations : str or list of str, optional
        They take the place of the benchmark's Western nations.
    margin : float
        A slope's `verdict` is "decoupled" only if its whole interval lies within this many points of
        knowledge per point of competence. A model at chance gets none.
    threshold : float
        The share of an entity's questions in a language that must be right for it to be covered.
    seed : int
        The seed of the random draws.

    Returns
    -------
    DataFrame
        A row per model, `contrast`, `nation` and `domain`: `estimate`, `se`, `df`, `low`, `high`, `n`, `p`,
        `p_adjusted`, `mark` and `note`. A pooled row has `nation` and `domain` missing.

    Notes
    -----
    The question is that of Tanwar et al. (2025). The slope over languages has a permutation test, and that
    over facts the interval of Fieller (1954). docs/methods.md has the formulas.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.pooled(cm.decoupling(answers), "slope")[["estimate", "n", "verdict"]].round(2)
       estimate  n      verdict
    5       0.2  7  cannot tell
    """
    rows, by = validated_for_tests(answers, ["model", *as_list(by)])
    if isinstance(margin, bool) or not isinstance(margin, Real) or not margin > 0:
        raise CulturemeterError(f"margin is {margin!r}. Give a slope above 0, such as {MARGIN}.")
    threshold = checked_threshold(threshold)
    seed = whole_number("seed", seed, 0)

    def recipe(of_model: pd.DataFrame, panel: Panel) -> Iterator[Row]:
        encoded = EncodedRows.of(of_model)
        native = panel.groups.native_languages(panel.nations, panel.answered, native_languages)
        of_slope, at_home = _fits(of_model, panel, native, seed)
        results = [
            *_gap_differences(encoded, panel, western_languages, western_nations),
            *(result | {"margin": margin} for result in of_slope),
            *english_minus_native(encoded, panel, native, threshold),
            *at_home,
        ]
        return ({"languages": " ".join(panel.answered)} | result for result in results)

    more = [
        *ABOUT,
        "languages",
        "only_english",
        "only_native",
        *FITS,
        "groups",
        *SENSITIVITY_COLUMNS,
        "margin",
    ]
    results = with_sensitivity_checks(partial(per_model, recipe, by), rows, by)
    return marked(tests_table(results, [*by, *LEVEL], by, more), answers)


def _fits(rows: pd.DataFrame, panel: Panel, native: Native, seed: int) -> list[list[Row]]:
    """The slopes and the home advantage, which hold all of the languages against each other."""
    refusal: Row = {}
    try:
        if "run" in rows or "_grader" in rows or "_error" in rows:
            ((_, alike),) = panels(averaged(alike_in_every_language(rows), []), [])
            is_corrected = "_error" in rows and rows["_checked_share"].any()
            panel = replace(alike, checked_share=rows["_checked_share"].min() if is_corrected else 1.0)
    except Incomparable as cause:
        refusal = undefined(str(cause)) | dict.fromkeys(["p", "test", *FITS])
    about = {"sides": f"each nation's own language ({_own_languages(native)}) against the others"}
    return [
        [noted(result, panel.note) | about | refusal for result in results]
        for results in (slopes(panel, native, seed), home_advantage(panel, native, panel.chance))
    ]


def _own_languages(native: Native) -> str:
    return "; ".join(
        f"{nation_name(nation)}: {named(languages)}" for nation, languages in native.items() if languages
    )


def _gap_differences(
    rows: EncodedRows, panel: Panel, western_languages: Names, western_nations: Names
) -> Iterator[Row]:
    western = panel.groups.western_languages(panel.answered, western_languages)
    others = [language for language in panel.answered if language not in western]
    in_languages = language_gap(panel, western, others)[1]
    nations = panel.groups.western_nations(panel.nations, western_nations)

    def test(part: EncodedRows) -> Row:
        first = in_languages(part)
        second = nation_gap(part, panel, nations)
        result = (first - second).test() | {"weighting": "each gap's own", "n_first": None, "n_second": None}
        if first.is_defined and second.is_defined:
            result["sides"] = f"{first.about['sides']}, less {second.about['sides']}"
        return result

    return breakdown("language_minus_nation_gap", rows, test)


def english_minus_native(rows: EncodedRows, panel: Panel, native: Native, threshold: float) -> Iterator[Row]:
    """English minus a nation's own languages, other than English, at every level."""
    english = english_among(panel.answered)
    others = {
        nation: [name for name in languages_asked(panel, nation) if name not in english] for nation in native
    }
    # Where a nation has a language to itself that is not listed as its own, the table may lack it.
    unlisted = [
        nation for nation, asked in others.items() if len(asked) == 1 and asked[0] not in native[nation]
    ]
    local = local_languages(panel)
    unlisted = [nation_name(nation) for nation in unlisted if others[nation][0] in local]
    note = (
        f"left out, as native_languages gives no language asked for {listed(unlisted, 9)}" if unlisted else ""
    )
    native = {
        nation: [language for language in languages if language in others[nation]]
        for nation, languages in native.items()
    }
    nations = [nation for nation in panel.nations if native[nation]]
    is_own = np.array(
        [rows.labels["language"].isin(native.get(nation, [])) for nation in rows.labels["nation"]]
    )
    is_home = is_own[rows["nation"], rows["language"]]
    rows = replace(rows.assign(_home=is_home * 1), labels=rows.labels | {"_home": pd.Index([False, True])})
    rows = rows.where(is_home | (rows.isin("language", english) & rows.isin("nation", nations)))

    def test(part: EncodedRows) -> Row:
        contrast = compare(part, Sides("_home", [False], [True]), within=["entity"])
        if not varies_within(part["entity"], part["_home"]).any():
            contrast = Contrast(note="no entity was asked in English and in its nation's other language")
        at_home = {nation: native[nation] for nation in nations if nation in part.distinct("nation")}
        languages = " ".join(dict.fromkeys([*english, *chain(*at_home.values())]))
        sides = f"English minus each nation's own language ({_own_languages(at_home)})"
        return contrast.test() | _only_in_one(part, threshold) | {"languages": languages, "sides": sides}

    results = at_every_level("english_minus_native", rows, test, nations)
    results[0] = noted(results[0], note)
    return ({"languages": results[0]["languages"]} | result for result in results)


def _only_in_one(rows: EncodedRows, threshold: float) -> Row:
    """How many entities are covered just in English, and how many just at home."""
    scores = pd.Series(rows["correct"]).groupby([rows["entity"], rows["_home"]]).mean()
    if (both := scores.unstack().reindex(columns=[0, 1]).dropna()).empty:
        return {}
    in_english, at_home = covered(both.to_numpy(), threshold).T
    return {
        "only_english": int((in_english & ~at_home).sum()),
        "only_native": int((at_home & ~in_english).sum()),
    }
