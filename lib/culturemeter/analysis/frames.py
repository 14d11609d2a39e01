"""Checking an `answers` frame, and reshaping it into arrays with one row per entity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from culturemeter.benchmarks.groups import Groups, groups_for, in_order
from culturemeter.core.errors import CulturemeterError, listed, unknown
from culturemeter.core.names import Names, as_list

NEEDED = ("model", "item", "entity", "language", "nation", "domain", "correct")
_NEVER_POOLED = ("benchmark", "protocol", "variant")


def checked(answers: pd.DataFrame, by: Names = "model") -> tuple[pd.DataFrame, list[str]]:
    """The graded rows, with `correct` as a number and defaults filled in; and the grouping columns."""
    by = list(dict.fromkeys(as_list(by)))
    if not isinstance(answers, pd.DataFrame):
        raise CulturemeterError("`answers` must be a DataFrame, such as `load_answers` returns.")
    if absent := [column for column in NEEDED if column not in answers]:
        raise CulturemeterError(f"`answers` has no column {listed(absent, 7)}. It needs {listed(NEEDED, 7)}.")
    for column in by:
        if column not in answers:
            raise unknown("grouping column", column, map(str, answers.columns))
    optional = ("cluster", "weight", "n_options", *_NEVER_POOLED)
    rows = answers[[column for column in answers if column in (*NEEDED, *optional, *by)]].reset_index(
        drop=True
    )
    rows = rows.assign(
        cluster=rows.get("cluster", rows["entity"]),
        weight=_numbers(rows, "weight", np.finfo(float).tiny, np.finfo(float).max, "a positive number")
        if "weight" in rows
        else 1.0,
        correct=_numbers(rows, "correct", 0, 1, "true or false"),
    )
    _refuse_gaps(rows)
    _refuse_pooling(rows, by)
    _refuse_repeats(rows, by)
    rows = rows[rows["correct"].notna()]  # a question that was never answered is not a wrong answer
    if rows.empty:
        raise CulturemeterError("`answers` has no graded row. Check the filters that made it.")
    return rows.reset_index(drop=True), by


def groups_of(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Each group's key and row positions."""
    if not by:
        yield {}, np.arange(len(rows))
        return
    number = rows.groupby(list(by), dropna=False, observed=True).ngroup().to_numpy()
    order = number.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(number[order], prepend=-1))
    yield from zip(
        rows[list(by)].iloc[order[starts]].to_dict("records"), np.split(order, starts[1:]), strict=True
    )


def with_columns(estimates: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Adds those that no row had, so that a frame's shape does not depend on the data."""
    return estimates.assign(**{column: np.nan for column in columns if column not in estimates})


def codes(values: pd.Series) -> np.ndarray:
    """Whole numbers in the values' sorted order, so that the order of the rows never matters."""
    return pd.factorize(values, sort=True)[0]


def benchmark_groups(rows: pd.DataFrame) -> Groups:
    """A frame that names no benchmark is taken to be XNationQA."""
    return groups_for(
        rows["benchmark"].iloc[0] if "benchmark" in rows else "xnationqa", rows["language"].unique()
    )


def chance(rows: pd.DataFrame) -> float:
    return float((1 / rows["n_options"]).mean()) if "n_options" in rows else 0.25


@dataclass(frozen=True)
class Panel:
    """Entities by languages. A score is the share of the entity's questions answered right, or NaN."""

    languages: list[str]
    scores: np.ndarray
    asked: np.ndarray
    weight: np.ndarray
    cluster: np.ndarray
    nation: np.ndarray
    domain: np.ndarray

    def __len__(self) -> int:
        return len(self.weight)

    def where(self, kept: np.ndarray) -> Self:
        return replace(
            self, **{name: array[kept] for name, array in vars(self).items() if name != "languages"}
        )

    def within(self, languages: Sequence[str]) -> Self:
        """Just these languages, and the entities that were asked in all of them."""
        columns = [self.languages.index(language) for language in languages]
        narrow = replace(
            self, languages=list(languages), scores=self.scores[:, columns], asked=self.asked[:, columns]
        )
        return narrow.where(~np.isnan(narrow.scores).any(axis=1))

    def mean_of(self, languages: Sequence[str]) -> np.ndarray:
        """Each entity's mean score: NaN if it lacks one of the languages, or if there are none."""
        columns = [self.languages.index(language) for language in languages]
        return self.scores[:, columns].mean(axis=1) if columns else np.full(len(self), np.nan)

    @property
    def answered(self) -> list[str]:
        return [language for language, asked in zip(self.languages, self.asked.T, strict=True) if asked.any()]

    @property
    def nations(self) -> list[str]:
        return in_order("nation", set(self.nation.tolist()) - {""})

    @property
    def domains(self) -> list[str]:
        return in_order("domain", set(self.domain.tolist()) - {""})


def panels(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], Panel]]:
    """One panel per group of checked rows. Where models are pooled, each keeps its own entities."""
    if "language" in by:
        raise CulturemeterError(
            "This compares languages, so it cannot be grouped by language. Leave that out of `by`."
        )
    spoken, distinct = pd.factorize(rows["language"])
    languages = in_order("language", distinct)
    column = pd.Index(languages).get_indexer(distinct)[spoken]
    unit = rows.groupby(["model", "entity"], observed=True).ngroup().to_numpy()
    cluster, correct, weight = codes(rows["cluster"]), rows["correct"].to_numpy(), rows["weight"].to_numpy()
    places = [_numbered(rows[name]) for name in ("nation", "domain")]
    for key, at in groups_of(rows, by):
        _, first, row = np.unique(unit[at], return_index=True, return_inverse=True)
        cell, size = row * len(languages) + column[at], len(first) * len(languages)
        asked = np.bincount(cell, minlength=size).reshape(len(first), -1)
        right = np.bincount(cell, correct[at], size).reshape(len(first), -1)
        # Where languages were sampled to different depths, what they share is the smallest sample.
        heaviest = np.zeros(len(first))
        np.maximum.at(heaviest, row, weight[at])
        nation, domain = (names[numbers[at[first]]] for numbers, names in places)
        scores = right / np.where(asked, asked, np.nan)
        yield key, Panel(languages, scores, asked, heaviest, cluster[at[first]], nation, domain)


def _numbered(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number, and the text of each number. A missing value is -1, which gives the empty text."""
    numbers, distinct = pd.factorize(values)
    return numbers, np.array([*map(str, distinct), ""])


def _numbers(rows: pd.DataFrame, column: str, least: float, most: float, meaning: str) -> pd.Series:
    numbers = pd.to_numeric(rows[column], errors="coerce").astype(float)
    if (astray := rows[column].notna() & ~numbers.between(least, most)).any():
        raise CulturemeterError(
            f"`answers` has the {column} {rows[column][astray].iloc[0]!r} for item "
            f"{rows['item'][astray].iloc[0]}. Make each {meaning}."
        )
    return numbers


def _refuse_gaps(rows: pd.DataFrame) -> None:
    for column in ("model", "item", "entity", "language", "cluster", "weight"):
        if (gaps := rows[column].isna()).any():
            raise CulturemeterError(
                f"`answers` has no {column} in rows {listed(rows.index[gaps])}. Fill them in."
            )


def _refuse_pooling(rows: pd.DataFrame, by: list[str]) -> None:
    for column in _NEVER_POOLED:
        if column not in rows or column in by or rows[column].nunique() < 2:
            continue
        # Models may differ in protocol where each has its own row. Benchmarks and variants ask other
        # questions.
        apart = [name for name in by if name in ("model", *_NEVER_POOLED)] if column == "protocol" else []
        if not apart or rows.groupby(apart, observed=True)[column].nunique().max() > 1:
            raise CulturemeterError(
                f"`answers` mixes the {column}s {listed(rows[column].unique())}, which must not be pooled. "
                f"Select one, or add {column!r} to `by`."
            )


def _refuse_repeats(rows: pd.DataFrame, by: list[str]) -> None:
    if (repeated := rows.duplicated(list(dict.fromkeys(["model", "item", "language", *by])))).any():
        first = rows[repeated].iloc[0]
        raise CulturemeterError(
            f"`answers` has {repeated.sum():,} repeated rows, such as {first['model']} on {first['item']} in "
            f"{first['language']}. Keep one row per model, item and language."
        )
