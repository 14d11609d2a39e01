"""Figures from finished estimates. Each has a panel per value of one column, so any number of models fits."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from culturemeter.analysis.baselines import PREFIX
from culturemeter.analysis.published import PRINTED, REBUILT
from culturemeter.analysis.significance import ALPHA
from culturemeter.report import labels
from culturemeter.report.style import (
    BLUE,
    CHANCE_LINE,
    COLOURS,
    GREEN,
    GREY,
    MARKERS,
    ORANGE,
    PURPLE,
    VERMILION,
    drawing,
    facets,
    finish,
    key,
)

_INTERVALS = "Lines are 95% intervals."
# Behind a value, so that no line runs through it.
_PATCH = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
_BARS: list[dict[str, Any]] = [
    {"label": "Measured here", "facecolor": "#8CC3E4"},
    {"label": "A rule that knows nothing", "facecolor": "#CCCCCC"},
    {"label": "Published", "facecolor": "white", "edgecolor": ORANGE, "hatch": "////"},
]


@drawing
def bars(
    estimates: pd.DataFrame,
    y: str,
    title: str,
    *,
    panel: str | None = "model",
    axis: str = "Accuracy (%)",
    chance: float | None = None,
    note: str = "",
) -> Figure:
    """Shares with their intervals. Rows whose `source` is published are hatched."""
    frame = labels.readable(estimates)
    is_baseline = frame["model"].str.startswith(PREFIX)
    kinds = np.select([frame.get("source", is_baseline).isin([PRINTED, REBUILT]), is_baseline], [2, 1], 0)
    if y == "model":  # by kind, then best first
        ordered = frame["model"].iloc[np.lexsort([-frame["estimate"], kinds])]
        frame["model"] = frame["model"].cat.set_categories(list(ordered.unique()))
    figure, parts = _rows_by_panel(frame, y, panel, axis)
    for axes, rows, places in parts:
        for kind, style in enumerate(_BARS):
            at = kinds[rows.index] == kind
            axes.barh(places[at], rows["estimate"][at], height=0.68, **style)
        axes.hlines(places, rows["low"], rows["high"], color="black", linewidth=1.1)
        _annotate(axes, rows, places, values=True)
        axes.set_xlim(
            0,
            min(112, 1.25 * frame[["estimate", "high"]].max(axis=None) + 1)
            if frame["estimate"].notna().any()
            else 100,
        )
        if chance is not None:
            axes.axvline(100 * chance, **CHANCE_LINE)
    legend: list[Any] = [] if chance is None else [Line2D([], [], label="Chance", **CHANCE_LINE)]
    if set(kinds) != {0}:
        legend += [Patch(**_BARS[kind]) for kind in sorted(set(kinds))]
    notes = [
        _INTERVALS,
        note or "Hatched bars are published numbers." * (2 in kinds),
        *labels.footnotes(frame),
    ]
    return finish(figure, title, list(filter(None, notes)), legend)


@drawing
def stacked(
    counts: pd.DataFrame,
    y: str,
    part: str,
    title: str,
    *,
    value: str = "entities",
    panel: str | None = None,
    note: str = "Counted from the benchmark's questions.",
) -> Figure:
    """The `value` of each `y`, split into parts."""
    frame = labels.readable(counts)
    figure, panels = _rows_by_panel(frame, y, panel, labels.heading(value), 3)
    # Three parts are read as good, middling and bad.
    palette = [BLUE, ORANGE, VERMILION] if frame[part].nunique() == 3 else [BLUE, ORANGE, GREEN, PURPLE, GREY]
    colours = dict(zip(labels.levels(frame[part]), cycle(palette), strict=False))
    for axes, rows, places in panels:
        starts = np.zeros(places.max() + 1)
        for name, colour in colours.items():
            at = (rows[part] == name).to_numpy()
            axes.barh(places[at], rows[value][at], 0.7, starts[places[at]], color=colour, edgecolor="white")
            starts[places[at]] += rows[value][at]
    return finish(
        figure, title, [note], [Patch(label=name, color=colour) for name, colour in colours.items()]
    )


@drawing
def forest(
    tests: pd.DataFrame,
    y: str,
    title: str,
    *,
    panel: str | None = "model",
    axis: str = "Difference (points)",
    across: int = 4,
    note: str = "",
) -> Figure:
    """Effects with their intervals, filled where Holm's p is below 0.05."""
    frame = labels.readable(tests)
    figure, parts = _rows_by_panel(frame, y, panel, axis, across)
    # One tiny sample's interval must not squeeze all the others into dots.
    reach = max(60, 1.1 * frame["estimate"].abs().fillna(0).max())
    for axes, rows, places in parts:
        axes.axvline(0, **CHANCE_LINE)
        axes.hlines(places, rows["low"], rows["high"], color=BLUE, linewidth=1.4)
        fill = np.where(rows["p_adjusted"] < ALPHA, BLUE, "white")
        axes.scatter(rows["estimate"], places, 30, facecolors=fill, edgecolors=BLUE, zorder=3)
        axes.margins(x=0.1)
        _annotate(axes, rows.assign(high=rows["high"].clip(upper=reach)), places)
    cut = (frame[["low", "high"]].abs() > reach).any(axis=None)
    if cut:
        axes.set_xlim(np.clip(axes.get_xlim(), -reach, reach).tolist())
    legend = [
        key(f"Holm p < {ALPHA}", "o", BLUE),
        key("Not significant", "o", BLUE, markerfacecolor="white"),
        Line2D([], [], label="No effect", **CHANCE_LINE),
    ]
    return finish(
        figure,
        title,
        [_INTERVALS, *[note] * bool(note), *["Some run past the edge."] * int(cut), *labels.footnotes(frame)],
        legend,
    )


@drawing
def between_references(coverage: pd.DataFrame, y: str, title: str, *, panel: str = "model") -> Figure:
    """Coverage beside what independent answers and perfect transfer would give at the same accuracy."""
    frame = labels.readable(coverage)
    figure, parts = _rows_by_panel(frame, y, panel, "Coverage (%)")
    for axes, rows, places in parts:
        axes.hlines(
            places, rows["independent"], rows["perfect_transfer"], color="#E4E4E4", linewidth=9, zorder=0
        )
        axes.scatter(rows["independent"], places, 110, GREY, marker="|")
        axes.scatter(rows["perfect_transfer"], places, 34, ORANGE, marker="D")
        axes.hlines(places, rows["low"], rows["high"], color=BLUE, linewidth=1.4)
        axes.scatter(rows["estimate"], places, 26, BLUE, zorder=3)
        axes.set_xlim(-4, 108)
        _annotate(axes, rows, places)
    legend = [
        key("Measured", "o", BLUE),
        key("Independent answers", "|", GREY, markersize=10),
        key("Perfect transfer, guessing the rest", "D", ORANGE),
    ]
    return finish(
        figure,
        title,
        [
            _INTERVALS,
            "Both references have the model's accuracy. A letter habit can lie above both.",
            *labels.footnotes(frame),
        ],
        legend,
    )


@drawing
def ranked_sets(sets: pd.DataFrame, title: str) -> Figure:
    """Every set of languages as a tick, with the Western one picked out."""
    frame = labels.readable(sets)
    figure, ((axes, rows, places),) = _rows_by_panel(frame, "model", None, "Total Coverage (%)")
    axes.scatter(rows["coverage"], places, 90, GREY, marker="|", linewidths=0.8)
    western = rows["western"].to_numpy(bool)
    axes.scatter(rows["coverage"][western], places[western], 40, VERMILION, marker="D", zorder=3)
    axes.set_xlim(left=0)
    legend = [
        key("The Western languages", "D", VERMILION),
        key("Another set of as many", "|", GREY, markersize=10),
    ]
    return finish(
        figure, title, ["Point estimates. The coverage table tests the Western set's rank."], legend
    )


@drawing
def scatter(points: pd.DataFrame, slopes: pd.DataFrame, title: str, *, chance: float) -> Figure:
    """Knowledge of each nation against competence in its language, with each model's slope."""
    frame = labels.readable(pd.concat([points.assign(code=points["nation"]), slopes], ignore_index=True))
    fits = frame[frame["code"].isna()].set_index("model")
    figure, panels = facets(
        [f"{model}\n{_slope_text(fit)}" for model, fit in fits.sort_index().iterrows()],
        (3.3, 3.4),
        margin=0.3,
    )
    nations = labels.levels(frame["nation"][frame["code"].notna()])
    looks = {
        nation: (MARKERS[index % 5], COLOURS[index % len(COLOURS)]) for index, nation in enumerate(nations)
    }
    span = [*frame[["competence", "knowledge"]].stack().dropna(), 100 * chance]
    for axes, (model, fit) in zip(panels, fits.sort_index().iterrows(), strict=True):
        rows = frame[(frame["model"] == model) & frame["code"].notna()]
        for row in rows.itertuples():
            axes.scatter(
                row.competence, row.knowledge, 34, looks[row.nation][1], marker=looks[row.nation][0], zorder=3
            )
        reach = np.linspace(min(span) - 2, max(span) + 2)
        if pd.notna(fit["low"]):
            centre = rows.groupby("languages")[["competence", "knowledge"]].mean().mean()
            low, line, high = (
                centre["knowledge"] + fit[name] * (reach - centre["competence"])
                for name in ("low", "estimate", "high")
            )
            axes.fill_between(reach, low, high, color=BLUE, alpha=0.07, linewidth=0)
            axes.plot(reach, line, color=BLUE, linewidth=1.2)
        axes.axhline(100 * chance, **CHANCE_LINE)
        axes.axvline(100 * chance, **CHANCE_LINE)
        axes.set(
            xlim=reach[[0, -1]],
            ylim=reach[[0, -1]],
            xlabel="Competence in its language (%)",
            ylabel="Knowledge of the nation (%)",
        )
    legend = [
        *(key(nation, *look) for nation, look in looks.items()),
        Line2D([], [], label="Chance", **CHANCE_LINE),
    ]
    return finish(figure, title, ["The fan is the slope's 95% interval.", *labels.footnotes(frame)], legend)


def _slope_text(fit: Any) -> str:
    if pd.isna(fit["estimate"]):
        return "slope undefined"
    mark = fit["mark"] if isinstance(fit.get("mark"), str) else ""
    return f"{labels.number(fit['estimate'], 2)} {labels.interval(fit, 2)}{mark}: {fit['verdict']}"


def _rows_by_panel(
    frame: pd.DataFrame, y: str, panel: str | None, axis: str, across: int = 4
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame, np.ndarray]]]:
    """Panels that share a list of names down the side; for each, its rows and their places in that list."""
    names, titles = labels.levels(frame[y]), labels.levels(frame[panel]) if panel else [""]
    size = (2.5 if len(titles) > 1 else 4.5, 0.26 * len(names) + 0.75)
    margin = 0.5 + 0.075 * max(len(str(name)) for name in names)
    figure, panels = facets(titles, size, across, margin, sharex=True, sharey=True)
    parts = []
    for axes, title in zip(panels, titles, strict=True):
        rows = frame[frame[panel] == title] if panel else frame
        axes.set_yticks(range(len(names)), map(str, names))
        axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=axis)
        axes.tick_params(axis="y", length=0)
        parts.append((axes, rows, np.array([names.index(name) for name in rows[y]], int)))
    return figure, parts


def _annotate(axes: Axes, rows: pd.DataFrame, places: np.ndarray, values: bool = False) -> None:
    """Marks and values after each interval, and the word undefined where there is nothing to draw."""
    for place, row in zip(places, rows.to_dict("records"), strict=True):
        mark = row["mark"] if isinstance(row.get("mark"), str) else ""
        if pd.isna(row["low"]) and row.get("source") != "published":
            mark += " (no interval)"
        if pd.isna(row["estimate"]):
            axes.text(
                0.5,
                place,
                "undefined",
                transform=axes.get_yaxis_transform(),
                ha="center",
                va="center",
                fontsize=7.5,
                color=GREY,
                backgroundcolor="white",
            )
        elif text := (labels.estimate(row) if values else "") + mark:
            end = np.nanmax([row["estimate"], row["high"], row.get("perfect_transfer", np.nan)])
            axes.annotate(
                text, (end, place), (5, 0), textcoords="offset points", va="center", fontsize=7.5, bbox=_PATCH
            )
