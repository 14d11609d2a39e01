"""Figures of scores over many languages at once."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, ScalarFormatter

from culturemeter.report import labels
from culturemeter.report.style import (
    BLUE,
    CHANCE_LINE,
    GREEN,
    GREY,
    MARKERS,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    drawing,
    facets,
    finish,
    key,
)

_COLOURS = (BLUE, VERMILION, SKY, ORANGE, GREEN, PURPLE, GREY, "#000000")
_ROWS_IN_A_COLUMN = 42


@drawing
def dots(
    scores: pd.DataFrame,
    y: str,
    hue: str,
    title: str,
    note: str,
    *,
    chance: float | None = None,
    axis: str = "Accuracy (%)",
    panel: str | None = None,
    across: int = 3,
) -> Figure:
    """A row per `y` with a marker per `hue`, both in the frame's order. A long list is cut into columns."""
    frame = labels.readable(scores).astype({y: str, hue: str})
    names, hues = list(frame[y].unique()), list(frame[hue].unique())
    looks = {
        one: (MARKERS[index % len(MARKERS)], _COLOURS[index % len(_COLOURS)])
        for index, one in enumerate(hues)
    }
    if panel:
        parts = [(str(one), frame[frame[panel] == one], names) for one in labels.levels(frame[panel])]
    else:
        step = ceil(len(names) / ceil(len(names) / _ROWS_IN_A_COLUMN))
        parts = [("", frame, names[start : start + step]) for start in range(0, len(names), step)]
    height = len(parts[0][2])
    size = (2.6 if panel else 4.6 if len(parts) == 1 else 3.9, (0.2 if height > 20 else 0.27) * height + 0.7)
    figure, panels = facets([part[0] for part in parts], size, across, 1.1, sharex=True, sharey=bool(panel))
    for axes, (_, rows, listed) in zip(panels, parts, strict=True):
        rows = rows[rows[y].isin(listed)]
        places = rows[y].map(listed.index)
        span = rows.groupby(places)["estimate"].agg(["min", "max"])
        axes.hlines(span.index, span["min"], span["max"], color="#CCCCCC", linewidth=1, zorder=1)
        for one, (marker, colour) in looks.items():
            at = rows[hue] == one
            axes.scatter(rows["estimate"][at], places[at], 20, colour, marker=marker, zorder=3, linewidths=0)
        if chance:
            axes.axvline(100 * chance, **CHANCE_LINE)
        axes.set_yticks(range(len(listed)), listed, fontsize=7.5 if height > 20 else 9)
        axes.set(ylim=(height - 0.4, -0.6), xlim=(min(15, frame["estimate"].min() - 3), 102), xlabel=axis)
        axes.tick_params(axis="y", length=0)
    legend = [key(one, *look) for one, look in looks.items()]
    legend += [Line2D([], [], label="Chance", **CHANCE_LINE)] * bool(chance)
    return finish(figure, title, [note], legend)


@drawing
def profiles(scores: pd.DataFrame, title: str, note: str, *, chance: float) -> Figure:
    """For each model, the share of variants at or above each accuracy. Encoders are blue and LLMs orange."""
    frame = labels.readable(scores)
    figure, (axes,) = facets([""], (6.2, 3.4))
    for kind, colours in {"encoder": (BLUE, SKY), "LLM": (VERMILION, VERMILION)}.items():
        for index, (model, rows) in enumerate(frame[frame["kind"] == kind].groupby("model", observed=True)):
            shade, dash = (index % 2, index // 2) if kind == "encoder" else (0, index)
            ordered = np.sort(rows["estimate"])
            axes.step(
                [0, *ordered, 100],
                [100, *(100 * np.arange(len(ordered), 0, -1) / len(ordered)), 0],
                where="pre",
                label=model,
                color=colours[shade],
                linestyle=("-", "--", ":")[dash % 3],
                linewidth=1.4,
            )
    axes.axvline(100 * chance, label="Chance", **CHANCE_LINE)
    axes.set(xlim=(20, 95), ylim=(0, 102), xlabel="Accuracy (%)", ylabel="Variants at or above it (%)")
    return finish(figure, title, [note], axes.get_legend_handles_labels()[0])


@drawing
def against_tokens(
    points: pd.DataFrame, tests: pd.DataFrame, title: str, note: str, *, chance: float
) -> Figure:
    """A row per model and a column per tokenizer, with a point per language."""
    cells = tests.merge(points[["model", "tokenizer"]].drop_duplicates()).to_dict("records")
    titles = [
        f"{cell['model'].rpartition('/')[2]} against\n{cell['tokenizer']}'s tokens\n"
        + (
            "correlation undefined"
            if pd.isna(cell["estimate"])
            else f"ρ = {labels.number(cell['estimate'], 2)} {labels.interval(cell, 2)}"
        )
        for cell in cells
    ]
    figure, panels = facets(titles, (3.2, 2.9), points["tokenizer"].nunique(), 0.4, sharey=True)
    for axes, cell in zip(panels, cells, strict=True):
        rows = points[(points["model"] == cell["model"]) & (points["tokenizer"] == cell["tokenizer"])]
        latin = rows["language"].str.endswith("Latn")
        for at, marker, colour in ((latin, "o", BLUE), (~latin, "^", VERMILION)):
            axes.scatter(
                rows["tokens_per_passage"][at], 100 * rows["estimate"][at], 18, colour, marker=marker
            )
        axes.axhline(100 * chance, **CHANCE_LINE)
        span = points["tokens_per_passage"][points["tokenizer"] == cell["tokenizer"]]
        axes.set(xlabel="Tokens per passage", ylim=(15, 100), xlim=(span.min() / 1.1, span.max() * 1.1))
        if span.max() > 4 * span.min():
            axes.set_xscale("log")
            axes.set_xticks([tick for tick in (100, 200, 500, 1000, 2000) if tick < 1.1 * span.max()])
            axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
            axes.set_xlabel("Tokens per passage (log scale)")
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel("Accuracy (%)")
    legend = [
        key("Latin script", "o", BLUE),
        key("Another script", "^", VERMILION),
        Line2D([], [], label="Chance", **CHANCE_LINE),
    ]
    return finish(figure, title, [note], legend)


@drawing
def density(printed: pd.DataFrame, measured: pd.DataFrame, title: str) -> Figure:
    """The paper's densities, and then each measured set of answers' density against their length."""
    groups = list(measured.dropna(subset="density").groupby("joined", sort=False))
    figure, (first, *rest) = facets(
        ["Published", *(f"Measured: {name}" for name, _ in groups)], (3.1, 2.7), 3, 0.3
    )
    label = "Unique content words\nper 100 characters"
    first.bar_label(
        first.bar(printed["method"], printed["density"], 0.65, color="white", edgecolor=ORANGE, hatch="////")
    )
    first.set(ylabel=label, ylim=(0, 1.15 * printed["density"].max()))
    methods = list(measured["method"].unique())
    looks = {
        one: (MARKERS[index % len(MARKERS)], _COLOURS[index % len(_COLOURS)])
        for index, one in enumerate(methods)
    }
    for axes, (_, rows) in zip(rest, groups, strict=True):
        for row in rows.itertuples():
            axes.scatter(row.characters, row.density, 34, looks[row.method][1], marker=looks[row.method][0])
        axes.set(xlabel="Characters per answer", ylabel=label)
        axes.set(xlim=(0, 1.15 * rows["characters"].max()), ylim=(0, 1.15 * rows["density"].max() or 1))
    note = (
        "Means over answers. How the published figures split words is unknown, so the panels do not compare."
    )
    return finish(figure, title, [note], [key(one, *look) for one, look in looks.items()])
