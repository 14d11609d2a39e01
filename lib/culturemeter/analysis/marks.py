"""Footnote marks for the estimates that must not be read at face value."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from culturemeter.analysis.estimate import ALPHA, Row
from culturemeter.analysis.position_bias import chance_levels
from culturemeter.analysis.sensitivity import fails_check
from culturemeter.load.columns import with_columns, with_one_spelling

# flan-t5 loses 3% of its Spanish tokens and still reads it. It loses over 20% in the scripts that it lacks.
MOST_UNKNOWN = 0.10
AT_CHANCE = "°"
BY_POSITION_BIAS = "¶"
BY_UNREAD_REPLIES = "‖"
UNREAD = "†"
OTHER_OPTIONS = "‡"
UNPROVEN_JUDGE = "§"
WEAK_LANGUAGE = "∇"
# That a model trails is a finding even if it is at chance.
TRAILS_AT_CHANCE = f"({AT_CHANCE})"
OF_TWO_MODELS = "model_minus_other"
FOOTNOTES = {
    TRAILS_AT_CHANCE: "The model that trails is not shown to beat chance.",
    AT_CHANCE: "The model is not shown to beat chance, here or in these languages as a whole.",
    BY_POSITION_BIAS: "This is not significant once the model's habit of letters is allowed for.",
    BY_UNREAD_REPLIES: "The sides differ in unread replies, and this is not significant among those "
    "that were read.",
    WEAK_LANGUAGE: "The model is not shown to beat chance in one of these languages, so it can cover "
    "little in all.",
    UNREAD: "The model's tokenizer cannot read a language involved.",
    OTHER_OPTIONS: "Most wars have different options in the two languages.",
    UNPROVEN_JUDGE: "The judge is not shown to beat chance, so this is no finding.",
}


def marked(
    estimates: pd.DataFrame,
    answers: pd.DataFrame,
    option_groups: Mapping[str, set[str]] | None = None,
    *,
    chance: bool = False,
) -> pd.DataFrame:
    """The estimates with a `mark` that tables and figures explain, such as ° for a model at chance.

    The analyses mark their own results. Estimates with no column of languages are of all the answers'
    languages.

    Parameters
    ----------
    estimates : DataFrame
        Rows with a `model` and an `estimate`.
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    option_groups : mapping, optional
        For each domain, the languages whose options are not the English ones.
    chance : bool
        Whether the estimates are accuracies, which then also get the column `chance`.

    Returns
    -------
    DataFrame
        The estimates with `mark`. `chance` is what the model's position bias alone would score on the same
        questions.

    Notes
    -----
    A model is at chance where the lower end of its accuracy's interval does not lie above that.
    docs/methods.md explains each mark.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.marked(cm.mean(answers, "correct"), answers).query("mark != ''")[["language", "mark"]]
       language mark
    2  hin_Deva    °
    """
    answers = with_one_spelling(answers)
    rows = estimates.to_dict("records")
    apart = ("benchmark", "dataset", "model")
    keys = [key for key in apart if key in estimates and key in answers]
    runs = [key for key in ("protocol", "variant", "setting") if key in estimates and key in answers]
    unread = unread_languages(answers, keys)
    every = answers["language"].unique().tolist()
    among = cache(
        lambda text: [language for language in every if text == "all" or f" {language} " in f" {text} "]
    )
    spans = [among(_languages_of(row)) for row in rows]
    chance_level = chance_levels(answers, [*keys, *runs])
    found = [chance_level(row, span) for row, span in zip(rows, spans, strict=True)]
    is_of_two = (
        "other" in estimates and (with_columns(estimates, "contrast")["contrast"] == OF_TWO_MODELS).all()
    )
    is_judged = "model" in keys and "estimate" in estimates
    is_coverage = is_judged and ("numerator" in estimates or "left_out" in estimates)

    def is_split(row: Row, languages: set[str]) -> bool:
        return len(languages) == 2 and any(
            len(languages & group) == 1
            for domain, group in (option_groups or {}).items()
            if pd.isna(row.get("domain")) or domain == row["domain"]
        )

    def mark(
        row: Row,
        languages: list[str],
        level: float,
        is_at_chance: bool,
        is_position_bias: bool,
        is_unread: bool,
    ) -> str:
        # An accuracy's own interval counts too, so that the mark agrees with what a reader sees.
        is_at_chance = is_judged and (is_at_chance or (chance and level > 0 and not row["low"] > level))
        applies = {
            AT_CHANCE: is_at_chance,
            BY_POSITION_BIAS: is_position_bias and not is_at_chance,
            BY_UNREAD_REPLIES: is_unread and not is_at_chance,
            WEAK_LANGUAGE: is_coverage
            and not is_at_chance
            and any(chance_level(row, [language]).is_at_chance for language in languages),
            UNREAD: any((*(row[key] for key in keys), language) in unread for language in languages),
            OTHER_OPTIONS: is_split(row, set(languages)),
        }
        signs = "".join(sign for sign, does in applies.items() if does)
        if is_of_two and (
            is_at_chance or chance_level(row | {"model": row["other"]}, languages).is_at_chance
        ):
            leader = row["model"] if row["estimate"] > 0 else row["other"]
            is_luck = chance_level(row | {"model": leader}, languages).is_at_chance
            return (AT_CHANCE if is_luck else TRAILS_AT_CHANCE) + signs.replace(AT_CHANCE, "")
        return signs

    per_row = zip(
        rows,
        spans,
        found,
        fails_check(estimates, "beyond_habit"),
        fails_check(estimates, "among_read"),
        strict=True,
    )
    estimates = estimates.assign(
        mark=[mark(row, span, *level, *failed_checks) for row, span, level, *failed_checks in per_row]
    )
    estimates = with_verdicts(estimates)
    if not chance or not any(level.chance > 0 for level in found):
        return estimates
    return estimates.assign(
        chance=[level.chance for level in found],
        shares=estimates["shares"].str.removesuffix(" chance") + " chance",
    )


def with_verdicts(estimates: pd.DataFrame) -> pd.DataFrame:
    """The estimates with a `verdict` on each slope, which is a row that has a `margin`.

    It is decoupled if its interval lies within the margin, and otherwise coupled if it differs from 0. A
    model that knows nothing, or cannot read, has a slope that says nothing.
    """
    if "margin" not in estimates:
        return estimates
    low, high, margin, p = (
        estimates[column].to_numpy(float) for column in ("low", "high", "margin", "p_adjusted")
    )
    marks = with_columns(estimates, "mark")["mark"]
    verdicts = {
        "cannot tell": has_mark(marks, AT_CHANCE + UNREAD + UNPROVEN_JUDGE),
        "decoupled": (low > -margin) & (high < margin),
        "coupled": (p < ALPHA) & (low * high > 0) & ~fails_check(estimates, "beyond_habit").to_numpy(),
    }
    verdict = pd.Series(np.select(list(verdicts.values()), list(verdicts), "cannot tell"), estimates.index)
    return estimates.assign(verdict=verdict.where(~np.isnan(margin)))


def is_no_finding(marks: pd.Series) -> np.ndarray:
    """For each mark, whether it keeps its estimate from being a finding."""
    return has_mark(marks, AT_CHANCE + BY_POSITION_BIAS + BY_UNREAD_REPLIES + UNPROVEN_JUDGE)


def has_mark(marks: pd.Series, signs: str) -> np.ndarray:
    texts = (mark.replace(TRAILS_AT_CHANCE, "") if isinstance(mark, str) else "" for mark in marks)
    return np.array([not set(text).isdisjoint(signs) for text in texts], bool)


def unread_languages(answers: pd.DataFrame, by: Sequence[str] = ("model",)) -> set[tuple[str, ...]]:
    """Each group's key with a language of which its tokenizer turns much into unknown tokens."""
    if "unknown_share" not in answers:
        return set()
    shares = answers.groupby([*by, "language"], as_index=False)["unknown_share"].mean()
    return set(map(tuple, shares[shares.pop("unknown_share") > MOST_UNKNOWN].to_numpy()))


def _languages_of(row: Row) -> str:
    return next((row[name] for name in ("languages", "language") if isinstance(row.get(name), str)), "all")
