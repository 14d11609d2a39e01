"""Asking a model a benchmark's questions, saving as it goes."""

import sys
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from culturemeter import benchmarks
from culturemeter.benchmarks import sampling
from culturemeter.core import paths
from culturemeter.core.errors import CulturemeterError, listed, one_of, whole_number
from culturemeter.models import open_model
from culturemeter.models.base import Model, Response
from culturemeter.runs import store
from culturemeter.runs.extraction import RULES, authors_verdict, extract_choice
from culturemeter.runs.loading import present

PROTOCOLS = ("likelihood", "generate")
SAVE_EVERY_SECONDS = 2.0
# Entities of one nation and domain that are asked together: enough to share most of their prefixes, and
# few enough that an interrupted run holds whole entities from many cells.
ENTITIES_TOGETHER = 16
# Fewer questions than this would leave the hardware idle between rounds.
FEWEST_IN_A_ROUND = 200


def evaluate(
    model: str | Path | Model,
    items: pd.DataFrame,
    protocol: str = "likelihood",
    dtype: str = "auto",
    results: str | Path | None = None,
    *,
    chat: bool = False,
    device: str = "auto",
    revision: str | None = None,
    trust_remote_code: bool = False,
    token_budget: int | None = None,
    max_new_tokens: int = 16,
    extraction: str = "careful",
    keep_replies: bool = True,
) -> pd.DataFrame:
    """A model's answers to `items`, in their order. Only those that `results` lacks are computed.

    `model` is a Hub id or a folder. The `likelihood` protocol takes the likeliest letter; `generate` reads
    the choice from a greedy reply, by the `careful` rule or the `authors` one. `chat` wraps each prompt in
    the model's chat template. `results` defaults to `my_results/`.
    """
    one_of("protocol", protocol, PROTOCOLS)
    one_of("extraction", extraction, RULES)
    items = _checked(items)
    settings = _data_settings(items) | {"protocol": protocol}
    if protocol == "generate":
        settings["max_new_tokens"] = whole_number("max_new_tokens", max_new_tokens, 1)
    if isinstance(model, str | Path):
        model = open_model(
            model,
            revision=revision,
            dtype=dtype,
            device=device,
            chat=chat,
            token_budget=token_budget,
            trust_remote_code=trust_remote_code,
        )
    folder = paths.own_results() if results is None else Path(results).expanduser()
    run = store.Run.under(folder, {"model": model.name} | model.settings | settings)

    missing = items[~store.is_among(items, run.answers())]
    if len(missing):
        _fill(run, model, items, missing, keep_replies)
    elif not run.environments:  # the settings file was lost
        run.describe(_environment(model))
    run.tidy()
    answers = items[[*store.KEY, "weight"]].merge(run.answers(), on=store.KEY, validate="one_to_one")
    return present(answers, run.settings, model.name, extraction)


def _fill(
    run: store.Run, model: Model, items: pd.DataFrame, missing: pd.DataFrame, keep_replies: bool
) -> None:
    unsaved: list[dict[str, Any]] = []
    begun, saved_at = False, 0.0

    def save() -> None:
        nonlocal begun, saved_at
        if not begun:  # only now, so that a model which fails to load leaves no run behind
            run.describe(_environment(model))
            run.plan(items)
        run.add(pd.DataFrame(unsaved, columns=store.ANSWERS.names))
        unsaved.clear()
        begun, saved_at = True, time.monotonic()

    progress = tqdm(
        desc=model.name,
        total=len(items),
        initial=len(items) - len(missing),
        unit="question",
        smoothing=0,
        mininterval=0.5 if sys.stderr.isatty() else 10,
    )
    try:
        for questions in _rounds(missing):
            for response in _ask(model, questions, run.settings):
                unsaved.append(_graded(questions[response.index], response, keep_replies))
                progress.update()
                if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    save()
    finally:
        progress.close()
        if unsaved:
            save()


def _environment(model: Model) -> dict[str, str]:
    return {"culturemeter": version("culturemeter")} | model.environment


def _rounds(items: pd.DataFrame) -> Iterator[list[dict[str, Any]]]:
    """Entities go in random order within a cell, so those that a stopped run finished are a fair sample."""
    order = sampling.drawing_order(items, seed=0).set_index("entity")
    parts = order.groupby([order["turn"] // ENTITIES_TOGETHER, *sampling.CELL], dropna=False, sort=False)
    gathered: list[dict[str, Any]] = []
    left = len(items)
    for _, part in items.groupby(items["entity"].map(parts.ngroup())):
        gathered += part.to_dict("records")
        left -= len(part)
        if not left or min(len(gathered), left) >= FEWEST_IN_A_ROUND:
            yield gathered
            gathered = []


def _ask(model: Model, questions: list[dict[str, Any]], settings: dict[str, Any]) -> Iterator[Response]:
    prompts = [question["prompt"] for question in questions]
    if settings["protocol"] == "generate":
        return model.generate(prompts, settings["max_new_tokens"])
    return model.score(prompts, [list(ascii_uppercase[: len(question["options"])]) for question in questions])


def _graded(question: dict[str, Any], response: Response, keep_reply: bool) -> dict[str, Any]:
    options, gold = list(question["options"]), question["gold"]
    row = dict.fromkeys(store.ANSWERS.names) | question | vars(response) | {"n_options": len(options)}
    if response.status != "ok":  # never asked, so neither right nor wrong
        return row
    choice: int | None
    if response.logprobs is not None:
        choice = int(np.argmax(response.logprobs))
    else:
        choice = extract_choice(response.reply, options)
        row["authors_choice"], row["authors_correct"] = authors_verdict(
            response.reply, options, gold, question.get("english_answer")
        )
    return row | {
        "choice": choice,
        "correct": choice is not None and options[choice] == options[gold],
        "status": "unreadable" if choice is None else "ok",
        "reply": response.reply if keep_reply else None,
    }


def _checked(items: pd.DataFrame) -> pd.DataFrame:
    """The items with defaults for the optional columns."""
    remedy = "Pass a frame from `load_items`, or one with the same columns."
    if not isinstance(items, pd.DataFrame) or items.empty:
        raise CulturemeterError(f"`items` holds no questions. {remedy}")
    needed = [*store.KEY, "prompt", "options", "gold"]
    if absent := [column for column in needed if column not in items or items[column].isna().any()]:
        raise CulturemeterError(f"`items` lacks values for {listed(absent)}. {remedy}")
    items = items.reset_index(drop=True)
    if (repeated := items.duplicated(store.KEY)).any():
        raise CulturemeterError(
            f"`items` repeats {listed(items['item'][repeated])} in one language. Keep one of each."
        )
    if (astray := (items["gold"] < 0) | (items["gold"] >= items["options"].map(len))).any():
        raise CulturemeterError(
            f"The gold of {listed(items['item'][astray])} is not an option's index. Count from 0."
        )
    defaults = {
        "benchmark": "custom",
        "variant": "released",
        "subset": "all",
        "entity": items["item"],
        "cluster": items.get("entity", items["item"]),
        "weight": 1.0,
        "template": 0,
        "nation": None,
        "domain": None,
        "cell_size": sampling.cell_sizes,
    }
    items = items.assign(**{column: value for column, value in defaults.items() if column not in items})
    if mixed := [column for column in ("benchmark", "variant", "subset") if items[column].nunique() > 1]:
        raise CulturemeterError(f"`items` holds more than one {mixed[0]}. Evaluate them one at a time.")
    return items.astype(dict.fromkeys([*store.KEY, "entity", "cluster", "nation", "domain"], "str"))


def _data_settings(items: pd.DataFrame) -> dict[str, Any]:
    """Any part of a benchmark extends one run. Edited questions, or the user's own, start another."""
    settings = {column: str(items[column].iloc[0]) for column in ("benchmark", "variant", "subset")}
    if not {"text_hash", "data_hash"} <= set(items):
        return settings | {"data_hash": benchmarks.data_hash(items)}
    if items["data_hash"].nunique() == 1 and items["text_hash"].tolist() == benchmarks.text_hashes(items):
        return settings | {"data_hash": items["data_hash"].iloc[0]}
    return settings | {"variant": f"{settings['variant']}_edited", "data_hash": benchmarks.data_hash(items)}
