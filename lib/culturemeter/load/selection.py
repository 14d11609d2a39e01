"""The part of the stored runs that a notebook's parameters ask for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from culturemeter.errors import CulturemeterError, listed
from culturemeter.lazy import on_first_use
from culturemeter.load import paths
from culturemeter.load.answers import answers_of, loaded
from culturemeter.load.audit import audit_flags
from culturemeter.load.benchmarks import BenchmarkInfo, is_built, is_table, known_benchmarks, narrowed
from culturemeter.load.grades import reading_of
from culturemeter.load.names import (
    SHOWN_AS,
    Names,
    as_list,
    in_order,
    pick_languages,
    pick_models,
)
from culturemeter.load.own_columns import ANSWER_COLUMNS
from culturemeter.load.published import recorded
from culturemeter.load.records import load_records
from culturemeter.load.runs import Stored, list_runs, sources_in, stored_runs
from culturemeter.load.store import RunFolder

# These recorded models are at chance, or cannot read most scripts. They show what no knowledge looks like.
CONTROLS = ("google/flan-t5-base", "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct")


@dataclass(frozen=True)
class Selection:
    """The stored runs and records that a study's parameters select."""

    benchmark: str | None = None
    models: Names = None
    languages: Names = None
    nations: Names = None
    domains: Names = None
    protocol: str | None = None
    extraction: str = "careful"
    input_dir: str | Path | list[str] | None = None
    grader: str = "rule"
    checked: str | None = None
    # Whether the recorded runs of the `CONTROLS` are among all models.
    controls: bool = True
    # The benchmarks and the kinds of record that have been read, for the manifest.
    reads: set[str] = field(default_factory=set, init=False)
    _flags: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def parameters(cls) -> list[str]:
        return [parameter.name for parameter in fields(cls) if parameter.init]

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        return cls(**{name: parameters[name] for name in cls.parameters() if name in parameters})

    @cached_property
    def sources(self) -> list[BenchmarkInfo]:
        """The benchmark, or a paper's several sets."""
        name = self.benchmark
        is_path = name and name not in known_benchmarks() and (is_table(name) or is_built(in_project(name)))
        return sources_in(self.folders, in_project(name) if name and is_path else name)

    @property
    def source(self) -> BenchmarkInfo:
        """The benchmark, with its `name` and any `caveat`."""
        return self.sources[0]

    @property
    def reading(self) -> str:
        return reading_of(self.extraction, self.grader)

    @property
    def folders(self) -> list[Path]:
        """The folders that are read: by default, the recorded runs and the user's own."""
        if self.input_dir is None:
            return [paths.RECORDED, *filter(Path.is_dir, [paths.own_results()])]
        return [
            in_project(folder)
            for folder in (self.input_dir if isinstance(self.input_dir, list) else [self.input_dir])
        ]

    def folders_of(self, name: str) -> list[Path]:
        """The folders to read for a benchmark. Answers that its authors released are always among them."""
        ships_answers = name in known_benchmarks() and known_benchmarks()[name].ships_answers
        return list(dict.fromkeys([paths.RECORDED, *self.folders])) if ships_answers else self.folders

    @property
    def own_folder(self) -> Path:
        """Where a new run goes: the last input folder, and never among the recorded runs."""
        return paths.own_results() if self.folders[-1] == paths.RECORDED else self.folders[-1]

    def flags(self, variant: str = "released") -> pd.DataFrame:
        """The audit's flags of the selected questions.

        Parameters
        ----------
        variant : str
            `released` or `fair`.

        Returns
        -------
        DataFrame
            A row per question. results/README.md describes the columns.

        Examples
        --------
        >>> import culturemeter as cm
        >>> len(cm.Study("mine").selection.flags())
        49280
        """
        if variant not in self._flags:
            self._flags[variant] = self._narrowed(audit_flags(self.source, variant))
        return self._flags[variant]

    def answers(self, subset: str = "all") -> pd.DataFrame:
        """The answers on the benchmark as released, or on its clean subset.

        Parameters
        ----------
        subset : {"all", "clean"}
            The clean subset leaves out flawed entities.

        Returns
        -------
        DataFrame
            The columns of `load_answers`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> study = cm.Study("mine", models="granite-3.3-2b-instruct", languages="en,hi")
        >>> study.selection.answers("clean")["entity"].nunique()
        308
        """
        return _refuse_empty(self._answers(self.protocol, "released", subset))

    def variants(self, *names: str, any_protocol: bool = False) -> pd.DataFrame:
        """The answers on those of these variants that have been run. There may be none.

        Parameters
        ----------
        *names : str
            The variants.
        any_protocol : bool
            Whether to take them under other protocols than the selected one too.

        Returns
        -------
        DataFrame
            The columns of `load_answers`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> cm.Study("mine", models="flan-t5-base").selection.variants("fair")["entity"].nunique()
        288
        """
        protocol = None if any_protocol else self.protocol
        held = {run.settings["variant"] for run in self._runs if protocol in (None, run.settings["protocol"])}
        found = [self._answers(protocol, name) for name in names if name in held]
        return (
            pd.concat(found, ignore_index=True)
            if found
            else pd.DataFrame(columns=["model", "protocol", "variant"])
        )

    def protocols(self) -> pd.DataFrame:
        """The answers on the release under every protocol that has been run.

        Returns
        -------
        DataFrame
            The columns of `load_answers`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> sorted(cm.Study("mine", models="flan-t5-base").selection.protocols()["protocol"].unique())
        ['generate', 'likelihood']
        """
        held = sorted(
            {run.settings["protocol"] for run in self._runs if run.settings["variant"] == "released"}
        )
        found = [self._answers(protocol, "released") for protocol in held]
        return pd.concat(found or [self._answers(None, "released")], ignore_index=True)

    def everything(self, required: bool = False) -> pd.DataFrame:
        """The answers on every set of the paper, in every variant that has been run. There may be none.

        Parameters
        ----------
        required : bool
            Whether it is an error that there are none.

        Returns
        -------
        DataFrame
            The columns of `load_answers`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> sorted(cm.Study("mine", benchmark="kulture").selection.everything()["variant"].unique())
        ['reasoning_short', 'released']
        """
        models = self._models()
        found = [
            loaded([run], self.reading)
            for run in self._runs
            if run.label in models and self.protocol in (None, run.settings["protocol"])
        ]
        answers = self._narrowed(
            pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=ANSWER_COLUMNS)
        )
        return _refuse_empty(answers) if required else answers

    def records(self, kind: str, name_as: str) -> pd.DataFrame:
        """What judges and debates gave. There may be none.

        Parameters
        ----------
        kind : str
            One such as `debates`. docs/results-format.md lists them, with their columns.
        name_as : str
            The column that is to hold each record's name.

        Returns
        -------
        DataFrame
            The records' rows, with their settings' hash in `record`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> cm.Study("mine").selection.records("debates", "model")["method"].nunique()
        3
        """
        self.reads.add(kind)
        return load_records(self.folders, kind, name_as)

    def recorded(self, name: str) -> pd.DataFrame:
        """A recorded measurement, such as `belebele/tokens.csv`.

        Parameters
        ----------
        name : str
            Its path within a results folder.

        Returns
        -------
        DataFrame
            The table, from the last of the folders that has it, or else from the kit's own.

        Examples
        --------
        >>> import culturemeter as cm
        >>> cm.Study("mine").selection.recorded("belebele/tokens.csv")["tokenizer"].nunique()
        3
        """
        return recorded(name, self.folders)

    def checks(self, kind: str) -> pd.DataFrame:
        """One kind of stored check of this benchmark's translations. There may be none.

        Parameters
        ----------
        kind : {"cosines", "back_translations", "ratings"}
            Which to give.

        Returns
        -------
        DataFrame
            What `translation_quality` takes.

        Examples
        --------
        >>> import culturemeter as cm
        >>> len(cm.Study("mine").selection.checks("cosines"))
        42240
        """
        rows = self.records(kind, "name")
        if rows.empty:
            return rows
        # The same checker under other settings has the settings' hash in its record's name.
        by = [name.replace(f" on {self.source.name}", "") for name in rows["name"]]
        return self._narrowed(rows.assign(by=by)[rows["data_hash"] == self.flags()["data_hash"].iloc[0]])

    def among(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The selected models and languages of rows that are no run's.

        Parameters
        ----------
        rows : DataFrame
            It may have a `model` and a `language`.

        Returns
        -------
        DataFrame
            Those of the rows that are selected.

        Examples
        --------
        >>> import pandas as pd
        >>> import culturemeter as cm
        >>> rows = pd.DataFrame({"language": ["eng_Latn", "hin_Deva"]})
        >>> len(cm.Study("mine", languages="Hindi").selection.among(rows))
        1
        """
        for column, names, picker in (
            ("model", self.models, pick_models),
            ("language", self.languages, pick_languages),
        ):
            if names is not None and column in rows:
                rows = rows[rows[column].isin(picker(names, rows[column].unique()))]
        return rows

    def elsewhere(self, benchmark: str | None) -> pd.DataFrame:
        """Every model's usual run on another benchmark. There may be none.

        Parameters
        ----------
        benchmark : str or None
            Its name.

        Returns
        -------
        DataFrame
            The columns of `load_answers`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> cm.Study("mine").selection.elsewhere("extension")["language"].nunique()
        11
        """
        runs = stored_runs(self.folders, benchmark) if benchmark else []
        if benchmark:  # this refuses a misspelled name
            self.reads.add(sources_in(self.folders, benchmark)[0].name)
        if not any(run.settings["variant"] == "released" for run in runs):
            return pd.DataFrame(columns=ANSWER_COLUMNS)
        return answers_of(runs, self.folders, str(benchmark), None, "released", "all", "careful")

    def evaluate(
        self, models: Names, sample: int | None = None, sampling: str = "even", seed: int = 0, **options: Any
    ) -> None:
        """Ask these models the selected questions, into `own_folder`.

        Parameters
        ----------
        models : str or list of str or None
            Hub ids, folders or names on a server.
        sample : int, optional
            The number of entities. By default all are asked about.
        sampling : {"even", "proportional"}
            How the sample is spread over nations and domains.
        seed : int
            The seed of the random draws.
        **options
            They go to `evaluate`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> cm.Study("mine").selection.evaluate(None, sample=36)  # with no model, nothing is asked
        """
        for model in as_list(models):
            among: dict[str, Any] = {"nations": self.nations, "domains": self.domains, "sampling": sampling}
            items = on_first_use("load_items")(self.source, self.languages, sample, seed=seed, **among)
            on_first_use("evaluate")(model, items, self.protocol, results=self.own_folder, **options)

    def in_words(self, answers: pd.DataFrame | None) -> dict[str, str]:
        """The languages, nations and domains that are selected, by the names that the answers have."""
        words = {}
        for column, name in SHOWN_AS.items():
            if (given := getattr(self, f"{column}s")) is not None:
                held = (
                    as_list(given)
                    if answers is None
                    else map(name, in_order(column, answers[column].dropna().unique()))
                )
                words[f"{column}s"] = listed(held, 20)
        return words

    def recorded_models(self) -> set[str]:
        """The labels of the runs that came with the kit."""
        return {run.label for run in self._runs if _is_recorded(run)}

    def runs(self) -> pd.DataFrame:
        """A row per selected run, as `list_runs` gives.

        Returns
        -------
        DataFrame
            The columns of `list_runs`.

        Examples
        --------
        >>> import culturemeter as cm
        >>> study = cm.Study("mine", models="SmolLM2-1.7B-Instruct", languages="en,hi")
        >>> study.selection.runs()[["protocol", "entities"]].to_numpy().tolist()
        [['likelihood', 288]]
        """
        runs = list_runs(self.folders, self.source)
        return runs[runs["model"].isin(self._models())]

    @cached_property
    def _runs(self) -> list[Stored]:
        runs = [run for source in self.sources for run in self._stored(source)]
        others = [run for run in runs if not (run.settings["model"] in CONTROLS and _is_recorded(run))]
        protocols = {run.settings["protocol"] for run in others if run.settings["variant"] == "released"}
        leaves_some = self.protocol in protocols if self.protocol else bool(protocols)
        return others if leaves_some and self.models is None and not self.controls else runs

    def _stored(self, source: BenchmarkInfo) -> list[Stored]:
        self.reads.add(source.name)
        return stored_runs(self.folders_of(source.name), source)

    def _answers(self, protocol: str | None, variant: str, subset: str = "all") -> pd.DataFrame:
        answers = answers_of(self._runs, self.folders, self.source, protocol, variant, subset, self.reading)
        if self.checked and (variant, subset, protocol) == ("released", "all", self.protocol):
            answers = on_first_use("with_checks")(answers, in_project(self.checked))
        return self._narrowed(answers[answers["model"].isin(self._models())])

    def _models(self) -> list[str]:
        """The selected runs' labels. A model's name, with or without its owner, selects all its runs."""
        names = {run.label: run.settings["model"] for run in self._runs}
        known = list(dict.fromkeys([*names.values(), *names]))
        picked = pick_models(self.models, known)
        return [label for label, name in names.items() if label in picked or name in picked]

    def _narrowed(self, rows: pd.DataFrame) -> pd.DataFrame:
        # A paper's sets share their languages.
        return narrowed(rows, self.source, self.languages, self.nations, self.domains).reset_index(drop=True)


def _is_recorded(run: Stored) -> bool:
    return all(
        isinstance(part, RunFolder) and part.folder.is_relative_to(paths.RECORDED) for part in run.parts
    )


def _refuse_empty(answers: pd.DataFrame) -> pd.DataFrame:
    if answers.empty:
        raise CulturemeterError(
            "No stored answer matches these models, languages, nations, domains and protocol together. "
            "Widen them, or evaluate a model on those questions."
        )
    return answers


def in_project(folder: str | Path) -> Path:
    """The path, where a relative one means the same from the project's root and from notebooks/."""
    return paths.project() / Path(str(folder)).expanduser()
