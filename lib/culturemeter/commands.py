"""What each command does."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from culturemeter.analysis.metrics import accuracy
from culturemeter.benchmarks import BENCHMARKS, load_items
from culturemeter.core import downloads, paths
from culturemeter.core.errors import CulturemeterError, one_of, warn
from culturemeter.models import PAPER_MODELS
from culturemeter.report import labels, runner
from culturemeter.report.parameters import check_values
from culturemeter.report.selection import Selection
from culturemeter.runs import evaluation

_SELECTING = ("languages", "nations", "domains")
_EVALUATING = ("dtype", "device", "chat", "revision", "trust_remote_code", "token_budget", "max_new_tokens")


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
    items = load_items(**_given(arguments, (*_SELECTING, "sample", "seed", "subset", "variant")))
    options = _given(arguments, ("protocol", "results", "extraction", *_EVALUATING))
    for model in models:
        answers = evaluation.evaluate(
            model, items, keep_replies=not getattr(arguments, "no_replies", False), **options
        )
        if too_long := (answers["status"] == "too_long").sum():
            warn(
                f"{too_long:,} prompts are longer than the window of {model}, and are left out of its scores."
            )
        if too_long < len(answers):
            print(
                *labels.sentences("{model}: {percent} right, over {n:,} facts.", accuracy(answers, "model"))
            )
    print(f"The answers are in {arguments.results or paths.own_results()}")


def fetch(arguments: Namespace) -> None:
    for benchmark in arguments.benchmark or BENCHMARKS:
        files = downloads.fetch(BENCHMARKS[one_of("benchmark", benchmark, BENCHMARKS)].SOURCE)
        folders = sorted({str(path.parent) for path in files.values()})
        print(f"{benchmark}: {len(files)} files, checked, in {' and '.join(folders)}")


def _given(arguments: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
