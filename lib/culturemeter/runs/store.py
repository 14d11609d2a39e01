"""Runs on disk. docs/results-format.md describes the files.

A run is a folder named by a hash of its settings, so answers made under other settings are never reused.
Files in it are written whole under fresh names, and one is removed only after another holds its rows. So
any number of processes can share a run without locks, and any of them can be killed.
"""

import io
import json
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from culturemeter.core.errors import CulturemeterError, warn
from culturemeter.core.files import digest, slug, write_whole

FORMAT_VERSION = 1
KEY = ["item", "language"]
ANSWERS = pa.schema(
    {
        "item": pa.string(),
        "language": pa.string(),
        "entity": pa.string(),
        "cluster": pa.string(),
        "template": pa.int64(),
        "nation": pa.string(),
        "domain": pa.string(),
        "cell_size": pa.int64(),
        "gold": pa.int64(),
        "n_options": pa.int64(),
        "status": pa.string(),
        "choice": pa.int16(),
        "correct": pa.bool_(),
        "authors_choice": pa.int16(),
        "authors_correct": pa.bool_(),
        "logprobs": pa.list_(pa.float32()),
        "reply": pa.string(),
        "prompt_tokens": pa.int32(),
        "reply_tokens": pa.int32(),
        "unknown_share": pa.float32(),
    }
)
PLAN = pa.schema([ANSWERS.field(name) for name in (*KEY, "entity")])
_SCHEMAS = {"answers": ANSWERS, "plan": PLAN}
_NULLABLE = {pa.int16(): pd.Int64Dtype(), pa.int32(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: dict[str, Any]

    @classmethod
    def under(cls, results: Path, settings: dict[str, Any]) -> Self:
        name = f"{settings['protocol']}-{settings['variant']}-{digest(settings)}"
        return cls(results / slug(settings["benchmark"]) / slug(settings["model"]) / slug(name), settings)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, _record(folder / "run.json")["settings"])

    @property
    def environments(self) -> list[dict[str, str]]:
        path = self.folder / "run.json"
        return _record(path)["environments"] if path.exists() else []

    def describe(self, environment: dict[str, str]) -> None:
        """Write the settings, and add the hardware and versions to those that have worked on this run."""
        known = self.environments
        if environment not in known:
            record = {
                "format_version": FORMAT_VERSION,
                "settings": self.settings,
                "environments": [*known, environment],
            }
            write_whole(self.folder / "run.json", (json.dumps(record, indent=2) + "\n").encode())

    def plan(self, items: pd.DataFrame) -> None:
        """Note the questions without which this run is unfinished."""
        self._write("plan", items)

    def add(self, answers: pd.DataFrame) -> None:
        self._write("answers", answers)

    def answers(self) -> pd.DataFrame:
        return self._read("answers")[0]

    def planned(self) -> pd.DataFrame:
        return self._read("plan")[0]

    def tidy(self) -> None:
        """Merge the pieces into one, set damaged ones aside, and drop the plans once they are fulfilled."""
        answers, pieces, damaged = self._read("answers")
        if len(pieces) > 1:
            self.add(answers)
            _remove(pieces)
        plan, plans, damaged_plans = self._read("plan")
        if is_among(plan, answers).all():
            _remove(plans)
        for path in damaged + damaged_plans:
            path.replace(path.with_suffix(".damaged"))

    def _write(self, kind: str, rows: pd.DataFrame) -> None:
        schema, content = _SCHEMAS[kind], io.BytesIO()
        table = pa.Table.from_pandas(rows.sort_values(KEY), schema, preserve_index=False)
        pq.write_table(table.replace_schema_metadata(), content, compression="zstd")
        name = f"{kind}-{uuid.uuid4().hex[:12]}-{digest(content.getvalue())}.parquet"
        write_whole(self.folder / name, content.getvalue())

    def _read(self, kind: str) -> tuple[pd.DataFrame, list[Path], list[Path]]:
        """The rows, the files that they came from, and the files that are damaged."""
        paths = sorted(self.folder.glob(f"{kind}-*.parquet"))
        try:
            contents = {path: path.read_bytes() for path in paths}
        except FileNotFoundError:  # another process has just merged them
            if paths == sorted(self.folder.glob(f"{kind}-*.parquet")):
                raise
            return self._read(kind)
        damaged = [path for path, content in contents.items() if not path.stem.endswith(digest(content))]
        for path in damaged:
            warn(f"{path} is damaged and is left out. Evaluate the model again to redo its answers.")
            del contents[path]
        tables = [
            pq.read_table(pa.BufferReader(content)).cast(_SCHEMAS[kind]) for content in contents.values()
        ]
        rows = pa.concat_tables(tables or [_SCHEMAS[kind].empty_table()]).to_pandas(
            types_mapper=_NULLABLE.get
        )
        return rows.drop_duplicates(KEY, ignore_index=True), list(contents), damaged


def find_runs(results: Path) -> list[Run]:
    return [Run.open(path.parent) for path in sorted(results.rglob("run.json"))]


def is_among(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    keys = pd.MultiIndex.from_frame(rows[KEY])
    return pd.Series(keys.isin(pd.MultiIndex.from_frame(others[KEY])), index=rows.index)


def _record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise CulturemeterError(
                f"{path} has format version {record['format_version']}, and this culturemeter reads up to "
                f"{FORMAT_VERSION}. Upgrade culturemeter."
            )
        return {name: record[name] for name in ("settings", "environments")}
    except (ValueError, KeyError, TypeError) as error:
        raise CulturemeterError(
            f"{path} is damaged or is not culturemeter's. Delete that one file and evaluate the model again: "
            "the answers beside it are kept."
        ) from error


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
