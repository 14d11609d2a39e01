"""Checking an `answers` frame, and splitting it into groups."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from culturemeter.analysis.conditions import alike_in_every_language, graders
from culturemeter.errors import CulturemeterError, listed, unknown
from culturemeter.load.columns import TEXT, numbers_in, scores_in, with_columns, with_one_spelling
from culturemeter.load.groups import papers_groups
from culturemeter.load.names import Names, as_list

QUESTION_OF_A_MODEL = ["model", "item", "language"]
NEEDED = (*QUESTION_OF_A_MODEL, "correct")
_OPTIONAL = ("entity", "nation", "domain", "cluster", "weight", "n_options", "run", "template")
_NEVER_POOLED = ("benchmark", "protocol", "variant")


def validated(
    answers: pd.DataFrame, by: Names = "model", more: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The graded rows, with `correct` and `cluster` as numbers and defaults filled in; and `by` as a list.

    The runs that all of a model's languages have are averaged, and a `_note` says what was set aside. Of the
    other columns, only those in `more` are kept.
    """
    rows, by = validated_runs(answers, by, [*more, "checked"])
    if "run" in rows or "_grader" in rows:
        rows = alike_in_every_language(rows, by)
    if "checked" in rows:
        has_checks = rows["checked"].notna().groupby(rows["model"], observed=True).transform("any")
        note = with_columns(rows, "_note")["_note"].astype(object).fillna("")
        rows["_note"] = note.mask(has_checks, (note + "; not corrected for the grader").str.lstrip("; "))
    return averaged(rows, by), by


def validated_runs(
    answers: pd.DataFrame, by: Names = "model", more: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """As `validated`, with each run in rows of its own."""
    by = list(dict.fromkeys(as_list(by)))
    require(answers, *NEEDED)
    for column in by:
        if column not in answers:
            raise unknown("column", column, map(str, answers.columns))
    kept = (*NEEDED, *_OPTIONAL, *_NEVER_POOLED, *more, *by)
    rows = with_defaults(answers[[column for column in answers if column in kept]].reset_index(drop=True))
    rows = with_distinct_entities(with_one_spelling(rows))
    rows = rows.assign(
        cluster=rows.get("cluster", rows["entity"]),
        weight=numbers_in(rows, "weight", np.finfo(float).tiny, np.finfo(float).max, "a positive number")
        if "weight" in rows
        else 1.0,
        correct=scores_in(rows),
    )
    if "graded_by" in answers and answers["graded_by"].count():
        reading = answers.filter(["graded_by", "status", "n_options"]).reset_index(drop=True)
        rows["_grader"] = graders(reading.assign(model=rows["model"], language=rows["language"]))
    _refuse_gaps(rows)
    _refuse_pooling(rows, by)
    _refuse_repeats(rows, by, answers)
    rows = rows[rows["correct"].notna()]  # a question that was never answered is not a wrong answer
    if rows.empty:
        raise CulturemeterError("`answers` has no graded row. Check the filters that made it.")
    return rows.assign(cluster=codes(rows["cluster"])).reset_index(drop=True), by


def averaged(rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A row per question, with the mean over its runs of `correct`."""
    if "run" not in rows or "run" in by:
        return rows
    questions = rows.groupby(list(dict.fromkeys([*QUESTION_OF_A_MODEL, *by])), dropna=False, observed=True)
    # The run with the largest sample says how much of the benchmark a question stands for.
    rows = rows.assign(
        correct=questions["correct"].transform("mean"), weight=questions["weight"].transform("min")
    )
    return rows[questions.cumcount() == 0].drop(columns="run").reset_index(drop=True)


def require(answers: pd.DataFrame, *columns: str) -> None:
    if not isinstance(answers, pd.DataFrame):
        raise CulturemeterError("`answers` must be a DataFrame, such as `load_answers` returns.")
    if absent := [column for column in columns if column not in answers]:
        raise CulturemeterError(
            f"`answers` has no column {listed(absent, 7)}. This needs {listed(columns, 7)}, and it has: "
            f"{listed(answers.columns, 20)}."
        )


def with_defaults(answers: pd.DataFrame) -> pd.DataFrame:
    """The answers with an `entity`, `nation` and `domain`. By default an item is an entity of no place."""
    nowhere = [name for name in ("nation", "domain") if name not in answers or not answers[name].count()]
    blank = pd.Series(index=answers.index, dtype=TEXT)
    return answers.assign(entity=answers.get("entity", answers.get("item")), **dict.fromkeys(nowhere, blank))


def groups_of(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Each group's key and row positions."""
    if not by:
        yield {}, np.arange(len(rows))
        return
    number = rows.groupby(list(by), dropna=False, observed=True).ngroup().to_numpy()
    order = number.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(number[order], prepend=-1))
    yield from zip(
        rows[list(by)].iloc[order[starts]].to_dict("records"), np.split(order, starts)[1:], strict=True
    )


def codes(values: pd.Series) -> np.ndarray:
    """Whole numbers in the values' sorted order, so that the order of the rows never matters."""
    return pd.factorize(values, sort=True)[0]


def chance(rows: pd.DataFrame) -> float:
    """The accuracy of guessing: 0 where there are no options, and NaN where their number is not known."""
    return float(guessing(rows).mean(skipna=False))


def guessing(rows: pd.DataFrame) -> pd.Series:
    """Each row's `chance`, by its `n_options` or else by its benchmark's."""
    if "n_options" not in rows:
        usual = {name: groups.n_options for name, groups in papers_groups().items()}
        names = with_columns(rows, "benchmark")["benchmark"].astype("category")  # each is looked up once
        rows = rows.assign(n_options=names.map(usual))
    options = rows["n_options"].astype(float)
    return (1 / options).mask(options == 0, 0.0)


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
        # Models may differ in protocol where each has its own row. The rest ask other questions.
        apart = [name for name in by if name in ("model", *_NEVER_POOLED)] if column == "protocol" else []
        if not apart or rows.groupby(apart, observed=True)[column].nunique().max() > 1:
            raise CulturemeterError(
                f"`answers` mixes the {column}s {listed(rows[column].unique())}, which must not be pooled. "
                f"Select one, or add {column!r} to `by`."
            )


def _refuse_repeats(rows: pd.DataFrame, by: list[str], answers: pd.DataFrame) -> None:
    key = list(dict.fromkeys([*QUESTION_OF_A_MODEL, *by, *rows.columns.intersection(["run"])]))
    if (repeated := rows.duplicated(key)).any():
        first = rows[repeated].iloc[0]
        question = rows.groupby(key, dropna=False, observed=True).ngroup().to_numpy()
        twins = answers[question == question[first.name]].drop(columns=[*key, "correct"], errors="ignore")
        apart = [column for column in twins if twins[column].map(str).is_unique]
        raise CulturemeterError(
            f"`answers` has {repeated.sum():,} repeated rows, such as {first['model']} on {first['item']} in "
            f"{first['language']}. Keep one row per model, item and language"
            + (f", or add what tells them apart to `by`: {listed(apart)}." if apart else ".")
            + " Repeats to be averaged, such as seeds, need a column `run`."
        )


def with_distinct_entities(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with an entity's id made its own, where ids start again in each benchmark, nation or domain.

    A `cluster` that is just the entity's id follows it. Any other is the user's word on what is one fact.
    """
    places = [column for column in ("benchmark", "domain", "nation", "entity") if column in rows]
    if not rows[places].drop_duplicates()["entity"].duplicated().any():
        return rows
    first, *rest = (
        rows[column].astype(object).where(rows[column].notna(), "").astype(str) for column in places
    )
    entity = first.str.cat(rest, sep="/").where(rows["entity"].notna())
    follows = "cluster" in rows and rows["cluster"].equals(rows["entity"])
    return rows.assign(entity=entity, **({"cluster": entity} if follows else {}))
