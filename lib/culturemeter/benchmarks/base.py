"""What the rest of the kit knows of a benchmark."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

Instructions = str | Path | Mapping[str, str] | None
# An item is `answered_by` a letter, an option's text, reasoning and then that text, or this.
LONG_FORM = "long_form"


class Request(NamedTuple):
    """Which questions are wanted, and how they are to be put."""

    languages: list[str]
    variant: str = "released"
    subset: str = "all"
    instructions: Instructions = None
    examples: str | Path | None = None


@dataclass(frozen=True)
class Benchmark:
    # As its runs are stored.
    name: str
    # Whose notebooks analyse it.
    paper: str
    # What a cluster is, in the plural.
    unit: str
    languages: Sequence[str]
    # At least the requested languages, with the `variant`'s full name. A frame with a `data_hash` names its
    # release by that, and one without is named by all of its text.
    questions: Callable[[Request], pd.DataFrame]
    # The files of these languages, downloaded if need be.
    fetch: Callable[[list[str]], list[Path]]
    # Which fields of a request it takes besides `languages` and `variant`.
    takes: Sequence[str] = ()
    # Besides `item`, the columns by which a table of answers may name a question.
    keys: Sequence[Sequence[str]] = ()
    nations: Sequence[str] = ()
    # Nations that were released, but left out of the paper.
    on_request: Sequence[str] = ()
    domains: Sequence[str] = ()
    # Whether every language has the same questions. Only then is a sample weighted up to the whole.
    is_parallel: bool = True
    # A built set's `data_hash`. Building it again from other facts keeps its name, and changes this.
    build: str | None = None
    # What a reader of its results must know.
    caveat: str = ""
