"""What each plot drew, read back from its axes."""

from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import culturemeter as cm
from culturemeter.saving.images import render

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # missing glyphs, or a layout that collapsed

# Out of reading order, and with no model.
SCORES = pd.DataFrame(
    {
        "language": ["hin_Deva", "eng_Latn"] * 2,
        "size": ["small", "small", "large", "large"],
        "estimate": [0.3, 0.5, 0.4, 0.8],
        "low": [0.2, 0.45, 0.3, 0.7],
        "high": [0.4, 0.55, 0.5, 0.9],
        "shares": "estimate",
    }
)
SMALL = SCORES.head(2)
CALLS = {
    "bars": {"y": "language", "hue": "size"},
    "stacked": {"x": "estimate", "y": "language", "hue": "size"},
    "forest": {"y": "language", "col": "size"},
    "coverage": {"y": "language", "col": "size"},
    "dots": {"y": "language", "hue": "size"},
    "strip": {"y": "language"},
    "heatmap": {"x": "size", "y": "language"},
    "radar": {"x": "language", "hue": "size"},
    "scatter": {"x": "low", "y": "high"},
}


def texts(labels):
    return [label.get_text() for label in labels]


def segments(axes):
    (lines,) = (one for one in axes.collections if hasattr(one, "get_segments") and len(one.get_segments()))
    return np.array(lines.get_segments()).round(6).tolist()


def points(axes):
    marks = (one for one in axes.collections if isinstance(one, mpl.collections.PathCollection))
    return sorted(point for one in marks for point in np.round(one.get_offsets(), 6).tolist())


def test_every_public_plot_is_called_here():
    assert {*CALLS, "panels", "finish", "readable"} == set(cm.plot.__all__)


@pytest.mark.parametrize("name", CALLS)
def test_a_plot_needs_only_the_columns_that_it_is_given(name):
    draw, keywords = getattr(cm.plot, name), CALLS[name]
    figure = draw(SCORES[list({*keywords.values(), "estimate"})], **keywords, width="column")
    assert isinstance(figure, Figure)
    assert figure.get_figwidth() == pytest.approx(3.03)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert draw(SCORES.head(0), **keywords).axes == []
    with pytest.raises(TypeError, match="colour"):
        draw(SCORES, **keywords, colour="red")
    with pytest.raises(cm.CulturemeterError, match=r"Unknown column 'sise'\. Did you mean size"):
        draw(SCORES, **keywords | {"col": "sise"})


def test_bars_show_the_estimates_their_intervals_and_chance():
    (axes,) = cm.plot.bars(SMALL, y="language", chance=0.25).axes
    assert texts(axes.get_yticklabels()) == ["English", "Hindi"]
    assert [(round(bar.get_center()[1], 6), bar.get_width()) for bar in axes.patches] == [(0, 50), (1, 30)]
    assert segments(axes) == [[[20, 1], [40, 1]], [[45, 0], [55, 0]]]
    assert (axes.lines[-1].get_xdata()[0], sorted(texts(axes.texts))) == (25, ["30.0", "50.0"])


@pytest.mark.parametrize("upright", [False, True])
def test_grouped_bars_each_carry_their_own_interval(upright):
    figure = cm.plot.bars(SCORES.iloc[1:], **{"x" if upright else "y": "language"}, hue="size")
    along, (axes,) = 0 if upright else 1, figure.axes
    length = mpl.patches.Rectangle.get_height if upright else mpl.patches.Rectangle.get_width
    drawn = {round(bar.get_center()[along], 6): length(bar) for bar in axes.patches}
    spans = {low[along]: (low[1 - along], high[1 - along]) for low, high in segments(axes)}
    assert {drawn[place]: span for place, span in spans.items()} == {50: (45, 55), 80: (70, 90), 40: (30, 50)}
    assert texts(axes.get_legend().get_texts()) == ["small", "large"]


def test_only_what_is_called_a_share_is_drawn_in_percent():
    (axes,) = cm.plot.bars(SMALL.drop(columns="shares"), y="language").axes
    assert ([bar.get_width() for bar in axes.patches], axes.get_xlabel()) == ([0.5, 0.3], "Estimate")


def test_published_bars_are_hatched_and_follow_the_measured():
    rows = SMALL.assign(model=["ours", "theirs"], source=["measured", "published"])
    figure = cm.plot.bars(rows, y="model")
    assert [(bar.get_width(), bar.get_hatch()) for bar in figure.axes[0].patches] == [
        (30, None),
        (50, "////"),
    ]
    assert "Hatched bars are published" in figure.caption


def test_an_order_chooses_and_orders_by_any_name():
    (axes,) = cm.plot.bars(SCORES, y="language", order="hi,English", col="size", col_order=["large"]).axes
    assert (texts(axes.get_yticklabels()), axes.get_title()) == (["Hindi", "English"], "large")
    assert [bar.get_width() for bar in axes.patches] == [40, 80]
    with pytest.raises(cm.CulturemeterError, match="Unknown language 'German'"):
        cm.plot.bars(SMALL, y="language", order=["German"])


def test_rows_are_never_averaged_into_one_bar():
    with pytest.raises(cm.CulturemeterError, match="Several rows would be drawn at Hindi"):
        cm.plot.bars(SCORES, y="language")
    (axes,) = cm.plot.bars(SCORES, y=["size", "language"]).axes
    assert texts(axes.get_yticklabels())[:2] == ["small, Hindi", "small, English"]


def test_a_missing_estimate_says_so_and_has_no_bar():
    (axes,) = cm.plot.bars(SMALL.assign(estimate=[np.nan, 0.5]), y="language").axes
    assert (len(axes.patches), sorted(texts(axes.texts))) == (1, ["50.0", "undefined"])


def test_stacked_parts_follow_one_another():
    (axes,) = cm.plot.stacked(SCORES, x="estimate", y="language", hue="size").axes
    parts = sorted(
        (round(bar.get_center()[1]), round(bar.get_x()), round(bar.get_width())) for bar in axes.patches
    )
    assert parts == [(0, 0, 50), (0, 50, 80), (1, 0, 30), (1, 30, 40)]


def test_a_forest_fills_only_what_is_significant():
    (axes,) = cm.plot.forest(SMALL.assign(p_adjusted=[0.01, 0.2]), y="language").axes
    assert (points(axes), segments(axes)[0]) == ([[30, 1], [50, 0]], [[20, 1], [40, 1]])
    assert list(map(to_hex, axes.collections[-1].get_facecolors())) == [to_hex("C0"), "#ffffff"]
    assert axes.get_xlabel() == "Difference (points)"


def test_coverage_stands_between_its_references():
    rows = SMALL.head(1).assign(
        independent=0.1, perfect_transfer=0.6, shares="estimate independent perfect_transfer"
    )
    assert points(cm.plot.coverage(rows, y="language").axes[0]) == [[10, 0], [30, 0], [60, 0]]


def test_dots_are_joined_by_their_range_and_a_long_list_is_cut_into_columns():
    (axes,) = cm.plot.dots(SCORES, y="language", hue="size").axes
    assert points(axes) == [[30, 1], [40, 1], [50, 0], [80, 0]]
    assert segments(axes) == [[[50, 0], [80, 0]], [[30, 1], [40, 1]]]
    many = pd.DataFrame({"name": [f"n{number}" for number in range(61)], "estimate": range(61)})
    first, second = cm.plot.dots(many, y="name").axes
    assert (texts(second.get_yticklabels())[0], points(second)[0], len(points(first))) == ("n31", [31, 0], 31)


def test_a_strip_picks_out_its_highlights():
    (axes,) = cm.plot.strip(SCORES.assign(best=SCORES["estimate"] > 0.6), y="language", highlight="best").axes
    assert [len(one.get_offsets()) for one in axes.collections] == [4, 1]
    assert axes.collections[1].get_offsets().tolist() == [[80, 0]]


def test_a_heatmap_writes_each_value_and_interval_in_its_own_cell():
    rows = SCORES.assign(estimate=[0.3, 0.5, np.nan, 0.8], mark=["†", "", "", ""])
    axes = cm.plot.heatmap(rows, x="size", y="language", vmax=1).axes[0]
    cells = {tuple(map(int, text.get_position())): text.get_text().split() for text in axes.texts}
    assert cells == {(0, 0): ["50", "45–55"], (1, 0): ["80", "70–90"], (0, 1): ["30†", "20–40"]}
    assert (texts(axes.get_yticklabels()), axes.collections[0].get_clim()) == (["English", "Hindi"], (0, 100))


def test_a_radar_closes_each_ring():
    (axes,) = cm.plot.radar(SCORES, x="language", hue="size").axes
    assert [line.get_ydata().tolist() for line in axes.lines] == [[50, 30, 50], [80, 40, 80]]


def test_a_slope_goes_through_the_centre_and_no_further_than_its_points():
    rows = pd.DataFrame({"skill": [0.2, 0.4, 0.6], "knows": [0.3, 0.3, 0.6], "shares": "skill knows"})
    slope = pd.DataFrame({"estimate": [0.75], "low": 0.1, "high": 1.4, "verdict": "coupled"})
    (axes,) = cm.plot.scatter(rows, x="skill", y="knows", slopes=slope).axes
    assert points(axes) == [[20, 30], [40, 30], [60, 60]]
    assert axes.lines[0].get_xydata().round(6).tolist() == [[20, 25], [40, 40], [60, 55]]
    assert axes.get_title() == "0.75 [0.10, 1.40]: coupled"


@pytest.mark.parametrize("models", [1, 12])
@pytest.mark.parametrize("name", ["bars", "forest", "heatmap"])
def test_titles_and_notes_stay_apart_and_on_the_page(name, models):
    names = pd.DataFrame(
        {"model": [f"org/a-rather-long-$name_{number}$-Instruct" for number in range(models)]}
    )
    keywords = {"x": "size"} if name == "heatmap" else {"hue": "size"}
    figure = getattr(cm.plot, name)(
        SCORES.merge(names, how="cross"), y="language", col="model", title="Title", **keywords
    )
    figure.draw_without_rendering()
    shown = [
        *figure.texts,
        *filter(None, [figure.axes[0].get_legend()]),
        *(axes.title for axes in figure.axes if axes.get_title()),
    ]
    boxes = [text.get_window_extent() for text in shown]
    assert len(boxes) >= models + 2
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_at_a_papers_width_the_title_goes_in_the_caption():
    figure = cm.plot.bars(SMALL, y="language", title="Accuracy", width="page")
    assert (figure.texts, figure.caption) == ([], "Accuracy. Lines are 95% intervals.")
    with pytest.raises(cm.CulturemeterError, match="Give column, page"):
        cm.plot.bars(SMALL, y="language", width="wide")


def test_a_figure_is_the_same_twice_and_leaves_the_users_style_alone():
    before = mpl.rcParams["font.size"]
    assert render(cm.plot.forest(SMALL, y="language")) == render(cm.plot.forest(SMALL, y="language"))
    assert mpl.rcParams["font.size"] == before


def test_a_mark_column_that_was_read_as_missing_numbers_draws_as_no_mark():
    blank, missing = (cm.plot.forest(SMALL.assign(mark=mark), y="language") for mark in ("", np.nan))
    assert texts(missing.findobj(mpl.text.Text)) == texts(blank.findobj(mpl.text.Text))
