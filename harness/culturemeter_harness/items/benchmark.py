"""What the rest of the kit knows of a benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from culturemeter.load.benchmarks import BenchmarkInfo
from culturemeter_harness.files.prompts import Instructions


class Request(NamedTuple):
    """Which questions are wanted, and how they are to be put."""

    languages: list[str]
    variant: str = "released"
    subset: str = "all"
    instructions: Instructions = None
    examples: str | Path | None = None


# A chat model may need a sentence or two to get to its answer, and some languages need many tokens for those.
TOKENS_FOR_A_SHORT_ANSWER = 128


@dataclass(frozen=True, kw_only=True)
class Benchmark(BenchmarkInfo):
    """A benchmark with its questions."""

    # At least the requested languages, with the `variant`'s full name. A frame with a `data_hash` names its
    # release by that, and one without is named by all of its text. A question that the variant cannot put has
    # no `prompt`. It is None where only grades are known.
    questions: Callable[[Request], pd.DataFrame] | None = None
    # The files of these languages, downloaded if need be.
    fetch: Callable[[list[str]], list[Path]] = lambda languages: []
    # Which fields of a request it takes besides `languages` and `variant`.
    takes: Sequence[str] = ()
    # Besides `item`, the columns by which a table of answers may name a question.
    keys: Sequence[Sequence[str]] = ()
    # A variant's name as its runs are stored, where it can be spelled in several ways.
    canonical_variant: Callable[[str], str] = str
    # Whether `fetch` can be limited to some languages.
    has_a_file_per_language: bool = False


@dataclass(frozen=True)
class Scorer:
    """How a paper measures free text. Other items are `answered_by` a letter, a text or reasoning."""

    # From a reply and the language that was asked, the columns to store.
    grade: Callable[[str, str], dict[str, Any]]
    # From stored rows, the answers in their public shape.
    present: Callable[[pd.DataFrame], pd.DataFrame]
    # From those, a sentence on how the model did.
    summary: Callable[[pd.DataFrame], str]
    # Raises if a library is missing, before any model is asked.
    require: Callable[[], None]
