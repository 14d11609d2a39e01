"""How a model answers, apart from whether it is right."""

from string import ascii_uppercase
from typing import Any

import pandas as pd

from culturemeter.analysis.accuracy import mean
from culturemeter.analysis.estimate import with_shares
from culturemeter.analysis.frames import NEEDED, QUESTION_OF_A_MODEL, require, with_defaults
from culturemeter.errors import CulturemeterError
from culturemeter.load.columns import with_columns
from culturemeter.load.names import Names


def named_by_run(answers: pd.DataFrame) -> pd.DataFrame:
    """Each run as a `model` of its own: its name says its variant, and its protocol if it has several.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.

    Returns
    -------
    DataFrame
        The answers with the longer names in `model`, and without `variant`.

    Examples
    --------
    >>> import culturemeter as cm
    >>> cm.named_by_run(cm.load_answers(variant="options_only"))["model"].iloc[0]
    'google/flan-t5-base, options_only'
    """
    require(answers, "model", "protocol", "variant")
    several = answers.groupby("model")["protocol"].transform("nunique") > 1
    protocol = (", " + answers["protocol"].astype(str)).where(several, "")
    variant = (", " + answers["variant"].astype(str)).where(answers["variant"] != "released", "")
    names = answers["model"].astype(str) + protocol + variant.str.replace("+", ", ")
    return answers.assign(model=names).drop(columns="variant")


def reading_problems(answers: pd.DataFrame) -> pd.DataFrame:
    """Per model, protocol and language: unknown tokens, unreadable replies, and questions with no answer.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.

    Returns
    -------
    DataFrame
        The counts of `questions`, of those `too_long` and of those `unanswered`, with `unknown_share` and
        `unreadable_share`.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.reading_problems(answers)[["language", "questions", "too_long"]].head(1)
       language  questions  too_long
    0  deu_Latn       1384         0
    """
    require(answers, *QUESTION_OF_A_MODEL, "protocol", "status")
    marked = with_columns(answers, "unknown_share").assign(
        unreadable=answers["status"] == "unreadable",
        too_long=answers["status"] == "too_long",
        unanswered=~answers["status"].isin(["ok", "unreadable", "too_long"]),
    )
    summary = marked.groupby(["model", "protocol", "language"]).agg(
        questions=("item", "size"),
        unknown_share=("unknown_share", "mean"),
        unreadable_share=("unreadable", "mean"),
        too_long=("too_long", "sum"),
        unanswered=("unanswered", "sum"),
    )
    return with_shares(
        summary.astype({"unknown_share": float}).reset_index(), "unknown_share", "unreadable_share"
    )


def letter_preference(answers: pd.DataFrame, by: Names = "model", **options: Any) -> pd.DataFrame:
    """The share of each group's choices that fall on each `letter`.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    by : str or list of str
        The columns to group by.
    **options
        They go to `mean`, such as `resamples`.

    Returns
    -------
    DataFrame
        A row per group and `letter`: `estimate`, `se`, `df`, `low`, `high`, `n` and `note`.

    Notes
    -----
    It measures position bias, as in Zheng et al. (2024).

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.letter_preference(answers)[["letter", "estimate"]].round(2)
      letter  estimate
    0      A      0.24
    1      B      0.30
    2      C      0.34
    3      D      0.12
    """
    chosen = _chosen(answers)
    count = max(with_columns(chosen, "n_options")["n_options"].fillna(0).max(), chosen["choice"].max() + 1)
    shares = [
        mean(chosen, chosen["choice"] == index, by, **options).assign(letter=letter)
        for index, letter in enumerate(ascii_uppercase[: int(count)])
    ]
    return pd.concat(shares, ignore_index=True)


def template_agreement(answers: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Per language, the chance that two wordings of one question get the same letter.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    **options
        They go to `mean`, such as `resamples`.

    Returns
    -------
    DataFrame
        A row per model and language: `estimate`, `se`, `df`, `low`, `high`, `n` and `note`.

    Notes
    -----
    It is the share of agreeing pairs among an entity's wordings.

    Examples
    --------
    >>> import culturemeter as cm
    >>> answers = cm.load_answers().query("model.str.contains('granite')")
    >>> cm.template_agreement(answers)[["language", "estimate"]].head(1).round(2)
       language  estimate
    0  deu_Latn      0.77
    """
    chosen = with_columns(with_defaults(_chosen(answers)), "run")
    question = ["model", "run", "entity", "language"]
    others = chosen.groupby(question, dropna=False)["choice"].transform("size") - 1
    agreeing = chosen.groupby([*question, "choice"], dropna=False)["choice"].transform("size") - 1
    return mean(chosen, agreeing / others.where(others > 0), **options)


def protocol_agreement(answers: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """For models run under both protocols: how often they choose alike, and each one's accuracy there.

    Parameters
    ----------
    answers : DataFrame
        A row per `model`, `item` and `language`, with `correct`, as `load_answers` gives.
    **options
        They go to `mean`, such as `resamples`.

    Returns
    -------
    DataFrame
        A row per model, `measure` and language, with `all` for every language together: `estimate`, `se`,
        `df`, `low`, `high`, `n` and `note`.

    Examples
    --------
    >>> import pandas as pd
    >>> import culturemeter as cm
    >>> both = pd.concat([cm.load_answers(), cm.load_answers(protocol="generate")])
    >>> cm.protocol_agreement(both).query("language == 'all'")[["measure", "estimate"]].round(2)
                       measure  estimate
    7              same choice      0.99
    15  accuracy by likelihood      0.27
    23    accuracy by generate      0.27
    """
    require(answers, *NEEDED, "protocol", "choice", "weight")
    key = [*QUESTION_OF_A_MODEL, *answers.columns.intersection(["run"])]
    graded = answers[answers["correct"].notna()]
    scored = graded.loc[graded["protocol"] == "likelihood", [*key, "choice", "correct", "weight"]]
    both = graded[graded["protocol"] == "generate"].merge(scored, on=key, suffixes=("", "_scored"))
    both["weight"] = both[["weight", "weight_scored"]].max(axis="columns")
    measures = {
        "same choice": (both["choice"] == both["choice_scored"]).fillna(False),
        "accuracy by likelihood": both["correct_scored"],
        "accuracy by generate": both["correct"],
    }
    tables = [
        mean(rows, values, **options).assign(measure=name)
        for name, values in measures.items()
        for rows in (both, both.assign(item=both["item"] + both["language"], language="all"))
    ]
    return pd.concat(tables, ignore_index=True)


def _chosen(answers: pd.DataFrame) -> pd.DataFrame:
    require(answers, *QUESTION_OF_A_MODEL, "choice")
    chosen = answers[answers["choice"].notna()]
    if chosen.empty or not pd.api.types.is_numeric_dtype(chosen["choice"].infer_objects()):
        raise CulturemeterError("`answers` has no option's number in its column choice. Count them from 0.")
    return chosen
