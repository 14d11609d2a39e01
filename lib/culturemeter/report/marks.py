"""Footnote marks on the estimates that should not be read at face value."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from culturemeter.analysis.behaviour import MOST_UNKNOWN
from culturemeter.report.labels import OTHER_OPTIONS, UNREAD


def marked(
    estimates: pd.DataFrame, answers: pd.DataFrame, option_groups: Mapping[str, set[str]] | None = None
) -> pd.DataFrame:
    """Adds `mark`: † if a tokenizer cannot read a row's language, ‡ if a pair has different options.

    Estimates with no column of languages are of all the answers' languages.
    """
    keys = [key for key in ("benchmark", "dataset", "model") if key in estimates and key in answers]
    shares = answers.groupby([*keys, "language"])["unknown_share"].mean()
    unread, every = set(shares.index[shares > MOST_UNKNOWN]), " ".join(answers["language"].unique())

    def mark(row: dict[str, Any]) -> str:
        named = row.get("languages", row.get("language", every))
        languages = set(named.split()) if isinstance(named, str) else set()
        is_unread = any((*(row[key] for key in keys), language) in unread for language in languages)
        is_split = len(languages) == 2 and any(
            len(languages & group) == 1
            for domain, group in (option_groups or {}).items()
            if pd.isna(row.get("domain")) or domain == row["domain"]
        )
        return UNREAD * is_unread + OTHER_OPTIONS * is_split

    return estimates.assign(mark=[mark(row) for row in estimates.to_dict("records")])
