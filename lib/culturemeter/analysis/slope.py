"""The slope of knowledge of a nation on competence in its language."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from culturemeter.analysis.breakdowns import breakdown
from culturemeter.analysis.cells import balanced_table, table_shifts
from culturemeter.analysis.design import ONLY_AT_HOME, comparable, local_languages
from culturemeter.analysis.estimate import EPSILON, Row, undefined, with_shares
from culturemeter.analysis.frames import validated
from culturemeter.analysis.intervals import degrees_of_freedom, fieller
from culturemeter.analysis.marks import marked
from culturemeter.analysis.panel import Panel, panels
from culturemeter.analysis.significance import t_test
from culturemeter.load.names import Names

Native = Mapping[str, Sequence[str]]

MARGIN = 0.25
# Every order of up to seven languages is tried. With more, this many are drawn.
PERMUTATIONS = 5040
_ABOUT = {"weighting": "balanced", "unit": "languages", "shares": ""}
_FEWEST_LANGUAGES = 4
_TOO_FEW = "it takes the nations of four languages or more"


class Fit(NamedTuple):
    """Per nation with a language of its own, each level as weights on the table's `cells` that are fitted."""

    nations: list[str]
    languages: list[str]
    competence: np.ndarray
    knowledge: np.ndarray
    cells: np.ndarray
    values: np.ndarray


def knowledge_and_competence(
    answers: pd.DataFrame, *, native_languages: Mapping[str, Names] | None = None
) -> pd.DataFrame:
    """Per model and nation: accuracy on it in other languages, and in its language on other nations.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    native_languages : mapping, optional
        Changes to the nations' own languages, as in {"India": ["Hindi", "English"]}.

    Returns
    -------
    DataFrame
        A row per model and `nation`, with its own `languages`, the `competence` in those, and the `knowledge`
        of it.

    Notes
    -----
    Both come from one additive fit to the cells in which a nation is asked about in a foreign language, with
    equal domains.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.knowledge_and_competence(answers)[["nation", "competence", "knowledge"]].head(2).round(2)
      nation  competence  knowledge
    0    USA        0.52       0.45
    1    GBR        0.52       0.45
    """
    rows, by = validated(answers)
    points = []
    for key, panel in panels(rows, by):
        native = panel.groups.native_languages(panel.nations, panel.answered, native_languages)
        points.append(levels_of(panel, native).assign(**key))
    levels = pd.concat(points, ignore_index=True)[["model", "nation", "languages", "competence", "knowledge"]]
    # A level of knowledge spans all the other languages, so its mark is that of the model as a whole.
    marks = marked(levels[["model"]].assign(estimate=levels["knowledge"]), answers)["mark"]
    return with_shares(levels.assign(mark=marks), "competence", "knowledge")


def slopes(panel: Panel, native: Native, seed: int) -> Iterator[Row]:
    """Both slopes, pooled and by domain, and that over languages with each nation left out."""
    for result in breakdown(
        "slope", panel, lambda part: slope_over_languages(part, native, seed), family="slope"
    ):
        yield result | _ABOUT
    for result in breakdown(
        "slope_over_facts", panel, partial(slope_over_facts, native=native), family="slope over facts"
    ):
        yield _ABOUT | result
    levels = levels_of(panel, native)
    for nation in levels["nation"]:
        named = {"contrast": "slope_leave_one_out", "nation": nation, "family": f"slope without {nation}"}
        yield named | slope(levels[levels["nation"] != nation], seed) | _ABOUT


def levels_of(panel: Panel, native: Native) -> pd.DataFrame:
    """Each nation's own `languages`, the `competence` in those and the `knowledge` of it."""
    fit = _fit(comparable(panel), native)
    levels = {"competence": fit.competence @ fit.values, "knowledge": fit.knowledge @ fit.values}
    return pd.DataFrame({"nation": fit.nations, "languages": fit.languages, **levels})


def slope_over_languages(panel: Panel, native: Native, seed: int) -> Row:
    """The slope with languages as the observations, which speaks of languages at large."""
    levels = levels_of(panel, native)
    if (points := levels["languages"].nunique()) < _FEWEST_LANGUAGES:
        return undefined(_why_too_few(panel), points)
    return slope(levels, seed)


def slope(levels: pd.DataFrame, seed: int) -> Row:
    """Knowledge regressed on competence. Nations that share a language are one point."""
    points, point = np.unique(levels["languages"].to_numpy(str), return_inverse=True)
    competence, knowledge = (
        np.bincount(point, levels[column].to_numpy(float)) / np.bincount(point)
        for column in ("competence", "knowledge")
    )
    if len(points) < _FEWEST_LANGUAGES:
        return undefined(_TOO_FEW, len(points))
    if np.ptp(competence) < EPSILON:
        return undefined("competence is the same in every language", len(points))
    line = stats.linregress(competence, knowledge)
    result = t_test(line.slope, np.nan_to_num(line.stderr), len(points) - 2, len(points), "languages")
    if "p" in result:
        # The first order is the one that was seen.
        sums = knowledge[_orders(len(points), seed)] @ (competence - competence.mean())
        tails = np.mean(sums <= sums[0] + EPSILON), np.mean(sums >= sums[0] - EPSILON)
        result |= {"p": min(1.0, 2 * float(min(tails))), "test": "permutation"}
    return result


@cache
def _orders(count: int, seed: int) -> np.ndarray:
    if math.factorial(count) <= PERMUTATIONS:
        return np.array(list(permutations(range(count))))
    drawn = np.random.default_rng(seed).permuted(np.tile(np.arange(count), (PERMUTATIONS, 1)), axis=1)
    return np.vstack([np.arange(count), drawn])


def slope_over_facts(panel: Panel, native: Native) -> Row:
    """The same slope for just these languages, with an interval from leaving out one fact at a time.

    The slope is a covariance over the variance of competence. Noise inflates that variance, and so would pull
    the slope towards "decoupled". So the noise is taken out of both, and the interval is Fieller's. Where
    there is none, the estimate is the plain slope.
    """
    kept = comparable(panel)
    fit = _fit(kept, native)
    n = len(np.unique(kept.cluster))
    if len(set(fit.languages)) < _FEWEST_LANGUAGES:
        return undefined(_why_too_few(panel))
    points = [pd.DataFrame(level).groupby(fit.languages).mean() for level in (fit.competence, fit.knowledge)]
    centred = [(level - level.mean()).to_numpy() for level in points]
    competence, knowledge = (level @ fit.values for level in centred)
    if np.ptp(competence) < EPSILON:
        return undefined("competence is the same in every language", n)
    estimate = knowledge @ competence / (competence @ competence)
    shifts = table_shifts(kept)[:, fit.cells]
    of_competence, of_knowledge = (shifts @ level.T for level in centred)
    if np.isnan(of_competence).any():
        return undefined("a nation has a single fact in some domain", n, estimate)
    covariance = knowledge @ competence - (of_knowledge * of_competence).sum()
    variance = competence @ competence - (of_competence**2).sum()
    moves = np.array([of_knowledge @ competence + of_competence @ knowledge, 2 * of_competence @ competence])
    if np.linalg.norm(moves[0]) < EPSILON:
        return undefined("the clusters do not vary", n, estimate)
    df = degrees_of_freedom(((moves[0] - estimate * moves[1]) ** 2).clip(EPSILON**2))
    spread = moves @ moves.T * special.stdtrit(df, 0.975) ** 2
    if variance <= 0 or not (ends := fieller(covariance, variance, spread)):
        return undefined("competence is not shown to differ between the languages", n, estimate)
    # The slope is 0 just where the covariance is, so this error gives the test that the interval inverts.
    result = t_test(covariance / variance, float(np.linalg.norm(moves[0])) / variance, df, n)
    return result | {"low": ends[0], "high": ends[1]}


def _fit(panel: Panel, native: Native) -> Fit:
    """One additive fit to the cells where a nation is asked about in a foreign language.

    Plain means would slope down by themselves: a nation whose language is strong would lose that language
    from its mean.
    """
    table = balanced_table(panel)
    nations = np.array(panel.nations)
    languages = np.array(panel.columns)
    home = np.array([np.isin(languages, native[nation]) for nation in nations], bool).reshape(table.shape)
    foreign = ~home & ~np.isnan(table)
    (row, column) = np.nonzero(foreign)
    rows = foreign.any(axis=1)
    columns = foreign.any(axis=0)
    design = np.hstack([np.eye(len(nations))[row], np.eye(len(languages))[column]])
    is_native = home & columns
    shown = rows & is_native.any(axis=1)
    if not shown.any() or np.linalg.matrix_rank(design) < rows.sum() + columns.sum() - 1:
        return Fit([], [], np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0, int), np.zeros(0))
    of_nation, of_language = np.split(np.linalg.pinv(design, 1e-10), [len(nations)])
    return Fit(
        nations[shown].tolist(),
        [" ".join(languages[spoken]) for spoken in is_native[shown]],
        of_nation[rows].mean(axis=0)
        + is_native[shown] @ of_language / is_native[shown].sum(axis=1, keepdims=True),
        of_nation[shown] + of_language[columns].mean(axis=0),
        np.flatnonzero(foreign),
        table[foreign],
    )


def _why_too_few(panel: Panel) -> str:
    if local_languages(panel):
        return f"{ONLY_AT_HOME}, so competence in it is unknown"
    lacks_a_domain = np.isnan(balanced_table(panel)).all(axis=1).any()
    return _TOO_FEW + (", each with every domain" if lacks_a_domain else "")
