"""Other tools' outputs, each read into one shape.

A reader gives a frame of text with a row per answer and its place in the file as the index. The columns are
`model`, `language`, `answer`, those that name the question, and `source`. It may add `options` (as
that tool showed them), `status` (where there is no answer), and the settings in `SETTINGS`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from culturemeter.core.errors import CulturemeterError
from culturemeter.runs.importers import authors, inspect_logs, lm_eval_logs, tables

SETTINGS = {"protocol": "generate", "revision": "unknown", "dtype": "unknown", "prompt_format": "unknown"}


def read_outputs(
    path: Path, keys: Sequence[Sequence[str]], columns: Mapping[str, str], encoding: str | None
) -> pd.DataFrame:
    """A file of any kind, or the files of lm-eval, Inspect and the XNationQA authors anywhere in a folder."""
    if not path.exists():
        raise CulturemeterError(
            f"{path} does not exist. Give a results folder, a table or another tool's logs."
        )
    files = sorted(one for one in path.rglob("*") if one.is_file()) if path.is_dir() else [path]
    frames = []
    for file in files:
        reader = next((tool for tool in (lm_eval_logs, inspect_logs, authors) if tool.recognises(file)), None)
        if reader:
            frames.append(
                reader.read(file, keys).add_prefix(
                    f"{file.relative_to(path)} " * (file != path), axis="index"
                )
            )
        elif file == path:
            frames.append(tables.read(file, keys, columns, encoding))
    if not frames:
        raise CulturemeterError(
            f"{path} holds no run, and no output of lm-eval (with --log_samples), Inspect or XNationQA's "
            "script. Evaluate a model first, or name a table by its own path."
        )
    outputs = pd.concat(frames)
    if outputs.empty:
        raise CulturemeterError(f"{path} holds no answer. Give a row for each.")
    return outputs.assign(**{name: outputs.get(name, value) for name, value in SETTINGS.items()}).fillna(
        SETTINGS
    )
