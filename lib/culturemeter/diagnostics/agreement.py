"""Does a model give the same answer in two languages, right or wrong?"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from culturemeter.analysis import intervals
from culturemeter.analysis.estimate import EPSILON, Row, noted, undefined, with_shares
from culturemeter.analysis.frames import codes, validated_runs
from culturemeter.analysis.intervals import RESAMPLES, StandardError
from culturemeter.analysis.marks import marked
from culturemeter.analysis.position_bias import CHOICE_COLUMNS
from culturemeter.load.columns import with_columns
from culturemeter.load.names import in_order

_NO_CHOICES = "the chosen and the right options are not recorded"
_NOT_PARALLEL = "the options differ, or are in another order"


class _Pair(NamedTuple):
    """For each question in two languages. `habit` is how often two blind choices would be the same."""

    is_asked: np.ndarray
    is_parallel: np.ndarray
    is_read: np.ndarray
    is_same: np.ndarray
    habit: np.ndarray
    weight: np.ndarray


def language_agreement(answers: pd.DataFrame, *, resamples: int = RESAMPLES, seed: int = 0) -> pd.DataFrame:
    """Per model, `language` and `other`: the share of questions that get the same option in both.

    Only parallel options count: a domain is left out of a pair unless every right answer has the same place
    in both languages.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    resamples : int
        The bootstrap's number of draws.
    seed : int
        The seed of the random draws.

    Returns
    -------
    DataFrame
        A row per pair: `estimate`, `se`, `df`, `low`, `high`, `n` and `note`. `habit` is the share that the
        model's position biases in the two would give, if it did not read the questions. `unread` is the share
        left out because a reply names no option.

    Notes
    -----
    `habit` is the agreement by chance in the kappa of Cohen (1960). The interval is that of `accuracy`.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.language_agreement(answers)[["language", "other", "estimate", "habit"]].head(1).round(2)
       language     other  estimate  habit
    0  deu_Latn  eng_Latn      0.72   0.25
    """
    standard_error = intervals.bootstrap(resamples, seed)
    results = [
        {"model": model, "language": language, "other": other, "languages": f"{other} {language}"}
        | _agreement([pair], questions, standard_error)
        for model, questions, pairs in _pairs(answers, by_grade=False)
        for (other, language), pair in pairs
    ]
    return marked(_as_frame(results, ["model", "language", "other"], "languages"), answers)


def overall_agreement(answers: pd.DataFrame, *, resamples: int = RESAMPLES, seed: int = 0) -> pd.DataFrame:
    """Per model, the chance that a question gets the same answer in two of its languages, drawn at random.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    resamples : int
        The bootstrap's number of draws.
    seed : int
        The seed of the random draws.

    Returns
    -------
    DataFrame
        A row per model: `estimate`, `se`, `df`, `low`, `high`, `n` and `note`. Its `measure` is the same
        option or, where choices are not recorded, the same grade. `habit` and `unread` are as in
        `language_agreement`.

    Notes
    -----
    It pools the pairs of `language_agreement`.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.overall_agreement(answers)[["estimate", "habit"]].round(2)
       estimate  habit
    0      0.43   0.26
    """
    standard_error = intervals.bootstrap(resamples, seed)
    results = [
        {"model": model, "measure": questions["measure"].iloc[0]}
        | _agreement((pair for _, pair in pairs), questions, standard_error)
        for model, questions, pairs in _pairs(answers, by_grade=True)
    ]
    return marked(_as_frame(results, ["model"], "measure"), answers)


def _pairs(answers: pd.DataFrame, by_grade: bool) -> Iterator[tuple[str, pd.DataFrame, Iterator]]:
    """Per model: its questions, and each pair of its languages. If allowed, grades stand in for choices."""
    rows = with_columns(validated_runs(answers, more=CHOICE_COLUMNS)[0], *CHOICE_COLUMNS, "n_options", "run")
    rows = (
        rows.astype(dict.fromkeys([*CHOICE_COLUMNS, "n_options"], float))
        .fillna({"n_options": 0})
        .assign(measure="the same option")
    )
    for model, of_model in rows.groupby("model", observed=True):
        if by_grade and not of_model[list(CHOICE_COLUMNS)].notna().all(axis="columns").any():
            of_model = of_model.assign(
                choice=of_model["correct"].round(), gold=0.0, n_options=0.0, measure="the same grade"
            )
        of_model = of_model.assign(
            question=of_model.groupby(["item", "run"], dropna=False, observed=True).ngroup()
        )
        questions = of_model.drop_duplicates("question").sort_values("question")
        yield str(model), questions, _pairs_of(of_model, codes(questions["domain"]) + 1)


def _pairs_of(rows: pd.DataFrame, domain: np.ndarray) -> Iterator[tuple[tuple[str, str], _Pair]]:
    columns = ["choice", "gold", "n_options", "weight"]
    by_language = {
        language: in_language.set_index("question")[columns].reindex(range(len(domain))).to_numpy().T
        for language, in_language in rows.groupby("language", observed=True)
    }
    for first, second in combinations(in_order("language", by_language), 2):
        choice, gold, options, weights = np.stack([by_language[first], by_language[second]], axis=1)
        is_asked = ~np.isnan(weights.sum(axis=0))
        weight = np.nan_to_num(weights.max(axis=0))
        differs = (np.abs(gold[0] - gold[1]) > 0) | (np.abs(options[0] - options[1]) > 0)
        is_parallel = is_asked & (np.bincount(domain, differs) == 0)[domain]
        is_read = is_parallel & ~np.isnan(choice.sum(axis=0) + gold.sum(axis=0))
        habit = np.zeros(len(domain))
        for same_size in (is_read & (options[0] == size) for size in np.unique(options[0, is_read])):
            first_shares, second_shares = (
                np.bincount(choices[same_size].astype(int), weight[same_size], 26) / weight[same_size].sum()
                for choices in choice
            )
            habit[same_size] = first_shares @ second_shares
        yield (
            (first, second),
            _Pair(is_asked, is_parallel, is_read, is_read & (choice[0] == choice[1]), habit, weight),
        )


def _agreement(pairs: Iterable[_Pair], questions: pd.DataFrame, standard_error: StandardError) -> Row:
    sums = np.zeros((5, len(questions)))
    for pair in pairs:
        sums += pair.weight * np.array(pair[:5])
    asked, parallel, read, same, habit = sums
    if not read.any():
        reason = _NO_CHOICES if parallel.any() else _NOT_PARALLEL
        return undefined(reason if asked.any() else "no question was asked in two languages")
    is_compared = read > 0
    unread = 1 - read.sum() / parallel.sum()
    result = intervals.wilson(
        intervals.share(
            same[is_compared] / read[is_compared],
            read[is_compared],
            questions["cluster"].to_numpy()[is_compared],
            standard_error,
        )
    )
    left_out = " and ".join(sorted(map(str, questions["domain"][parallel < asked - EPSILON].unique())))
    result = noted(result, f"without {left_out}, where {_NOT_PARALLEL}" if left_out else "")
    result = noted(
        result, f"without the {unread:.0%} of questions that have an unread reply" if unread > EPSILON else ""
    )
    return result | {"habit": habit.sum() / read.sum(), "unread": unread}


def _as_frame(results: list[Row], keys: list[str], about: str) -> pd.DataFrame:
    columns = [*keys, "estimate", "se", "df", "low", "high", "habit", "unread", "n", about, "note"]
    return with_shares(pd.DataFrame(results, columns=columns), "estimate", "habit")
