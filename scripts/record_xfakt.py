"""X-FaKT's released answers as ids and grades. They come in as any user's table of grades does."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from culturemeter.analysis.frames import QUESTION_OF_A_MODEL
from culturemeter.load.files import as_parquet, write_whole
from culturemeter.load.languages import ENGLISH, language_code, local_nation_name
from culturemeter.load.nations import nation_code, nation_codes
from culturemeter_harness.exchange.fields import Reading
from culturemeter_harness.exchange.import_answers import read_runs
from culturemeter_harness.exchange.save import save_runs
from culturemeter_harness.files.downloads import Source, fetch, listed_checksums
from culturemeter_harness.papers.xfakt.data import BENCHMARK, DOMAINS, SOURCE
from culturemeter_harness.replies.short import exact_match, grade_answer

_WRONG = "[4]"
_KATAKANA = "[ァ-ヺー]"


# What each of the kit's graders makes of the released replies.
GRADES = "xfakt/graders.parquet"
GRADERS_TRIED = ("rule", "substring", "exact")

# The authors' test of reading, whose answers are in the prompt.
READING = "xfakt/reading.parquet"
READING_SOURCE = Source(
    folder="xfakt-reading",
    url=SOURCE.url.replace("factual_recall", "incontext_recall"),
    checksums=listed_checksums(Path(__file__).with_name("xfakt_reading.sha256")),
)


def grades(with_graders: bool = False) -> pd.DataFrame:
    """The release as a table of grades, with the nations that each wrong reply has `named`."""
    files, parts = fetch(SOURCE), []
    english = next(_read(path) for name, path in files.items() if name.endswith("English.csv"))
    nations, domains = english["answers"].map(nation_code), english["label"].map(DOMAINS)
    items = domains + "/" + nations + "/" + english.index.astype(str)
    # Two questions occur twice, and are one fact each.
    facts = {
        "item": items,
        "nation": nations,
        "domain": domains,
        "cluster": items.groupby(english["Question"]).transform("first"),
    }
    for name, path in tqdm(files.items(), "X-FaKT", unit="file"):
        rows = _read(path)
        judged = _judged(name, rows)
        language = judged["language"][0]
        spellings = dict(zip(rows["answers"], nations, strict=True))
        named = nations_in(rows["Predicted"].mask(judged["correct"], ""), language, spellings)
        accepted = list(zip(rows["answers"], english["answers"], strict=True))
        own = _by_the_graders(rows["Predicted"], accepted, language) if with_graders else {}
        parts.append(judged.assign(**facts, **own, n_options=0, named=named.map(", ".join)))
    return pd.concat(parts, ignore_index=True)


def record(results: Path) -> None:
    """Keep the release's grades in `results`."""
    save_runs(read_runs([grades()], BENCHMARK.name, "released", Reading()), [], results, replace=True)


def record_graders(results: Path) -> None:
    """Keep what the kit's own graders make of each reply, and nothing of its text."""
    rows = grades(with_graders=True)[[*QUESTION_OF_A_MODEL, *GRADERS_TRIED]]
    write_whole(results / GRADES, as_parquet(rows.sort_values(QUESTION_OF_A_MODEL)))


def reading_grades() -> pd.DataFrame:
    """The judge's grades on the test of reading. A question is known by its row."""
    parts = []
    for name, path in fetch(READING_SOURCE).items():
        judged = _judged(name, _read(path))
        parts.append(judged.assign(item=judged.index.map("reading/{}".format)))
    return pd.concat(parts).sort_values(QUESTION_OF_A_MODEL, ignore_index=True)


def record_reading(results: Path) -> None:
    """Keep the grades on the test of reading in `results`."""
    write_whole(results / READING, as_parquet(reading_grades()))


def _judged(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The judge's grade of each row of a released file, with the file's model and language."""
    about = {"model": name.partition("/")[0], "language": language_code(Path(name).stem)}
    return pd.DataFrame(about | {"correct": ~rows["llm_output"].str.contains(_WRONG, regex=False)})


def _by_the_graders(
    replies: pd.Series, accepted: list[tuple[str, str]], language: str
) -> dict[str, list[bool]]:
    pairs = list(zip(replies, accepted, strict=True))
    return {
        "rule": [grade_answer(reply, names, language) for reply, names in pairs],
        "substring": [any(name.casefold() in reply.casefold() for name in names) for reply, names in pairs],
        "exact": [exact_match(reply, names) for reply, names in pairs],
    }


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype="str", keep_default_na=False)


def nations_in(replies: pd.Series, language: str, more: Mapping[str, str]) -> pd.Series:
    """Each reply's nations, by their names in Unicode's tables, in this language or English, or `more`."""
    pattern, codes = _matcher(language, tuple(more.items()))
    return replies.map(lambda reply: sorted({codes[stem] for stem in pattern.findall(reply)}))


@cache
def _matcher(language: str, more: tuple[tuple[str, str], ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    """Every nation is matched, the longest name first, so that Indonesia is not taken for India."""
    names = [
        (local_nation_name(code, one), code)
        for one in (ENGLISH, language)
        for code in nation_codes().values()
    ]
    codes = {_stem(name): code for name, code in [*names, *more] if name}
    return re.compile("|".join(map(_bounded, sorted(codes, key=len, reverse=True)))), codes


def _stem(name: str) -> str:
    """Greek, Russian and Ukrainian change a name's last letter with its case."""
    return re.sub(r"(?<=\w{3})[аяйα]$", "", name)


def _bounded(stem: str) -> str:
    """A pattern that finds the name only as a word, in the scripts that show where one ends."""
    if re.match("[A-Za-zÀ-ž]", stem):
        return rf"{re.escape(stem)}(?![A-Za-zÀ-ž])"
    if re.match("[Ͱ-ӿ]", stem):
        return rf"{re.escape(stem)}(?=\w{{0,2}}\b)"
    return (
        f"(?<!{_KATAKANA}){re.escape(stem)}(?!{_KATAKANA})" if re.match(_KATAKANA, stem) else re.escape(stem)
    )
