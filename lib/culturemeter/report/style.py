"""One look for every figure, and the chores of laying out panels."""

import io
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from math import ceil
from typing import Any, Concatenate, ParamSpec

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from culturemeter.report.labels import sample_size

Options = ParamSpec("Options")

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, SKY, VERMILION, PURPLE, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#56B4E9",
    "#D55E00",
    "#CC79A7",
    "#666666",
)
COLOURS = ("#000000", BLUE, SKY, GREEN, ORANGE, VERMILION, PURPLE)
MARKERS = "osD^vPX"
CHANCE_LINE: dict[str, Any] = {"color": GREY, "linestyle": (0, (4, 3)), "linewidth": 1}

_SETTINGS: Any = sns.axes_style("ticks") | {
    "font.family": "DejaVu Sans",  # it ships with matplotlib, so figures look the same everywhere
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.8,
    "legend.frameon": False,
    "text.parse_math": False,  # a model's name may hold a dollar sign
    "pdf.fonttype": 42,
}


def drawing(
    draw: Callable[Concatenate[pd.DataFrame, Options], Figure],
) -> Callable[Concatenate[pd.DataFrame, Options], Figure | None]:
    """Draws in the kit's look, and gives None where there is nothing to draw."""

    @wraps(draw)
    def styled(frame: pd.DataFrame, /, *arguments: Options.args, **options: Options.kwargs) -> Figure | None:
        with mpl.rc_context(_SETTINGS):
            figure = None if frame.empty else draw(frame, *arguments, **options)
        if figure:  # for the report, which states each figure's n
            figure.set_label(sample_size(frame))
        return figure

    return styled


def facets(
    titles: Sequence[str], size: tuple[float, float], across: int = 4, margin: float = 1.5, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A panel of `size` inches per title, in rows as even as they can be."""
    down = ceil(len(titles) / across)
    across = ceil(len(titles) / down)
    figure = Figure(figsize=(max(across * size[0] + margin, 5.5), down * size[1] + 1), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **options).flat)
    for spare in axes[len(titles) :]:
        spare.set_visible(False)
    for panel, title in zip(axes, titles, strict=False):
        panel.set_title(
            "\n".join(textwrap.fill(line, int(size[0] * 11.5)) for line in str(title).splitlines())
        )
        panel.xaxis.set_tick_params(labelbottom=True)
    return figure, axes[: len(titles)]


def finish(figure: Figure, title: str, notes: Sequence[str], legend: Sequence[Any] = ()) -> Figure:
    """A title above, and below it the legend and the notes that a figure needs when it stands alone."""
    width = figure.get_figwidth()
    figure.suptitle(textwrap.fill(title, int(width * 10)), fontweight="bold", fontsize=11)
    text = textwrap.fill(" ".join(notes), int(width * 16))
    across = max(
        1, min(len(legend), int(width * 12 / (6 + max((len(one.get_label()) for one in legend), default=0))))
    )
    notes_height = 0.14 * (text.count("\n") + 1) + 0.08
    below = notes_height + 0.22 * ceil(len(legend) / across)
    height = figure.get_figheight() + below
    figure.set_figheight(height)
    figure.set_layout_engine("constrained", rect=(0, below / height, 1, 1 - below / height))
    figure.text(0.5, 0.06 / height, text, ha="center", va="bottom", fontsize=7.5, color="#444444")
    if legend:
        figure.legend(
            handles=legend,
            loc="lower center",
            bbox_to_anchor=(0.5, (notes_height - 0.06) / height),
            ncols=across,
            fontsize=8.5,
        )
    return figure


@mpl.rc_context(_SETTINGS)
def render(figure: Figure) -> dict[str, bytes]:
    """PNG and PDF, without dates, so that the same figure gives the same bytes."""
    files = {}
    for kind, metadata in {"png": {"Software": None}, "pdf": {"CreationDate": None}}.items():
        content = io.BytesIO()
        figure.savefig(content, format=kind, dpi=150, metadata=metadata)
        figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
        files[kind] = content.getvalue()
    return files


def key(label: str, marker: str, colour: str, **more: Any) -> Line2D:
    """A legend's entry for a marker."""
    return Line2D([], [], label=label, marker=marker, color=colour, linestyle="none", **more)
