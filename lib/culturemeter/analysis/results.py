"""Results as a frame: making it, adjusting its tests, and choosing the rows to show."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from culturemeter.analysis.estimate import Row
from culturemeter.analysis.marks import with_verdicts
from culturemeter.analysis.words import contrast_name
from culturemeter.errors import one_of, unknown
from culturemeter.load.columns import TEXT
from culturemeter.load.names import Names, as_list, plural

_STATISTICS = ["estimate", "se", "df", "low", "high", "n", "p", "p_adjusted", "unit", "test"]
_MOST_NAMED = 4
_FAMILY = ["family", "family_size", "adjusted_within", "adjusted_over"]


def tests_table(
    results: Iterable[Row], keys: Sequence[str], within: Sequence[str] = (), more: Sequence[str] = ()
) -> pd.DataFrame:
    """Tests as a frame, with Holm's adjustment.

    A test's estimate is a difference of shares, unless its row has `shares` empty. Rows with another `family`
    are adjusted apart.

    Parameters
    ----------
    results : iterable of dict
        One for each test.
    keys : sequence of str
        The fields that say which test a row is.
    within : sequence of str
        Those of them whose groups are adjusted apart.
    more : sequence of str
        Further fields to keep.

    Returns
    -------
    DataFrame
        A row per test: `estimate`, `se`, `df`, `low`, `high`, `n`, `p`, `p_adjusted`, `mark` and `note`.

    Notes
    -----
    The adjustment is that of Holm (1979).

    Examples
    --------
    >>> import culturemeter as cm
    >>> counts = {"a": 69, "b": 80}
    >>> rows = [{"method": name} | cm.stats.fisher(86, 100, hits, 100) for name, hits in counts.items()]
    >>> cm.stats.tests_table(rows, ["method"])[["method", "estimate", "p_adjusted"]].round(3)
      method  estimate  p_adjusted
    0      a      0.17       0.013
    1      b      0.06       0.347
    """
    columns = list(dict.fromkeys([*keys, *_STATISTICS, *_FAMILY, *more, "note", "shares"]))
    tests = pd.DataFrame(
        [{"family": "pooled", "shares": "estimate"} | result for result in results], columns=columns
    )
    tests = tests.astype(
        {name: TEXT for name in ("nation", "domain") if name in tests and not tests[name].count()}
    )
    for name in tests.columns.intersection(["p_beyond_habit", "p_among_read"]):
        tests[name] = _holm(tests, name, [*within, "family"])[0]
    # These say nothing of most answers, and so come only where they do.
    of_grading = tests.columns.intersection(["unread", "among_read", "p_among_read", "uncorrected"])
    tests = tests.drop(columns=[name for name in of_grading if not tests[name].count()])
    return _adjusted(tests, within)


def holm(tests: pd.DataFrame, within: Names = None) -> pd.DataFrame:
    """The tests with `p_adjusted` made anew over all of these rows, or `within` each group of them.

    The analyses adjust each model's tests alone. Use this on the rows of a table that is read as a whole.

    Parameters
    ----------
    tests : DataFrame
        Rows with a column `p`.
    within : str or list of str, optional
        The columns whose groups are adjusted apart.

    Returns
    -------
    DataFrame
        The tests with `p_adjusted` and `family_size`.

    Notes
    -----
    It is the step-down method of Holm (1979).

    Examples
    --------
    >>> import pandas as pd
    >>> import culturemeter as cm
    >>> cm.holm(pd.DataFrame({"p": [0.01, 0.04]}))["p_adjusted"].tolist()
    [0.02, 0.04]
    """
    for column in ["p", *as_list(within)]:
        if column not in tests:
            raise unknown("column", column, map(str, tests.columns))
    return with_verdicts(_adjusted(tests.assign(family="table"), as_list(within)))


def _adjusted(tests: pd.DataFrame, within: Sequence[str]) -> pd.DataFrame:
    p, size = _holm(tests, "p", [*within, "family"])
    family = tests.groupby([*within, "family"], dropna=False, observed=True).ngroup().to_numpy()
    members = _members(tests[~np.isnan(p)], family[~np.isnan(p)])
    over = [
        members.get(number) if is_tested else None
        for number, is_tested in zip(family, ~np.isnan(p), strict=True)
    ]
    return tests.assign(p_adjusted=p, family_size=size, adjusted_within=", ".join(within), adjusted_over=over)


def _members(tests: pd.DataFrame, family: np.ndarray) -> dict[int, str]:
    """For each family, in words, the columns in which its tests differ, and its contrasts if they are few."""
    keys = list(tests.columns[: tests.columns.get_loc("estimate")] if "estimate" in tests else [])
    counts = tests[keys].groupby(family).nunique()
    contrasts = tests.reindex(columns=["contrast"])["contrast"].groupby(family).unique()
    words = {}
    for number, distinct in counts.to_dict("index").items():
        parts = {key: f"{count} {plural(str(key))}" for key, count in distinct.items() if count > 1}
        if 1 < distinct.get("contrast", 0) <= _MOST_NAMED:
            parts["contrast"] += f" ({'; '.join(map(contrast_name, contrasts[number]))})"
        if "other" in parts:
            parts = {"model": "the pairs"} | {
                key: parts[key] for key in parts if key not in ("model", "other")
            }
        words[number] = " and ".join(parts.values())
    return words


def _holm(tests: pd.DataFrame, column: str, family: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Holm's adjusted p, and the number of tests that it allows for."""
    number = tests.groupby(family, dropna=False, observed=True).ngroup().to_numpy()
    rows = pd.DataFrame({"p": tests[column].to_numpy(float), "family": number}).dropna().sort_values("p")
    size = rows.groupby("family")["p"].transform("size")
    stepped = (rows["p"] * (size - rows.groupby("family").cumcount())).groupby(rows["family"]).cummax()
    return stepped.clip(upper=1).reindex(range(len(tests))).to_numpy(), size.reindex(
        range(len(tests))
    ).to_numpy()


def per_domain(
    metric: Callable[..., pd.DataFrame], answers: pd.DataFrame, by: Names = "model", /, **options: Any
) -> pd.DataFrame:
    """The metric over all domains, with `domain` missing, and then within each if there are several.

    Parameters
    ----------
    metric : callable
        One such as `accuracy`, which takes the answers and `by`.
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    by : str or list of str
        The columns to group by.
    **options
        They go to the metric.

    Returns
    -------
    DataFrame
        The metric's rows, with a column `domain`.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.per_domain(cm.accuracy, answers)[["domain", "estimate"]].fillna("all").round(2)
              domain  estimate
    0            all      0.38
    1         leader      0.30
    2       monument      0.52
    3  national_park      0.45
    4            war      0.31
    """
    whole = metric(answers, by=by, **options)
    if "domain" not in answers or answers["domain"].nunique() < 2:
        whole.insert(len(as_list(by)), "domain", pd.Series(index=whole.index, dtype=TEXT))
        return whole
    apart = metric(answers, by=[*as_list(by), "domain"], **options)
    return pd.concat([whole, apart], ignore_index=True).reindex(
        columns=apart.columns.union(whole.columns, sort=False)
    )


def pooled(estimates: pd.DataFrame, *contrasts: str) -> pd.DataFrame:
    """The rows over all nations and domains: of these contrasts, in this order, or of any.

    Parameters
    ----------
    estimates : DataFrame
        What an analysis gives.
    *contrasts : str
        The contrasts to keep. With none, all are kept.

    Returns
    -------
    DataFrame
        The rows whose `nation` and `domain` are missing.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.pooled(cm.western_bias(answers), "language", "nation")["estimate"].round(3).tolist()
    [0.152, -0.056]
    """
    keys = [column for column in ("nation", "domain") if column in estimates]
    rows = estimates[estimates[keys].isna().all(axis="columns")]
    return pd.concat([rows[rows["contrast"] == contrast] for contrast in contrasts]) if contrasts else rows


def broken_down(tests: pd.DataFrame, by: str, *contrasts: str) -> pd.DataFrame:
    """These contrasts' pooled rows, with their breakdown by `nation` or by `domain`.

    Parameters
    ----------
    tests : DataFrame
        What `western_bias` or `decoupling` gives.
    by : {"nation", "domain"}
        The breakdown to keep.
    *contrasts : str
        The contrasts to keep.

    Returns
    -------
    DataFrame
        The chosen rows of `tests`.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> len(cm.broken_down(cm.western_bias(answers), "domain", "language"))
    5
    """
    other = "domain" if one_of("breakdown", by, ("nation", "domain")) == "nation" else "nation"
    # A lone domain's row would repeat the pooled one.
    is_repeat = tests["domain"].notna() & (tests["domain"].nunique() < 2)
    rows = tests[tests[other].isna() & ~is_repeat]
    return pd.concat([rows[rows["contrast"] == contrast] for contrast in contrasts])
