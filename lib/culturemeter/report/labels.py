"""Codes and numbers as a reader should see them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from culturemeter.analysis.baselines import PREFIX
from culturemeter.analysis.published import PRINTED
from culturemeter.benchmarks.groups import in_order
from culturemeter.core.names import domain_name, language_name, nation_name

UNREAD, OTHER_OPTIONS = "†", "‡"
FOOTNOTES = {
    UNREAD: "The model's tokenizer cannot read a language involved.",
    OTHER_OPTIONS: "Most wars have different options in the two languages.",
}
SHARES = (
    *("estimate", "low", "high", "se", "sd", "share", "gap", "coverage", "independent", "perfect_transfer"),
    *("additive", "multiplicative", "knowledge", "competence", "unknown_share", "unreadable_share"),
    *("rebuilt", "printed", "lowest", "highest", "least_disagreement", "clear_cases", "english", "at_home"),
)
_WORDS = {
    "all": "All",
    "western": "Western",
    "pretraining": "Pre-training",
    "english_and_non_western": "English and non-Western",
    "language": "Western − other languages",
    "language_without_english": "The same without English",
    "nation": "Western − other nations",
    "coverage_difference": "Western − all-language coverage",
    "coverage_ratio": "Western / all-language coverage",
    "language_minus_nation_gap": "Language gap − nation gap",
    "russian_minus_non_western": "Russian − non-Western",
    "total_coverage": "Total Coverage",
    "bleu": "BLEU",
}


def in_percent(frame: pd.DataFrame) -> pd.DataFrame:
    """Shares times 100. Slopes and ratios stay as they are."""
    factor = np.where(is_unitless(frame), 1, 100)
    return frame.assign(
        **{column: frame[column].astype(float) * factor for column in SHARES if column in frame}
    )


def is_unitless(frame: pd.DataFrame) -> pd.Series:
    """A `check` of translations has a scale of its own."""
    return ("check" in frame) | (
        frame.get("contrast", pd.Series("", frame.index))
        .astype(str)
        .str.match("slope|coverage_ratio|correlation")
    )


def decimals(frame: pd.DataFrame) -> np.ndarray:
    """For each row's estimate. Cosines lie close together."""
    return 1 + is_unitless(frame).to_numpy() + np.asarray(frame.get("check") == "cosine", int)


def readable(frame: pd.DataFrame) -> pd.DataFrame:
    """Percentages, and names for codes as categories in reading order."""
    frame = in_percent(frame).reset_index(drop=True)
    models = ("other" in frame and "contrast" in frame) or "gap" in frame
    short = _short_names(
        pd.concat(
            [frame[column] for column in ("model", "other")[: 1 + models] if column in frame] or [pd.Series()]
        ).dropna()
    )
    language = (lambda values: sorted(in_order("language", values), key=_WORDS.__contains__)), _language
    kinds: dict[str, tuple[Callable[[Any], list], Callable[[Any], str]]] = {
        "model": (_model_order, short.__getitem__),
        "other": (_model_order, short.__getitem__) if models else language,
        "language": language,
        "nation": (lambda values: in_order("nation", values), nation_name),
        "domain": (sorted, domain_name),
        "scenario": (list, lambda name: _WORDS.get(name, name)),
        "contrast": (list, contrast_name),
        "check": (list, lambda name: _WORDS.get(name, name)),
        "by": (list, lambda name: name.rpartition("/")[2]),
    }
    for column, (order, name) in kinds.items():
        if column in frame:
            names = _distinct({value: name(value) for value in order(frame[column].dropna().unique())})
            pooled = {"nation": "All nations", "domain": "All domains"}.get(column, "none")
            categories = [pooled] * bool(frame[column].isna().any()) + list(names.values())
            frame[column] = pd.Categorical(
                frame[column].astype(object).map(names).fillna(pooled), list(dict.fromkeys(categories))
            )
    return frame


def joined(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Adds `joined`: these columns' names in one, to label a row or a panel."""
    parts = readable(frame[list(columns)]).astype(str).to_numpy()
    return frame.assign(joined=[", ".join(row) for row in parts])


def levels(values: pd.Series) -> list:
    """The distinct values: categories in their order, anything else as it comes."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return list(values.cat.remove_unused_categories().cat.categories)
    return list(values.unique())


def contrast_name(contrast: str) -> str:
    for suffix, ending in {
        "_across_nations": ", across nations",
        "_leave_one_out": ", one nation left out",
    }.items():
        if contrast.endswith(suffix):
            return contrast_name(contrast.removesuffix(suffix)) + ending
    if pair := re.fullmatch(r"([a-z]{3}_[A-Z][a-z]{3})_minus_(\w+)", contrast):
        return f"{language_name(pair[1])} − {language_name(pair[2])}"
    return _WORDS.get(contrast, heading(contrast.replace("_minus_", " − ")))


def heading(column: object) -> str:
    text = str(column).replace("_", " ").replace(" english", " English")
    return {"p": "p", "n": "n", "p adjusted": "Holm p", "sd": "SD"}.get(text, text[:1].upper() + text[1:])


def number(value: float, decimals: int = 1) -> str:
    if np.isinf(value):
        return "unbounded"
    return f"{value:z,.{decimals}f}".replace("-", "−")


def estimate(row: Any, decimals: int = 1) -> str:
    """A published figure keeps just the digits that it came with."""
    return f"{row['estimate']:g}" if row.get("source") == "published" else number(row["estimate"], decimals)


def interval(row: Any, decimals: int = 1) -> str:
    return (
        "[no interval]"
        if pd.isna(row["low"])
        else f"[{number(row['low'], decimals)}, {number(row['high'], decimals)}]"
    )


def p_value(p: float) -> str:
    return "" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def footnotes(frame: pd.DataFrame) -> list[str]:
    used = "".join(frame["mark"].dropna()) if "mark" in frame else ""
    return [f"{mark} {text}" for mark, text in FOOTNOTES.items() if mark in used]


def sample_size(frame: pd.DataFrame) -> str:
    """The range of a frame's `n`, or of its count of cases, in words."""
    for column in ("n", "questions", "answers", "prompts", "passages", "votes", "tests"):
        if column in frame and (sizes := sorted(set(frame[column].dropna().astype(int)) - {0})):
            ends = " to ".join(f"{size:,}" for size in dict.fromkeys([sizes[0], sizes[-1]]))
            return f"n = {ends}" + f" {column}" * (column != "n")
    return ""


def source_of(frame: pd.DataFrame) -> str:
    """For measured rows that may have published ones beside them."""
    return "measured and published" if (frame["source"] == PRINTED).any() else "measured"


def _language(code: str) -> str:
    return _WORDS.get(code) or language_name(code)


def _model_order(models: Iterable[str]) -> list[str]:
    return sorted(
        models, key=lambda model: (model.startswith(PREFIX), model.rpartition("/")[2].casefold(), model)
    )


def _short_names(models: Iterable[str]) -> dict[str, str]:
    return _distinct({model: model.rpartition("/")[2] or model for model in models})


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """Where two codes would get one name, both keep their codes."""
    counts = Counter(names.values())
    return {code: name if counts[name] == 1 else code for code, name in names.items()}


def sentences(template: str, rows: pd.DataFrame) -> list[str]:
    """The template filled in from each row, with a sentence for each mark that the rows use."""
    filled = []
    frame = readable(rows).assign(decimals=decimals(rows))
    for row in (frame.sort_values("model", kind="stable") if "model" in frame else frame).to_dict("records"):
        if "estimate" in row:
            row |= {
                "percent": _in_words(row, "%", 1),
                "points": _in_words(row, " points", 1),
                "value": _in_words(row, "", max(2, row["decimals"])),
            }
        filled.append(template.format_map(row))
    return filled + footnotes(rows)


def _in_words(row: dict[str, Any], unit: str, decimals: int) -> str:
    if pd.isna(row["estimate"]):
        return row.get("note", "undefined")
    p = p_value(row.get("p_adjusted", np.nan))
    test = "" if not p else f", Holm p < {p[1:]}" if p.startswith("<") else f", Holm p = {p}"
    return f"{number(row['estimate'], decimals)}{unit} {interval(row, decimals)}{row.get('mark', '')}{test}"
