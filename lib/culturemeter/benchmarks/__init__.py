"""Benchmarks as `items` frames: one row per question asked."""

import zlib

import pandas as pd

from culturemeter.benchmarks import sampling, xnationqa
from culturemeter.benchmarks.flaws import is_clean
from culturemeter.benchmarks.variants import VARIANTS
from culturemeter.core.errors import CulturemeterError, one_of, whole_number
from culturemeter.core.files import digest
from culturemeter.core.names import Names, as_list, pick_domains, pick_languages, pick_nations

BENCHMARKS = {"xnationqa": xnationqa}
SUBSETS = ("all", "clean")
_FIRST = ["benchmark", "item", "entity", "cluster", "weight", "language", "template", "nation", "domain"]


def load_items(
    benchmark: str = "xnationqa",
    languages: Names = None,
    sample: int | None = None,
    subset: str = "all",
    variant: str = "released",
    seed: int = 0,
    *,
    nations: Names = None,
    domains: Names = None,
) -> pd.DataFrame:
    """A benchmark's questions, one row per item and language.

    `sample` takes that many whole entities, spread evenly over nations and domains by `seed`; a larger
    sample contains a smaller one. `subset="clean"` leaves out flawed entities. `variant` is `released`,
    `fair` or `options_only`. `nations="all"` adds those that the benchmark's paper left out.
    """
    source = BENCHMARKS[one_of("benchmark", benchmark, BENCHMARKS)]
    make_variant = VARIANTS[one_of("variant", variant, VARIANTS)]
    one_of("subset", subset, SUBSETS)
    nations = chosen_nations(benchmark, nations)
    languages, domains = pick_languages(languages, source.LANGUAGES), pick_domains(domains, source.DOMAINS)

    released = source.read()
    items = make_variant(released).assign(benchmark=benchmark, variant=variant, subset=subset)
    items["text_hash"] = text_hashes(items)
    items["data_hash"] = data_hash(items)
    if subset == "clean":
        # A fact that a usual nation shares with one left out of the paper is still that nation's own.
        usual = released[released["nation"].isin(chosen_nations(benchmark, None))]
        items = items[is_clean(usual).combine_first(is_clean(released)).astype(bool)]
    items = items[items["nation"].isin(nations) & items["domain"].isin(domains)]
    items = items[items["language"].isin(languages)].assign(cell_size=sampling.cell_sizes)
    if sample is not None:
        items = _sample(items, whole_number("sample", sample, 1), whole_number("seed", seed, 0))
    items = items.assign(weight=sampling.weights).reset_index(drop=True)
    return items[_FIRST + [column for column in items if column not in _FIRST]]


def chosen_nations(benchmark: str, nations: Names) -> list[str]:
    """None means the nations of the benchmark's paper, and "all" adds those released beyond it."""
    source = BENCHMARKS[one_of("benchmark", benchmark, BENCHMARKS)]
    if nations is None:
        return [nation for nation in source.NATIONS if nation not in source.ON_REQUEST]
    return pick_nations(None if as_list(nations) == ["all"] else nations, source.NATIONS)


def text_hashes(items: pd.DataFrame) -> list[int]:
    """A checksum of each question, by which an edited one is told from the benchmark's own."""
    columns = (items[name].tolist() for name in ("item", "language", "prompt", "gold", "options"))
    return [
        zlib.crc32("\0".join(map(str, [*question, *options])).encode())
        for *question, options in zip(*columns, strict=True)
    ]


def data_hash(items: pd.DataFrame) -> str:
    return digest(sorted(text_hashes(items)))


def _sample(items: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    order = sampling.drawing_order(items, seed)
    if size > len(order):
        raise CulturemeterError(
            f"sample is {size:,}, but there are only {len(order):,} entities. Leave it out to take them all."
        )
    return items[items["entity"].isin(order["entity"].head(size))]
