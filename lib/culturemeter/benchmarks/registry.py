"""Finding a benchmark by its name, or by the folder that it was built into."""

from pathlib import Path

from culturemeter.benchmarks import belebele, built, calmqa, kulture, xnationqa
from culturemeter.benchmarks.base import Benchmark
from culturemeter.core.errors import CulturemeterError, listed, unknown

BENCHMARKS = {
    one.name: one
    for one in (
        xnationqa.BENCHMARK,
        built.benchmark(built.EXTENSION),
        belebele.BENCHMARK,
        *kulture.BENCHMARKS,
        calmqa.BENCHMARK,
    )
}
Named = str | Path | Benchmark


def find_all(name: Named) -> list[Benchmark]:
    """One of the kit's benchmarks in any case, all the sets of a paper, or the one in a folder. Or none."""
    if isinstance(name, Benchmark):
        return [name]
    key = str(name).strip().casefold()
    if key in BENCHMARKS:
        return [BENCHMARKS[key]]
    if of_paper := [one for one in BENCHMARKS.values() if one.paper == key]:
        return of_paper
    return [built.benchmark(Path(name).expanduser())] if built.is_built(str(name)) else []


def benchmarks_named(name: Named) -> list[Benchmark]:
    if found := find_all(name):
        return found
    raise CulturemeterError(
        f"{unknown('benchmark', str(name), BENCHMARKS)} Or give the folder that `build_items` wrote."
    )


def benchmark_named(name: Named) -> Benchmark:
    first, *more = benchmarks_named(name)
    if more:
        raise CulturemeterError(
            f"{name} has several sets. Name one of {listed(one.name for one in [first, *more])}."
        )
    return first
