"""Stored runs as `answers` frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from culturemeter.benchmarks import SUBSETS, sampling
from culturemeter.benchmarks.audit import recorded_flags
from culturemeter.core import paths
from culturemeter.core.errors import CulturemeterError, listed, one_of, warn
from culturemeter.core.files import digest
from culturemeter.runs import store
from culturemeter.runs.extraction import RULES

Folders = str | Path | Iterable[str | Path] | None

_COLUMNS = [
    *("benchmark", "item", "entity", "cluster", "weight", "language", "template", "nation", "domain", "gold"),
    *("model", "protocol", "variant", "choice", "correct", "status", "reply", "logprobs"),
    *("n_options", "prompt_tokens", "reply_tokens", "unknown_share"),
]


class Stored(NamedTuple):
    """A run, gathered from every folder that holds a part of it."""

    label: str
    settings: dict[str, Any]
    parts: list[store.Run]

    def read(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The answers of the complete entities, and the planned questions that are still open."""
        answers = pd.concat(part.answers() for part in self.parts).drop_duplicates(store.KEY)
        planned = pd.concat(part.planned() for part in self.parts).drop_duplicates(store.KEY)
        still_open = planned[~store.is_among(planned.reset_index(drop=True), answers).to_numpy()]
        return answers[~answers["entity"].isin(still_open["entity"])].reset_index(drop=True), still_open


def load_answers(
    path: Folders = None,
    benchmark: str = "xnationqa",
    protocol: str | None = None,
    variant: str = "released",
    *,
    subset: str = "all",
    extraction: str = "careful",
) -> pd.DataFrame:
    """The answers stored in a results folder, in several, or (None) recorded with the kit.

    Each model comes under one protocol: the one asked for or, by default, `likelihood` where it has that.
    Weights scale the entities present up to the benchmark. An unfinished run gives its complete entities,
    with a warning. Runs of one model that differ in another setting are kept apart by their `model` label.
    """
    one_of("subset", subset, SUBSETS)
    one_of("extraction", extraction, RULES)
    runs = stored_runs(path, benchmark)
    chosen = [run for run in runs if run.settings["variant"] == variant]
    by_likelihood = {run.label for run in chosen if run.settings["protocol"] == "likelihood"}
    chosen = [
        run
        for run in chosen
        if run.settings["protocol"]
        == (protocol or ("likelihood" if run.label in by_likelihood else run.settings["protocol"]))
    ]
    if not chosen:
        held = sorted({f"{run.settings['protocol']} on {run.settings['variant']}" for run in runs})
        raise CulturemeterError(
            f"No {benchmark} run with protocol {protocol or 'any'} and variant {variant} is in "
            f"{listed(_folders(path))}. "
            + (
                f"There are: {listed(held, 12)}."
                if held
                else "Evaluate a model first, or check the folder and the benchmark's name."
            )
        )
    answers = pd.concat([_answers_of(run, extraction) for run in chosen], ignore_index=True)
    if subset == "clean":
        flags = recorded_flags(benchmark)
        answers = answers[answers["entity"].isin(flags["entity"][flags["clean"]])].reset_index(drop=True)
    if answers.empty:
        raise CulturemeterError(
            f"No entity is complete yet in {listed(_folders(path))}. Run the evaluation again to continue it."
        )
    return answers


def list_runs(path: Folders = None, benchmark: str = "xnationqa") -> pd.DataFrame:
    """One row per stored run: its settings, its complete entities, and whether it is finished."""
    rows = []
    for run in stored_runs(path, benchmark):
        answers, still_open = run.read()
        progress = {
            "entities": answers["entity"].nunique(),
            "answers": len(answers),
            "finished": still_open.empty,
        }
        rows.append(run.settings | {"model": run.label} | progress)
    return pd.DataFrame(rows)


def stored_runs(path: Folders, benchmark: str) -> list[Stored]:
    parts: dict[str, list[store.Run]] = {}
    for folder in _folders(path):
        if not folder.is_dir():
            raise CulturemeterError(f"{folder} is not a folder. Give the results folder of an evaluation.")
        for run in store.find_runs(folder):
            if run.settings["benchmark"] == benchmark:
                parts.setdefault(digest(run.settings), []).append(run)
    everyone = [same[0].settings for same in parts.values()]
    runs = [Stored(_label(same[0].settings, everyone), same[0].settings, same) for same in parts.values()]
    return sorted(runs, key=lambda run: run.label)


def present(answers: pd.DataFrame, settings: dict[str, Any], label: str, extraction: str) -> pd.DataFrame:
    """Stored rows in the public shape."""
    if extraction == "authors" and settings["protocol"] == "generate":
        replied = answers["status"].isin(["ok", "unreadable"])
        status = answers["authors_choice"].isna().map({True: "unreadable", False: "ok"})
        answers = answers.assign(
            choice=answers["authors_choice"],
            correct=answers["authors_correct"],
            status=status.where(replied, answers["status"]),
        )
    about = {name: settings[name] for name in ("benchmark", "protocol", "variant")}
    return answers.assign(model=label, **about)[_COLUMNS]


def _answers_of(run: Stored, extraction: str) -> pd.DataFrame:
    answers, still_open = run.read()
    if len(still_open):
        warn(
            f"The {run.settings['protocol']} run of {run.label} is unfinished, with {len(still_open):,} "
            "questions to "
            f"go. Its {answers['entity'].nunique():,} complete entities are used. Evaluate it again to "
            "finish."
        )
    return present(answers.assign(weight=sampling.weights), run.settings, run.label, extraction)


def _label(settings: dict[str, Any], everyone: Sequence[dict[str, Any]]) -> str:
    """The model's name, with each setting that could otherwise be mistaken."""
    namesakes = [other for other in everyone if other["model"] == settings["model"]]
    alike = [
        other for other in namesakes if all(other[name] == settings[name] for name in ("protocol", "variant"))
    ]

    def differs(name: str, among: Sequence[dict[str, Any]]) -> bool:
        return any(other.get(name) != settings.get(name) for other in among)

    # int8 and subset runs always say so, and so need not be told from the rest in any other way.
    apart = [other for other in namesakes if other["dtype"] != "int8"]
    marks = {
        settings["dtype"]: settings["dtype"] == "int8" or differs("dtype", apart),
        settings["prompt_format"]: differs("prompt_format", namesakes),
        f"revision {settings['revision'][:7]}": differs("revision", namesakes),
        f"{settings['subset']} subset": settings["subset"] != "all",
        f"{settings.get('max_new_tokens')} tokens": differs("max_new_tokens", alike),
        f"data {settings['data_hash'][:7]}": differs("data_hash", alike),
    }
    shown = [mark for mark, needed in marks.items() if needed]
    return settings["model"] + (f" ({', '.join(shown)})" if shown else "")


def _folders(path: Folders) -> list[Path]:
    given = [paths.RECORDED] if path is None else [path] if isinstance(path, str | Path) else path
    return [Path(folder).expanduser() for folder in given]
