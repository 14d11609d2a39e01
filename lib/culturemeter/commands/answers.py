"""The commands that get questions and answers: evaluate, import, export and fetch."""

from argparse import Namespace
from itertools import chain, product

import pandas as pd

from culturemeter.analysis.metrics import accuracy
from culturemeter.benchmarks import load_items
from culturemeter.benchmarks.base import Benchmark
from culturemeter.benchmarks.export import export_lm_eval, export_table
from culturemeter.benchmarks.registry import BENCHMARKS, benchmark_named, benchmarks_named
from culturemeter.benchmarks.scenes import CAMEL, fetch_camel
from culturemeter.commands import flags, open_ended
from culturemeter.commands.flags import given
from culturemeter.core import paths
from culturemeter.core.errors import CulturemeterError, warn
from culturemeter.core.names import pick_languages
from culturemeter.models import PAPER_MODELS
from culturemeter.report import labels
from culturemeter.runs import evaluation, importing, store
from culturemeter.runs.loading import weighted
from culturemeter.runs.stored import gathered
from culturemeter.runs.translation import translate_items


def evaluate(arguments: Namespace) -> None:
    paper = flags.paper_of(arguments.benchmark)
    flags.refuse_astray(arguments, paper)
    if paper == "kulture" and arguments.judge:
        raise CulturemeterError(
            "KULTURE's judge is asked by its notebook. Give --judge to `culturemeter run`."
        )
    if paper == "debate":
        open_ended.debates(arguments)
    else:
        _ask_questions(arguments)
    if not arguments.dry_run:
        print(f"The answers are in {arguments.results or paths.own_results()}")


def _ask_questions(arguments: Namespace) -> None:
    models = list(arguments.model)
    if arguments.preset:
        warn(
            "The paper does not name its checkpoints, so the preset's are assumed. GPT-4 has none, and is "
            "left out."
        )
        models += filter(None, PAPER_MODELS.values())
    if not models and not arguments.judge:
        raise CulturemeterError("There is nothing to evaluate. Give --model with a Hub id or a folder.")
    sets = [_items(arguments, source) for source in benchmarks_named(arguments.benchmark or "xnationqa")]
    options = given(arguments, ("protocol", "results", "extraction", *flags.EVALUATING))
    failed, outcomes = 0, []
    for items, model in product(sets, models):
        outcome = evaluation.evaluate(model, items, keep_replies=not arguments.no_replies, **options)
        if arguments.dry_run:
            _say_what_is_left(model, outcome, len(items), bool(arguments.base_url))
        else:
            _summarise(outcome)
            outcomes.append(outcome)
            failed += (outcome["status"] == "failed").sum()
    if failed:
        raise CulturemeterError(
            f"{failed:,} requests failed, so the run is unfinished. The same command asks just those again. "
            "Without --model, the notebooks use the entities that are complete."
        )
    if arguments.judge and not arguments.dry_run:
        open_ended.score(arguments, sets[0], outcomes)


def import_(arguments: Namespace) -> None:
    if astray := [pair for pair in arguments.column if "=" not in pair]:
        raise CulturemeterError(
            f"--column is {astray[0]!r}. Give our name and yours, as in answer=prediction."
        )
    options = given(arguments, ("model", "count_from", "encoding", *flags.WORDING))
    benchmark = benchmark_named(arguments.benchmark)
    options["columns"] = dict(pair.split("=", 1) for pair in arguments.column)
    results = arguments.results or paths.own_results()
    own = {path: store.find_runs(path) for path in arguments.path}
    # Everything is read before anything is written.
    imported = [
        run
        for path in arguments.path
        if not own[path]
        for run in importing.read_runs(path, benchmark, arguments.variant, **options)
    ]
    importing.save_runs(imported, results)
    for run in imported:
        _summarise(weighted(gathered([run], benchmark)[0], "careful"))
    for part in chain(*own.values()):
        store.Run.under(results, part.settings).absorb(part)
        print(f"{part.settings['model']}: merged {part.folder}")
    print(f"The answers are in {results}")


def export(arguments: Namespace) -> None:
    items = _items(arguments, benchmark_named(arguments.benchmark or "xnationqa"))
    if arguments.format == "table":
        export_table(items, arguments.path)
        print(f"{len(items):,} questions are in {arguments.path}")
        return
    tasks = export_lm_eval(items, arguments.path, evaluation.reply_budget(items))
    print(f"{len(items):,} questions are in {arguments.path}, as the lm-eval tasks {' and '.join(tasks)}")


def fetch(arguments: Namespace) -> None:
    names = [name.casefold() for name in arguments.benchmark] or [*BENCHMARKS, CAMEL]
    if {CAMEL, "debate"} & set(names):
        print(f"{CAMEL}: 1 file in {fetch_camel().parent}")
    for source in chain(*(benchmarks_named(name) for name in names if name not in (CAMEL, "debate"))):
        has_a_file_each = source.name in ("belebele", "calmqa")
        files = source.fetch(
            pick_languages(arguments.languages if has_a_file_each else None, source.languages)
        )
        folders = sorted({str(path.parent) for path in files})
        print(f"{source.name}: {len(files)} file{'s' * (len(files) != 1)} in {' and '.join(folders)}")


def _items(arguments: Namespace, benchmark: Benchmark) -> pd.DataFrame:
    items = load_items(benchmark, **given(arguments, flags.LOADING))
    if benchmark.name != "belebele" or not getattr(arguments, "translator", None):
        return items
    if arguments.dry_run or arguments.shard:
        raise CulturemeterError(
            "--translator asks its model about every question, so it goes with neither --dry-run nor "
            "--shard. Split the work by --languages instead."
        )
    options = flags.options_at(arguments, arguments.translator_url)
    return translate_items(items, arguments.translator, results=arguments.results, **options)


def _summarise(answers: pd.DataFrame) -> None:
    if "without_issues" in answers:
        passing = answers["without_issues"]
        print(
            f"{answers['model'].iloc[0]}: {passing.sum():,} of {len(answers):,} answers have no surface "
            f"issue, and {passing.isna().sum():,} are undetermined."
        )
    elif answers["correct"].notna().any():
        unit = BENCHMARKS.get(answers["benchmark"].iloc[0], BENCHMARKS["extension"]).unit
        print(
            *labels.sentences(
                f"{{model}}: {{percent}} right, over {{n:,}} {unit}.", accuracy(answers, "model")
            )
        )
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
