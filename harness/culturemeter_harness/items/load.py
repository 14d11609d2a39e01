"""Benchmarks as `items` frames: one row per question asked."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from culturemeter.errors import CulturemeterError, listed, one_of, warn, whole_number
from culturemeter.load.benchmarks import SUBSETS, Named, narrowed, of_nation, weights
from culturemeter.load.files import digest
from culturemeter.load.names import Names, pick_languages
from culturemeter.load.weights import SAMPLINGS, cell_sizes
from culturemeter_harness.files.prompts import Instructions
from culturemeter_harness.items.benchmark import Request
from culturemeter_harness.items.registry import benchmark_named, every_benchmark
from culturemeter_harness.items.sampling import drawing_order

_FIRST = ["benchmark", "item", "entity", "cluster", "weight", "language", "template", "nation", "domain"]


def load_items(
    benchmark: Named = None,
    languages: Names = None,
    sample: int | None = None,
    subset: str = "all",
    variant: str = "released",
    seed: int = 0,
    *,
    nations: Names = None,
    domains: Names = None,
    instructions: Instructions = None,
    examples: str | Path | None = None,
    sampling: str = "even",
    nation: str | None = None,
) -> pd.DataFrame:
    """A benchmark's questions, one row per item and language.

    `sample` takes that many whole entities by `seed`; a larger sample contains a smaller one. `sampling` is
    `even` over nations and domains, to compare those, or `proportional` to their sizes, which is worth more
    for everything else. `benchmark` is a name, a built set's folder or a table of your own questions, and is
    XNationQA by default.

    `variant` is `released` or one of the benchmark's own, which its page in the manual lists. Where the
    benchmark allows it, `subset="clean"` leaves out flawed entities, `nations="all"` adds those that its
    paper left out, `examples` is a file of your own few-shot examples, and `instructions` replaces its own: a
    text, a text per language, or a file of either. `nation` stands in for a table's missing column.
    """
    source = benchmark_named(benchmark)
    if source.questions is None:
        raise CulturemeterError(
            f"The kit has only grades for {source.name}, and no questions to ask. Load those with "
            "`load_answers`, or draw them with `culturemeter run`."
        )
    one_of("sampling", sampling, SAMPLINGS)
    request = Request(
        pick_languages(languages, source.languages),
        variant,
        one_of("subset", subset, SUBSETS),
        instructions,
        examples,
    )
    for field in ("subset", "instructions", "examples"):
        if getattr(request, field) != Request._field_defaults[field] and field not in source.takes:
            raise CulturemeterError(f"{source.name} takes no `{field}`. Leave that out.")
    narrowed(pd.DataFrame(columns=_FIRST), source, languages, nations, domains)  # before any download

    questions = source.questions(request)
    if len(left_out := questions[questions["prompt"].isna()]):
        _warn_of(narrowed(left_out, source, languages, nations, domains), variant)
    items = identified(questions.dropna(subset="prompt"), source.name, subset)
    if subset == "clean":
        items = items[items.pop("clean")]
    items = narrowed(items, source, languages, nations, domains).assign(cell_size=cell_sizes)
    if sample is not None:
        items = _sample(items, whole_number("sample", sample, 1), whole_number("seed", seed, 0), sampling)
    return weighed(items if nation is None else of_nation(items, nation), source.name)


def _warn_of(left_out: pd.DataFrame, variant: str) -> None:
    if len(left_out):
        warn(
            f"{variant} cannot put {len(left_out):,} of these questions exactly, and leaves them out. "
            f"They are on {listed(left_out['domain'].unique())}, in {listed(left_out['language'].unique())}."
        )


def identified(questions: pd.DataFrame, benchmark: str, subset: str = "all") -> pd.DataFrame:
    """The questions with the columns by which `evaluate` files a run."""
    defaults = {"template": 0, "nation": pd.Series(dtype="str"), "domain": pd.Series(dtype="str")}
    items = questions.assign(
        **{column: value for column, value in defaults.items() if column not in questions},
        benchmark=benchmark,
        subset=subset,
        text_hash=text_hashes,
    )
    return items if "data_hash" in items else items.assign(data_hash=data_hash(items["text_hash"].tolist()))


def weighed(items: pd.DataFrame, benchmark: str) -> pd.DataFrame:
    items = items.assign(weight=weights(items, benchmark)).reset_index(drop=True)
    return items[_FIRST + [column for column in items if column not in _FIRST]]


def variant_name(benchmark: str, variant: str) -> str:
    """The variant's name as this benchmark's runs are stored."""
    return (
        every_benchmark()[benchmark].canonical_variant(variant) if benchmark in every_benchmark() else variant
    )


def text_hashes(items: pd.DataFrame) -> list[int]:
    """A checksum of each question, by which an edited one is told from the benchmark's own."""
    columns = (items[name].tolist() for name in ("item", "language", "prompt", "gold", "options"))
    return [
        zlib.crc32("\0".join(map(str, [*question, *options])).encode())
        for *question, options in zip(*columns, strict=True)
    ]


def data_hash(checksums: Iterable[int]) -> str:
    return digest(sorted(checksums))


def _sample(items: pd.DataFrame, size: int, seed: int, sampling: str) -> pd.DataFrame:
    order = drawing_order(items, seed, sampling)
    if size > len(order):
        raise CulturemeterError(
            f"sample is {size:,}, but there are only {len(order):,} entities. Leave it out to take them all."
        )
    return items[items["entity"].isin(order["entity"].head(size))]
