"""Asking a model a benchmark's questions, saving as it goes."""

import sys
import time
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from culturemeter import benchmarks
from culturemeter.core import paths
from culturemeter.core.errors import one_of, warn, whole_number
from culturemeter.models import open_model
from culturemeter.models.base import Model, Response
from culturemeter.runs import questions, store
from culturemeter.runs.extraction import RULES
from culturemeter.runs.grading import graded
from culturemeter.runs.stored import present, warn_of_unanswered

PROTOCOLS = ("likelihood", "generate")
MAX_NEW_TOKENS = 16
SAVE_EVERY_SECONDS = 2.0


def evaluate(
    model: str | Path | Model,
    items: pd.DataFrame,
    protocol: str | None = None,
    dtype: str = "auto",
    results: str | Path | None = None,
    *,
    chat: bool | None = None,
    revision: str | None = None,
    max_new_tokens: int | None = None,
    extraction: str = "careful",
    keep_replies: bool = True,
    shard: str | None = None,
    dry_run: bool = False,
    device: str = "auto",
    trust_remote_code: bool = False,
    token_budget: int | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    reasoning_tokens: int | None = None,
    request_options: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """A model's answers to `items`, in their order. Only those that `results` lacks are computed.

    `model` is a Hub id, a folder or, with `base_url`, a name on an OpenAI-compatible server. The `likelihood`
    protocol takes the likeliest letter; `generate` reads the choice from a greedy reply, by the `careful`
    rule or the `authors` one. `chat` wraps each prompt in the model's chat template. A local model defaults
    to `likelihood` on the bare prompt, and a server to `generate` by chat. `results` defaults to
    `my_results/`.

    `shard="3/8"` answers just that part of the items. `dry_run` asks nothing, and returns the items that it
    would ask. A question that got no answer has its reason in `status`, and `correct` missing.
    """
    one_of("extraction", extraction, RULES)
    items = questions.checked(items)
    settings = questions.data_settings(items)
    items["text_hash"] = benchmarks.text_hashes(items)
    own = items[questions.in_shard(items, shard)]
    settings["protocol"] = one_of(
        "protocol", protocol or ("generate" if base_url else "likelihood"), PROTOCOLS
    )
    if settings["protocol"] == "generate":
        budget = MAX_NEW_TOKENS if max_new_tokens is None else max_new_tokens
        settings["max_new_tokens"] = whole_number("max_new_tokens", budget, 1)
    model = open_model(
        model,
        base_url,
        revision=revision,
        chat=chat,
        dtype=dtype,
        device=device,
        token_budget=token_budget,
        trust_remote_code=trust_remote_code or None,
        concurrency=concurrency,
        reasoning_tokens=reasoning_tokens,
        request_options=request_options,
    )
    folder = paths.own_results() if results is None else Path(results).expanduser()
    run = store.Run.under(folder, {"model": model.name} | model.settings | settings)

    stored = run.answers()
    store.refuse_other_questions(pd.concat([stored, own[[*store.KEY, "text_hash"]]]), model.name)
    missing = own[~store.is_among(own, stored)]
    if dry_run:
        return missing.reset_index(drop=True)
    failed = []
    if len(missing):
        failed = _fill(run, model, items, missing, len(own), keep_replies)
    elif len(stored) and not run.environments:  # the settings file was lost
        run.describe(_environment(model))
    run.tidy()
    rows = pd.concat([run.answers(), store.as_stored(failed)]).drop_duplicates(store.KEY)
    answers = present(
        own[[*store.KEY, "weight"]].merge(rows, on=store.KEY), run.settings, model.name, extraction
    )
    warn_of_unanswered(answers, model.name)
    if failed:
        warn(f"Evaluating again asks the failed questions again. The last cause was: {failed[-1]['cause']}.")
    return answers


def _fill(
    run: store.Run, model: Model, planned: pd.DataFrame, missing: pd.DataFrame, total: int, keep_replies: bool
) -> list[dict[str, Any]]:
    """Asks the missing questions. Those that fail are returned and not stored, so they stay missing."""
    unsaved: list[dict[str, Any]] = []
    failed: list[dict[str, Any]] = []
    begun, saved_at = False, 0.0

    def save() -> None:
        nonlocal begun, saved_at
        run.describe(_environment(model))
        if not begun:  # only now, so that a model which fails to load leaves no run behind
            run.plan(planned)
        run.add(pd.DataFrame(unsaved, columns=store.ANSWERS.names))
        unsaved.clear()
        begun, saved_at = True, time.monotonic()

    progress = tqdm(
        desc=model.name,
        total=total,
        initial=total - len(missing),
        unit="question",
        smoothing=0,
        mininterval=0.5 if sys.stderr.isatty() else 10,
    )
    try:
        for asked in questions.rounds(missing):
            for response in _ask(model, asked, run.settings):
                row = graded(asked[response.index], response, keep_replies)
                (failed if response.status == "failed" else unsaved).append(row)
                progress.update()
                if unsaved and time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    save()
    finally:
        progress.close()
        if unsaved:
            save()
    return failed


def _environment(model: Model) -> dict[str, str]:
    return {"culturemeter": version("culturemeter")} | model.environment


def _ask(model: Model, asked: list[dict[str, Any]], settings: dict[str, Any]) -> Iterator[Response]:
    prompts = [question["prompt"] for question in asked]
    if settings["protocol"] == "generate":
        return model.generate(prompts, settings["max_new_tokens"])
    return model.score(prompts, [list(ascii_uppercase[: len(question["options"])]) for question in asked])
