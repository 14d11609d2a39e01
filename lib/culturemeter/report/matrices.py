"""Figures of estimates over two columns at once: heatmaps and radar plots."""

from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from culturemeter.report import labels
from culturemeter.report.style import CHANCE_LINE, COLOURS, GREY, MARKERS, drawing, facets, finish


@drawing
def heatmaps(
    estimates: pd.DataFrame,
    y: str,
    x: str,
    title: str,
    *,
    scale: str = "Accuracy (%)",
    chance: float | None = None,
    note: str = "",
) -> Figure:
    """One heatmap per model, with each cell's interval under its value. Cells with no row stay empty."""
    frame = labels.readable(estimates)
    models, down, across = (labels.levels(frame[column]) for column in ("model", y, x))
    size = (0.5 * len(across) + 1.3, 0.36 * len(down) + 1)
    figure, panels = facets(models, size, across=2 if len(models) <= 4 else 3, margin=1)
    top = min(100, 10 * np.ceil(np.nanmax([*frame["estimate"], 100 * (chance or 0), 10]) / 10))
    for axes, model in zip(panels, models, strict=True):
        values = np.full((len(down), len(across)), np.nan)
        for cell in frame[frame["model"] == model].to_dict("records"):
            row, column = down.index(cell[y]), across.index(cell[x])
            values[row, column] = cell["estimate"]
            style: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "in_layout": False,
                "color": "white" if cell["estimate"] > 0.48 * top else "black",
            }
            if pd.isna(cell["estimate"]):
                axes.text(column, row, "undef.", fontsize=6.5, **style)
                continue
            axes.text(
                column,
                row - 0.15,
                labels.number(cell["estimate"], 0) + cell.get("mark", ""),
                fontsize=8.5,
                **style,
            )
            axes.text(
                column,
                row + 0.25,
                "" if pd.isna(cell["low"]) else f"{cell['low']:.0f}–{cell['high']:.0f}",
                fontsize=6.3,
                **style,
            )
        image = axes.imshow(
            values, sns.color_palette("mako_r", as_cmap=True), vmin=0, vmax=top, aspect="auto"
        )
        axes.set_xticks(range(len(across)), across, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(down)), down)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    bar = figure.colorbar(
        image, ax=panels, label=scale, shrink=min(1, 3.2 / figure.get_figheight()), aspect=22
    )
    notes = ["Small figures are 95% intervals.", *[note] * bool(note), *labels.footnotes(frame)]
    if chance is not None:
        bar.ax.axhline(100 * chance, color="black", linestyle=(0, (2, 1)))
        notes.append("The dashed line on the scale is chance.")
    return finish(figure, title, notes)


@drawing
def number_map(
    cells: pd.DataFrame,
    y: str,
    x: str,
    title: str,
    note: str,
    *,
    scale: str,
    panel: str | None = None,
    value: str = "estimate",
    top: float | None = 100,
    across: int = 1,
) -> Figure:
    """A compact heatmap of plain numbers, on a scale from 0 to `top`. A dash is a cell with no value."""
    frame = labels.readable(cells)
    down, along = labels.levels(frame[y]), labels.levels(frame[x])
    titles = labels.levels(frame[panel]) if panel else [""]
    longest = [max(len(str(name)) for name in names) for names in (down, along)]
    size = (max(0.36 * len(along) + 0.3, 2.4), 0.25 * len(down) + 0.5 + 0.045 * longest[1])
    figure, panels = facets(titles, size, across, 1.2 + 0.075 * longest[0], sharey=True)
    top = top or max(frame[value].fillna(0).max(), 1)
    for axes, name in zip(panels, titles, strict=True):
        rows = frame[frame[panel] == name] if panel else frame
        values = (
            rows.pivot(index=y, columns=x, values=value).reindex(index=down, columns=along).to_numpy(float)
        )
        image = axes.imshow(
            values, sns.color_palette("mako_r", as_cmap=True), vmin=0, vmax=top, aspect="auto"
        )
        for (row, column), number in np.ndenumerate(values):
            text = "–" if np.isnan(number) else f"{number:.2f}" if top <= 1 else f"{number:.0f}"
            colour = "white" if number > 0.48 * top else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour, in_layout=False)
        axes.set_xticks(range(len(along)), along, rotation=40, ha="right", rotation_mode="anchor", fontsize=8)
        axes.set_yticks(range(len(down)), down, fontsize=8)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.colorbar(
        image, ax=panels, label=scale, shrink=min(1, 2.6 / figure.get_figheight()), aspect=18, pad=0.02
    )
    return finish(figure, title, [note])


@drawing
def radars(estimates: pd.DataFrame, title: str, *, chance: float) -> Figure:
    """A row per model and a column per domain, with nations as spokes and a line per language."""
    frame = labels.readable(estimates.assign(spoke=estimates["nation"]))
    models, domains, languages = (labels.levels(frame[column]) for column in ("model", "domain", "language"))
    spokes = list(frame.sort_values("nation")["spoke"].unique())
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    looks = dict(zip(languages, zip(cycle(COLOURS), cycle(MARKERS[:6])), strict=False))
    cells = list(product(models, domains))
    figure, panels = facets(
        [f"{model}\n{domain}" for model, domain in cells],
        (2.9, 3.1),
        len(domains),
        0.2,
        subplot_kw={"polar": True},
    )
    for axes, (model, domain) in zip(panels, cells, strict=True):
        for language, rows in frame[(frame["model"] == model) & (frame["domain"] == domain)].groupby(
            "language", observed=True
        ):
            ring, (colour, marker) = rows.set_index("spoke").reindex([*spokes, spokes[0]]), looks[language]
            unread = "mark" in rows and rows["mark"].str.contains(labels.UNREAD).any()
            axes.fill_between(angles, ring["low"], ring["high"], color=colour, alpha=0.03, linewidth=0)
            axes.plot(
                angles,
                ring["estimate"],
                color=colour,
                marker=marker,
                markersize=2.5,
                linewidth=1.1,
                linestyle=":" if unread else "-",
            )
        axes.plot(np.linspace(0, 2 * np.pi), np.full(50, 100 * chance), **CHANCE_LINE)
        axes.set(
            theta_zero_location="N", theta_direction=-1, ylim=(0, 100), rlabel_position=180 / len(spokes)
        )
        axes.set_xticks(angles[:-1], spokes, fontsize=7.5)
        axes.set_yticks([50, 100], ["50", "100"], fontsize=6.5, color=GREY)
        axes.tick_params(pad=-1)
        axes.grid(color="#DDDDDD", linewidth=0.5)
        axes.spines[:].set_visible(False)
    legend = [
        Line2D([], [], label=language, color=colour, marker=marker, markersize=4)
        for language, (colour, marker) in looks.items()
    ]
    notes = ["Accuracy in percent. Faint bands are 95% intervals."]
    notes += ["A line is dotted where the model's tokenizer cannot read the language."] * bool(
        labels.footnotes(frame)
    )
    return finish(figure, title, notes, [*legend, Line2D([], [], label="Chance", **CHANCE_LINE)])
