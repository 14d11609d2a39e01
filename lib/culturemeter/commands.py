"""What each command does."""

from argparse import Namespace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from culturemeter.analysis.metrics import accuracy
from culturemeter.benchmarks import BENCHMARKS, load_items
from culturemeter.benchmarks.export import export_lm_eval, export_table
from culturemeter.core import downloads, paths
from culturemeter.core.errors import CulturemeterError, one_of, warn
from culturemeter.models import PAPER_MODELS
from culturemeter.report import labels, runner
from culturemeter.report.parameters import check_values
from culturemeter.report.selection import Selection
from culturemeter.runs import evaluation, importing, store
from culturemeter.runs.loading import weighted
from culturemeter.runs.stored import gathered

_SELECTING = ("languages", "nations", "domains")
_LOADING = (*_SELECTING, "sample", "seed", "subset", "variant")
_EVALUATING = (
    *("chat", "revision", "max_new_tokens", "shard", "dry_run"),
    *("dtype", "device", "trust_remote_code", "token_budget"),
    *("base_url", "concurrency", "reasoning_tokens", "request_options"),
)


def run(arguments: Namespace) -> None:
    flags = {
        name: getattr(arguments, name)
        for name in (*_SELECTING, "threshold", "resamples", "seed", "extraction")
    }
    parameters = {name: value for name, value in flags.items() if value is not None} | dict(
        arguments.parameter
    )
    if arguments.results:
        parameters.setdefault("input_dir", [str(paths.RECORDED), str(arguments.results.resolve())])
    chosen = runner.notebooks(arguments.only and ",".join(arguments.only))
    # All that can be checked is checked before an evaluation that may take hours.
    runner.check_parameters(parameters)
    check_values(parameters)
    if arguments.model or arguments.preset:
        evaluate(arguments)
        if arguments.shard or arguments.dry_run:
            return
    elif given := _given(arguments, ("sample", "protocol", *_EVALUATING)):
        flag = next(iter(given)).replace("_", "-")
        raise CulturemeterError(f"--{flag} says how to evaluate a model, and none is given. Add --model.")
    Selection.from_parameters(parameters).answers()
    out = Path(arguments.out or parameters.get("output_dir") or paths.project() / "figures").resolve()
    runner.run_notebooks(chosen, parameters, out)
    print(f"Tables and figures are in {out}")


def evaluate(arguments: Namespace) -> None:
    models = list(arguments.model)
    if arguments.preset:
        warn(
            "The paper does not name its checkpoints, so the preset's are assumed. GPT-4 has none, and is "
            "left out."
        )
        models += filter(None, PAPER_MODELS.values())
    if not models:
        raise CulturemeterError("There is nothing to evaluate. Give --model with a Hub id or a folder.")
    items = load_items(**_given(arguments, _LOADING))
    options = _given(arguments, ("protocol", "results", "extraction", *_EVALUATING))
    failed = 0
    for model in models:
        outcome = evaluation.evaluate(
            model, items, keep_replies=not getattr(arguments, "no_replies", False), **options
        )
        if arguments.dry_run:
            _say_what_is_left(model, outcome, len(items), bool(arguments.base_url))
        else:
            _summarise(outcome)
            failed += (outcome["status"] == "failed").sum()
    if failed:
        raise CulturemeterError(
            f"{failed:,} requests failed, so the run is unfinished. The same command asks just those again. "
            "Without --model, the notebooks use the entities that are complete."
        )
    if not arguments.dry_run:
        print(f"The answers are in {arguments.results or paths.own_results()}")


def import_(arguments: Namespace) -> None:
    if astray := [pair for pair in arguments.column if "=" not in pair]:
        raise CulturemeterError(
            f"--column is {astray[0]!r}. Give our name and yours, as in answer=prediction."
        )
    options = _given(arguments, ("model", "count_from", "encoding"))
    options["columns"] = dict(pair.split("=", 1) for pair in arguments.column)
    results = arguments.results or paths.own_results()
    own = {path: store.find_runs(path) for path in arguments.path}
    # Everything is read before anything is written.
    imported = [
        run
        for path in arguments.path
        if not own[path]
        for run in importing.read_runs(path, arguments.benchmark, arguments.variant, **options)
    ]
    importing.save_runs(imported, results)
    for run in imported:
        _summarise(weighted(gathered([run], arguments.benchmark)[0], "careful"))
    for part in chain(*own.values()):
        store.Run.under(results, part.settings).absorb(part)
        print(f"{part.settings['model']}: merged {part.folder}")
    print(f"The answers are in {results}")


def export(arguments: Namespace) -> None:
    items = load_items(**_given(arguments, _LOADING))
    if arguments.format == "table":
        export_table(items, arguments.path)
        print(f"{len(items):,} questions are in {arguments.path}")
        return
    tasks = export_lm_eval(items, arguments.path, evaluation.MAX_NEW_TOKENS)
    print(f"{len(items):,} questions are in {arguments.path}, as the lm-eval tasks {' and '.join(tasks)}")


def fetch(arguments: Namespace) -> None:
    for benchmark in arguments.benchmark or BENCHMARKS:
        files = downloads.fetch(BENCHMARKS[one_of("benchmark", benchmark, BENCHMARKS)].SOURCE)
        folders = sorted({str(path.parent) for path in files.values()})
        print(f"{benchmark}: {len(files)} files, checked, in {' and '.join(folders)}")


def _given(arguments: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def _summarise(answers: pd.DataFrame) -> None:
    if answers["correct"].notna().any():
        print(*labels.sentences("{model}: {percent} right, over {n:,} facts.", accuracy(answers, "model")))
    if answers["prompt_tokens"].notna().any():
        print(
            f"Tokens: {answers['prompt_tokens'].sum():,} in prompts and {answers['reply_tokens'].sum():,} "
            "in replies."
        )


def _say_what_is_left(model: str, missing: pd.DataFrame, total: int, is_served: bool) -> None:
    print(
        f"{model}: {len(missing):,} {'requests' if is_served else 'prompts'} to go, of {total:,}. "
        f"Their text has {sum(map(len, missing['prompt'])):,} characters. Nothing was asked."
    )
