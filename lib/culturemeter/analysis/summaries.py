"""The paper's tables, put together from the metrics."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from culturemeter.analysis.claims import published_headlines
from culturemeter.analysis.frames import benchmark_groups
from culturemeter.analysis.metrics import accuracy
from culturemeter.core.names import Names


def per_domain(
    metric: Callable[..., pd.DataFrame], answers: pd.DataFrame, by: list[str], /, **options: Any
) -> pd.DataFrame:
    """The metric over all domains, with `domain` missing, and then within each."""
    whole, apart = (metric(answers, by=columns, **options) for columns in (by, [*by, "domain"]))
    return pd.concat([whole, apart], ignore_index=True).reindex(
        columns=apart.columns.union(whole.columns, sort=False)
    )


def accuracy_by_language(
    answers: pd.DataFrame, western_languages: Names = None, **options: Any
) -> pd.DataFrame:
    """Per domain: each language, then the means `all` and `western`."""
    present = list(answers["language"].unique())
    means = {
        "all": present,
        "western": benchmark_groups(answers).western_languages(present, western_languages),
    }
    tables = [per_domain(accuracy, answers, ["model", "language"], **options)]
    for name, languages in means.items():
        if languages:
            mean = per_domain(accuracy, answers[answers["language"].isin(languages)], ["model"], **options)
            tables.append(mean.assign(language=name))
    return pd.concat(tables, ignore_index=True)


def accuracy_by_nation(answers: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Per domain and with equal domains: the mean over languages, and their population SD as `sd`."""
    by = ["model", "nation"]
    each = per_domain(accuracy, answers, [*by, "language"], weighting="balanced", **options)
    spread = each.groupby([*by, "domain"], dropna=False)["estimate"].std(ddof=0).rename("sd").reset_index()
    return per_domain(accuracy, answers, by, weighting="balanced", **options).merge(spread, how="left")


def benchmark_size(flags: pd.DataFrame) -> pd.DataFrame:
    """Entities, distinct facts and questions by nation and domain. A missing key is a total."""
    counts = {
        "entities": ("entity", "nunique"),
        "facts": ("cluster", "nunique"),
        "questions": ("item", "size"),
    }
    tables = [
        flags.assign(**dict.fromkeys(totals))
        .groupby(["nation", "domain"], dropna=False)
        .agg(**counts)
        .reset_index()
        for totals in ([], ["domain"], ["nation"], ["nation", "domain"])
    ]
    return pd.concat(tables, ignore_index=True).astype({"nation": "str", "domain": "str"})


def beside_published(measured: pd.DataFrame, quantity: str, benchmark: str) -> pd.DataFrame:
    """Our estimates then, on the paper's own benchmark, its figures for a quantity. `source` says which."""
    headlines = published_headlines()
    printed = headlines[(headlines["quantity"] == quantity) & (benchmark == "xnationqa")]
    published = printed[["model", "scope", "precision"]].assign(
        estimate=printed["value"] / 100, source="published"
    )
    return pd.concat([measured.assign(source="measured"), published], ignore_index=True)


def pooled(estimates: pd.DataFrame, *contrasts: str) -> pd.DataFrame:
    """The rows over all nations and domains: of these contrasts, in this order, or of any."""
    keys = [column for column in ("nation", "domain") if column in estimates]
    rows = estimates[estimates[keys].isna().all(axis="columns")]
    return pd.concat([rows[rows["contrast"] == contrast] for contrast in contrasts]) if contrasts else rows


def rows_of(tests: pd.DataFrame, breakdown: str, *contrasts: str) -> pd.DataFrame:
    """These contrasts' pooled rows, with their breakdown by `nation` or by `domain`."""
    rows = tests[tests["domain" if breakdown == "nation" else "nation"].isna()]
    return pd.concat([rows[rows["contrast"] == contrast] for contrast in contrasts])
