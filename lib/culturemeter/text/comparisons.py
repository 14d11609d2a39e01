"""What the comparisons in a frame of results say that they did, in words for a reader."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from culturemeter.analysis.marks import OF_TWO_MODELS
from culturemeter.text.model_names import in_model_order, shown_as

_COLUMNS = [
    *(
        "model",
        "other",
        "contrast",
        "nation",
        "domain",
        "language",
        "family",
        "sides",
        "matched",
        "weighting",
    ),
    *("weights", "n", "n_first", "n_second", "unit", "test", "p", "note"),
    *("family_size", "adjusted_within", "adjusted_over"),
]
_FITTED = {
    "slope": "the slope in languages at large",
    "slope_over_facts": "the slope in these languages",
    "home_advantage": "the home advantage",
    "coverage_difference": "the difference in Total Coverage",
    "coverage_ratio": "the ratio of Total Coverage",
}


class Comparison(NamedTuple):
    """The `rows` of a frame that estimate the same `subject` in the same way."""

    subject: str
    # The sides, where the subject is no plain gap between them.
    against: str
    pairing: str
    test: str
    rows: pd.DataFrame

    @property
    def wholes(self) -> pd.DataFrame:
        """The rows over all nations and domains or, if there are none, all."""
        is_whole = self.rows[["nation", "domain"]].isna().all(axis="columns")
        return self.rows[is_whole] if is_whole.any() else self.rows

    def weights(self, names_the_models: bool = False) -> str:
        rows = self.rows
        if (rows["weighting"] == "each gap's own").any():
            return "each gap's own weights"
        is_sampled = rows["weights"] == "sample"
        words = "sampling weights" if is_sampled.any() else "equal weights"
        if is_sampled.any() and not is_sampled.all():
            sampled = with_and(models_of(rows[is_sampled])) if names_the_models else ""
            words += f" for {sampled or 'a sample'}"
        if (rows["weighting"] == "balanced").any():
            return f"domains that count equally, and {words}"
        return words + ", so that domains count by their size" * ("domain" in self.pairing)

    def n(self, rows: pd.DataFrame) -> str:
        """The observations that these rows rest on: on each side, where the sides have their own."""
        unit = str(rows["unit"].iloc[0]).replace("clusters", "facts").replace("language sets", "facts")
        if "Welch" in self.test and rows["n_first"].notna().all():
            return f"{size_range(rows['n_first'])} against {size_range(rows['n_second'])} {unit}"
        fewest = rows[["n_first", "n_second"]].min(axis="columns")
        return f"{size_range(rows['n'])} {unit}" + f" ({size_range(fewest)} on one side)" * bool(
            (fewest < rows["n"]).any()
        )


def comparisons(frames: Iterable[pd.DataFrame]) -> list[Comparison]:
    """The distinct comparisons among these results that have a test and name their sides."""
    selected = [frame.reindex(columns=_COLUMNS).astype(object) for frame in frames]
    rows = pd.concat([pd.DataFrame(columns=_COLUMNS), *selected], ignore_index=True).dropna(
        subset=["sides", "p"]
    )
    # A part of the answers may lack some of a side, and is told of under the whole.
    is_whole = rows[["nation", "domain"]].isna().all(axis="columns")
    keys = [rows["model"].map(str), rows["contrast"].map(str).str.replace("leave_one_out", "across_nations")]
    for name in ("sides", "matched"):
        of_whole = rows[name].where(is_whole).groupby(keys).transform("first")
        rows[name] = rows[name].where(is_whole | of_whole.isna(), of_whole)
    records = rows.to_dict("records")
    kinds = [[describe(row) for row in records] for describe in (_subject, _against, _pairing, _test)]
    return (
        [Comparison._make([*kind, alike]) for kind, alike in rows.groupby(kinds, sort=False)]
        if records
        else []
    )


def by_subject(found: list[Comparison]) -> list[list[Comparison]]:
    kinds = dict.fromkeys(comparison[:2] for comparison in found)
    return [[comparison for comparison in found if comparison[:2] == kind] for kind in kinds]


def caption_of(frame: pd.DataFrame, shown: Iterable[object]) -> list[str]:
    """A sentence for each pair of sides, and one for whose answers they are, unless those are `shown`."""
    found = comparisons([frame])
    sentences = []
    for alike in by_subject(found):
        first = alike[0]
        design = f", {first.pairing}, with {first.weights()}" if first.pairing else ""
        tests = "; ".join(
            dict.fromkeys(f"{comparison.test}, n = {comparison.n(comparison.rows)}" for comparison in alike)
        )
        sentences.append(f"{sentence_case(first.subject)}{design}: {tests}.")
    sentences += dict.fromkeys(comparison.against for comparison in found if comparison.against)
    if found and "model" not in shown and (models := models_of(frame.reindex(columns=["model", "other"]))):
        sentences.append(f"The answers are those of {with_and(models)}.")
    return sentences


def families_of(tests: pd.DataFrame) -> Iterator[str]:
    """A sentence on Holm's families for each scope that these tests were adjusted within."""
    tests = (
        tests.reindex(columns=_COLUMNS)
        .dropna(subset="family_size", ignore_index=True)
        .astype({"adjusted_within": object, "adjusted_over": object})
        .fillna({"adjusted_within": "", "adjusted_over": ""})
    )
    said: set[str] = set()

    def named_once(names: re.Match[str]) -> str:
        words = "" if names[0] in said else names[0]
        said.add(names[0])
        return words

    is_alone = tests["family_size"] == 1
    for within, alike in tests[~is_alone].groupby("adjusted_within"):
        families = [
            f"{size_range(rows['family_size'])} tests"
            + re.sub(r" \(.*\)", named_once, f" over {over}" * bool(over))
            for over, rows in alike.groupby("adjusted_over", sort=False)
        ]
        scope = within.replace("model, other", "pair of models").replace(", ", " and ").replace("_", " ")
        subject = "families have" if families[1:] else "family has"
        yield f"Holm's {subject}{f', for each {scope},' * bool(scope)} {'; '.join(families)}."
    if is_alone.any():
        yield (
            f"{'Each test stands' if is_alone.all() else 'The other tests stand'} alone, with no adjustment."
        )


def models_of(rows: pd.DataFrame) -> list[str]:
    """The names of the models that these rows are about."""
    others = (
        rows["other"][rows["contrast"] == OF_TWO_MODELS] if "contrast" in rows and "other" in rows else []
    )
    models = {str(model) for model in [*rows["model"], *others] if pd.notna(model)}
    return [shown_as(model) for model in in_model_order(models)]


def size_range(counts: pd.Series) -> str:
    sizes = sorted(set(counts.dropna().astype(int)) - {0})
    return " to ".join(f"{size:,}" for size in dict.fromkeys(sizes[:1] + sizes[-1:]))


def with_and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence_case(text: str) -> str:
    """The text with a capital, unless its first word is a name that has another character than letters."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+[ ,]", text) else text


def _subject(row: dict) -> str:
    if row["contrast"] == OF_TWO_MODELS:
        return "one model minus another"
    if str(row["family"]).startswith("pairs"):
        return "one language minus another"
    return _FITTED.get(re.sub("_(across_nations|leave_one_out)$", "", str(row["contrast"])), row["sides"])


def _against(row: dict) -> str:
    return f"That holds {row['sides']}." if _subject(row) in _FITTED.values() else ""


def _pairing(row: dict) -> str:
    if pd.isna(row["matched"]):
        return ""
    if row["weighting"] == "each gap's own":
        return "paired on facts in the first gap and unpaired in the second"
    matched = list(filter(None, row["matched"].split(", ")))
    if "fact" not in matched:
        return "unpaired" + f" within each {with_and(matched)}" * bool(matched)
    return f"paired on {'questions' if 'question' in matched else 'facts'}" + " and runs" * ("run" in matched)


def _test(row: dict) -> str:
    over = "over " + str(row["unit"]).replace("clusters", "facts")
    if row["test"] != "t":
        return (
            "the larger p of two fits " + over
            if row["test"] == "both fits"
            else f"a {row['test']} test {over}"
        )
    is_unpaired = "unpaired" in _pairing(row) if row["unit"] == "clusters" else pd.notna(row["n_first"])
    return f"the larger p of Welch's and the pooled t-test {over}" if is_unpaired else f"a t-test {over}"
