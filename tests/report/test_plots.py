from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from culturemeter.report import matrices, plots, style
from simulation import LANGUAGES, NATIONS

DRAWINGS = {
    "bars": lambda cells: plots.bars(cells.query("nation == 'USA'"), "language", "Title", chance=0.25),
    "forest": lambda cells: plots.forest(cells.query("language == 'eng_Latn'"), "nation", "Title"),
    "heatmaps": lambda cells: matrices.heatmaps(cells, "nation", "language", "Title", chance=0.25),
}


def cells(models):
    names = [f"org/a-rather-long-$name_{number}$-Instruct" for number in range(models)]
    frame = pd.MultiIndex.from_product(
        [names, NATIONS, LANGUAGES], names=["model", "nation", "language"]
    ).to_frame(index=False)
    estimate = np.random.default_rng(0).uniform(0.2, 0.8, len(frame))
    return frame.assign(estimate=estimate, low=estimate - 0.1, high=estimate + 0.1, p_adjusted=estimate - 0.2)


@pytest.mark.filterwarnings("error::UserWarning")  # missing glyphs, or a layout that collapsed
@pytest.mark.parametrize("models", [1, 12])
@pytest.mark.parametrize("kind", DRAWINGS)
def test_titles_and_notes_stay_apart_and_on_the_page(kind, models):
    figure = DRAWINGS[kind](cells(models))
    figure.draw_without_rendering()
    texts = [*figure.texts, *figure.legends, *(axes.title for axes in figure.axes if axes.get_title())]
    boxes = [text.get_window_extent() for text in texts]
    assert len(boxes) >= models + 2
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_bars_show_the_estimates_their_intervals_and_chance():
    rows = cells(1).query("nation == 'USA'")
    (axes,) = DRAWINGS["bars"](rows.iloc[::-1]).axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    widths = {names[round(bar.get_center()[1])]: bar.get_width() for bar in axes.patches}
    assert widths["Hindi"] == pytest.approx(100 * rows.query("language == 'hin_Deva'")["estimate"].item())
    assert sorted(line[0, 0] for line in axes.collections[0].get_segments()) == pytest.approx(
        sorted(100 * rows["low"])
    )
    assert axes.lines[0].get_xdata()[0] == 25


def test_a_figure_is_the_same_twice_and_leaves_the_users_style_alone():
    before = mpl.rcParams["font.size"]
    assert style.render(DRAWINGS["forest"](cells(1))) == style.render(DRAWINGS["forest"](cells(1)))
    assert mpl.rcParams["font.size"] == before
