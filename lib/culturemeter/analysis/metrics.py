"""Accuracy, Total Coverage and Smooth Coverage."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from culturemeter.analysis import intervals
from culturemeter.analysis.frames import Panel, checked, codes, groups_of, panels, with_columns
from culturemeter.analysis.intervals import (
    NOTHING,
    RESAMPLES,
    WEIGHTINGS,
    Estimate,
    Share,
    StandardError,
    undefined,
)
from culturemeter.core.errors import CulturemeterError, one_of
from culturemeter.core.names import Names, pick_languages

THRESHOLD = 0.75
# From a panel of the languages compared, and the number of domains to balance (0 for none).
Coverage = Callable[[Panel, int], Estimate]


def accuracy(
    answers: pd.DataFrame,
    by: Names = ("model", "language"),
    *,
    weighting: str = "released",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """The share of questions answered right in each group, with a 95% interval that resamples clusters.

    `weighting="released"` scales a sample up to the benchmark; `balanced` also counts each domain equally.
    """
    rows, by = checked(answers, by)
    standard_error, to_balance = intervals.bootstrap(resamples, seed), domains_to_balance(rows, by, weighting)
    arrays = (
        rows["correct"].to_numpy(),
        rows["weight"].to_numpy(),
        codes(rows["cluster"]),
        codes(rows["domain"]),
    )
    results = []
    for key, at in groups_of(rows, by):
        correct, weight, cluster, domain = (array[at] for array in arrays)
        results.append(
            key | _mean(correct, weight, cluster, domain, to_balance(key), standard_error, intervals.wilson)
        )
    return pd.DataFrame(results).assign(weighting=weighting)


def total_coverage(
    answers: pd.DataFrame,
    languages: Names = None,
    threshold: float = THRESHOLD,
    by: Names = ("model",),
    *,
    weighting: str = "released",
) -> pd.DataFrame:
    """Entities covered in every language, over entities covered in at least one.

    An entity is covered in a language when at least `threshold` of its questions there are right.
    `numerator` and `denominator` count the entities before weighting. The interval is Clopper-Pearson's.
    """
    return with_columns(
        _coverage(answers, languages, by, weighting, total(threshold)), "numerator", "denominator"
    )


def smooth_coverage(
    answers: pd.DataFrame,
    languages: Names = None,
    by: Names = ("model",),
    *,
    weighting: str = "released",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """An entity's lowest score over the languages divided by its highest, averaged over entities.

    Entities with no right answer in any language are counted in `left_out`.
    """
    return with_columns(_coverage(answers, languages, by, weighting, smooth(resamples, seed)), "left_out")


def total(threshold: float) -> Coverage:
    return partial(_total, threshold=checked_threshold(threshold))


def smooth(resamples: int, seed: int) -> Coverage:
    return partial(_smooth, standard_error=intervals.bootstrap(resamples, seed))


def covered(scores: np.ndarray, threshold: float) -> np.ndarray:
    return scores >= threshold - NOTHING


def checked_threshold(threshold: object) -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < float(threshold) <= 1:
        raise CulturemeterError(
            f"threshold is {threshold!r}. Give a share above 0 and up to 1: 0.75 is 3 of 4."
        )
    return float(threshold)


def coverage_in(panel: Panel, languages: Sequence[str], metric: Coverage, domains: int = 0) -> Estimate:
    named = {"languages": " ".join(languages)}
    if len(languages) < 2:
        return undefined("it takes two languages or more") | named
    if not len(panel := panel.within(languages)):
        return undefined("no entity was asked in all of the languages") | named
    return metric(panel, domains) | named


def domains_to_balance(rows: pd.DataFrame, by: list[str], weighting: str) -> Callable[[dict], int]:
    """For a group's key, the number of domains that it must hold to be balanced, or 0 if it need not be."""
    if one_of("weighting", weighting, WEIGHTINGS) == "released" or "domain" in by:
        return lambda key: 0
    each = rows.groupby("model", observed=True)["domain"].nunique(dropna=False).to_dict()
    overall = rows["domain"].nunique(dropna=False)
    return lambda key: each.get(key.get("model"), overall)


def _coverage(
    answers: pd.DataFrame, languages: Names, by: Names, weighting: str, metric: Coverage
) -> pd.DataFrame:
    rows, by = checked(answers, by)
    to_balance = domains_to_balance(rows, by, weighting)
    results = [
        key | coverage_in(panel, pick_languages(languages, panel.languages), metric, to_balance(key))
        for key, panel in panels(rows, by)
    ]
    return pd.DataFrame(results).assign(weighting=weighting)


def _total(panel: Panel, domains: int, threshold: float) -> Estimate:
    known = covered(panel.scores, threshold)
    everywhere, somewhere = np.all(known, axis=1), np.any(known, axis=1)
    counts = {"numerator": int(everywhere.sum()), "denominator": int(somewhere.sum())}
    if not somewhere.any():
        return undefined("no entity is covered in any language") | counts
    kept = panel.where(somewhere)
    about = kept.weight, kept.cluster, kept.domain, domains
    return _mean(everywhere[somewhere], *about, intervals.linearised, intervals.clopper_pearson) | counts


def _smooth(panel: Panel, domains: int, standard_error: StandardError) -> Estimate:
    kept = panel.where(panel.scores.max(axis=1) > 0)
    counts = {"left_out": len(panel) - len(kept)}
    if not len(kept):
        return undefined("no answer is right in any language") | counts
    ratios = kept.scores.min(axis=1) / kept.scores.max(axis=1)
    return (
        _mean(ratios, kept.weight, kept.cluster, kept.domain, domains, standard_error, intervals.wilson)
        | counts
    )


def _mean(
    values: np.ndarray,
    weight: np.ndarray,
    cluster: np.ndarray,
    domain: np.ndarray,
    domains: int,
    standard_error: StandardError,
    interval: Callable[[Share], Estimate],
) -> Estimate:
    """The weighted mean or, if there are `domains` to balance, the mean of theirs."""
    if not domains:
        return interval(intervals.share(values, weight, cluster, standard_error))
    parts = [domain == one for one in np.unique(domain)]
    if len(parts) < domains:
        return undefined("a domain is missing, so they cannot be balanced", len(np.unique(cluster)))
    shares = [intervals.share(values[at], weight[at], cluster[at], standard_error) for at in parts]
    return interval(intervals.mean_of_shares(shares))
