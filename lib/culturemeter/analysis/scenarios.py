"""Coverage over the paper's sets of languages, and what it would be with no transfer or perfect transfer."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from culturemeter.analysis.accuracy import domains_to_balance
from culturemeter.analysis.coverage import THRESHOLD, coverage_in, covered, smooth, total
from culturemeter.analysis.estimate import Row, undefined, with_shares
from culturemeter.analysis.frames import validated
from culturemeter.analysis.intervals import RESAMPLES
from culturemeter.analysis.marks import marked
from culturemeter.analysis.panel import Panel, panels
from culturemeter.errors import one_of
from culturemeter.load.columns import with_columns
from culturemeter.load.languages import checked_language, english_among, language_key
from culturemeter.load.names import Names, as_list, as_mapping

METRICS = ("total", "smooth")
_REFERENCES = ("independent", "perfect_transfer")


def scenario_coverage(
    answers: pd.DataFrame,
    metric: str = "total",
    threshold: float = THRESHOLD,
    by: Names = ("model",),
    *,
    pretraining: Mapping[str, Names] | None = None,
    western_languages: Names = None,
    weighting: str = "released",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """Total or Smooth Coverage in the paper's four scenarios.

    They are all languages, the model's pre-training languages, the Western ones, and English with the others.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    metric : {"total", "smooth"}
        Which coverage to give.
    threshold : float
        The share of an entity's questions in a language that must be right for it to be covered.
    by : str or list of str
        The columns to group by.
    pretraining : mapping, optional
        More models' pre-training languages, as in {"my-model": ["en", "de"]}.
    western_languages : str or list of str, optional
        They take the place of the benchmark's Western languages.
    weighting : {"released", "balanced"}
        `released` scales a sample up to the benchmark. `balanced` also counts each domain equally.
    resamples : int
        The bootstrap's number of draws.
    seed : int
        The seed of the random draws.

    Returns
    -------
    DataFrame
        A row per model and `scenario`: `estimate`, `se`, `df`, `low`, `high`, `n` and `note`. `independent`
        and `perfect_transfer` are references at the same accuracy. They are not given for the balanced
        weighting, or for partial scores.

    Notes
    -----
    The scenarios are those of Tanwar et al. (2025). The references are the expectations for a model whose
    answers are independent, and for one that knows each fact everywhere or guesses.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.scenario_coverage(answers)[["scenario", "estimate"]].round(3)
                      scenario  estimate
    0                      all     0.001
    1              pretraining     0.127
    2                  western     0.167
    3  english_and_non_western     0.006
    """
    rows, by = validated(answers, ["model", *as_list(by)])
    is_total = one_of("metric", metric, METRICS) == "total"
    measure = total(threshold) if is_total else smooth(resamples, seed)
    to_balance = domains_to_balance(rows, by, weighting)
    table = pretraining_languages(pretraining)
    trained_on = dict(zip(table["model"], table["languages"], strict=True))
    results = []
    for key, panel in panels(rows, by):
        western = panel.groups.western_languages(panel.columns, western_languages)
        # A label such as "model (int8)" has the plain model's pre-training.
        pretrained_on = trained_on.get(
            key["model"], trained_on.get(re.sub(r" \(.*\)$", "", str(key["model"])))
        )
        for scenario, languages in _scenarios(panel.columns, western, pretrained_on).items():
            if isinstance(languages, str):
                result: Row = undefined(languages)
            else:
                result = coverage_in(panel, languages, measure, to_balance(key))
                if not np.isnan(result["estimate"]) and not to_balance(key):
                    result |= references(
                        panel.within(languages), panel.chance, threshold if is_total else None
                    )
            results.append(key | {"scenario": scenario} | result)
    estimates = pd.DataFrame(results).assign(weighting=weighting)
    counts = ["numerator", "denominator"] if is_total else ["left_out"]
    estimates = with_columns(estimates, "languages", *counts, *_REFERENCES)
    return marked(with_shares(estimates, "estimate", *_REFERENCES), answers)


def pairwise_coverage(
    answers: pd.DataFrame,
    threshold: float = THRESHOLD,
    by: Names = ("model",),
    *,
    weighting: str = "released",
) -> pd.DataFrame:
    """Total Coverage for every pair of languages, as `language` and `other`.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    threshold : float
        The share of an entity's questions in a language that must be right for it to be covered.
    by : str or list of str
        The columns to group by.
    weighting : {"released", "balanced"}
        `released` scales a sample up to the benchmark. `balanced` also counts each domain equally.

    Returns
    -------
    DataFrame
        A row per model, `language` and `other`, with the columns of `total_coverage`.

    Notes
    -----
    The metric is that of Tanwar et al. (2025).

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.example_answers({"a": [4, 3], "b": [4, 1], "c": [1, 1], "d": [3, 1]}, ["en", "hi"])
    >>> cm.pairwise_coverage(answers)[["language", "other", "estimate"]].round(2)
      language other  estimate
    0       hi    en      0.33
    """
    rows, by = validated(answers, by)
    measure = total(threshold)
    to_balance = domains_to_balance(rows, by, weighting)
    results = [
        key | {"language": pair[-1], "other": pair[0]} | coverage_in(panel, pair, measure, to_balance(key))
        for key, panel in panels(rows, by)
        for pair in combinations(panel.columns, min(2, len(panel.columns)))
    ]
    estimates = with_columns(pd.DataFrame(results).assign(weighting=weighting), "numerator", "denominator")
    return marked(with_shares(estimates, "estimate"), answers)


def pretraining_languages(more: Mapping[str, Names] | None = None) -> pd.DataFrame:
    """Models' pre-training languages with their sources. `more` adds models or overrides them."""
    given = [
        {
            "model": model,
            "languages": [checked_language(name) for name in as_list(languages)],
            "source": "given by the user",
        }
        for model, languages in as_mapping("pretraining", more).items()
    ]
    table = pd.read_csv(Path(__file__).with_name("pretraining.csv"), converters={"languages": str.split})
    return pd.DataFrame(table.to_dict("records") + given).drop_duplicates("model", keep="last")


def references(panel: Panel, guessing: float, threshold: float | None) -> dict[str, float]:
    """Expected Total Coverage (or Smooth, with no threshold) of two imagined models as accurate as this one.

    The first gets each answer right independently, at each language's accuracy. The second knows a share of
    the entities in every language, and guesses independently on the rest. It needs chance to be known.
    """
    if not np.allclose(right := panel.scores * panel.asked, right.round()):  # they count right answers
        return {}
    accuracies = np.average(panel.scores, axis=0, weights=panel.weight)
    questions = int(np.median(panel.asked))
    independent = {"independent": _expected(_extremes(accuracies, questions), threshold)}
    if np.isnan(guessing) or guessing == 1:
        return independent
    known = max(0.0, (accuracies.mean() - guessing) / (1 - guessing))
    guessed = _extremes(np.full(len(accuracies), min(guessing, accuracies.mean())), questions) * (1 - known)
    guessed[-1, -1] += known
    return independent | {"perfect_transfer": _expected(guessed, threshold)}


def _extremes(accuracies: np.ndarray, questions: int) -> np.ndarray:
    """The chance of each lowest (row) and highest (column) count of right answers over the languages."""
    below = stats.binom.cdf(np.arange(-1, questions + 1)[:, None], questions, accuracies.clip(0, 1))
    all_between = (below[None, 1:] - below[:-1, None]).clip(0).prod(axis=2)
    return -np.diff(np.diff(all_between, axis=1, prepend=0), axis=0, append=0)


def _expected(extremes: np.ndarray, threshold: float | None) -> float:
    scores = np.linspace(0, 1, len(extremes))
    if threshold is None:
        return float((extremes[:, 1:] * scores[:, None] / scores[1:]).sum() / extremes[:, 1:].sum())
    is_covered = covered(scores, threshold)
    return float(extremes[is_covered].sum() / extremes[:, is_covered].sum())


def _scenarios(
    languages: list[str], western: list[str], trained_on: Sequence[str] | None
) -> dict[str, list[str] | str]:
    """Each scenario's languages, or the reason that it has none."""
    english = english_among(languages)
    others = [language for language in languages if language not in western]
    pretraining = [
        language for language in languages if language_key(language) in map(language_key, trained_on or [])
    ]
    no_own = (
        "pre-training unknown"
        if trained_on is None
        else f"{'just one' if pretraining else 'no'} pre-training language"
    )
    return {
        "all": languages,
        "pretraining": pretraining if len(pretraining) > 1 else no_own,
        "western": western,
        "english_and_non_western": list(dict.fromkeys(english + others))
        if english
        else "English was not asked",
    }
