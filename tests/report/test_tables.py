import io

import numpy as np
import pandas as pd
import pytest

from culturemeter.report import labels, latex, tables
from culturemeter.report.marks import marked

ESTIMATES = pd.DataFrame(
    {
        "model": ["org/a_b&c%<i>", "org/a_b&c%<i>", "=1+1", "=1+1"],
        "language": ["hin_Deva", "eng_Latn"] * 2,
        "estimate": [0.254, 0.5, np.nan, 1.0],
        "low": [0.2, 0.4, np.nan, np.nan],
        "high": [0.31, 0.6, np.nan, np.nan],
        "note": ["", "", "undefined: why", ""],
        "mark": ["†", "", "", ""],
    }
)
GRID = tables.grid(ESTIMATES, ["model"], "language")


def test_cells_are_percentages_with_intervals_or_reasons():
    assert GRID.header == [["Model"], ["English"], ["Hindi"]]
    assert GRID.body == [
        [["=1+1"], ["100.0", "[no interval]"], ["undefined: why"]],
        [["a_b&c%<i>"], ["50.0", "[40.0, 60.0]"], ["25.4†", "[20.0, 31.0]"]],
    ]


def test_names_stay_text_in_every_format():
    assert r"a\_b\&c\%\textless{}i\textgreater{}" in latex.to_latex(GRID, "A caption", "label")
    assert "a_b&amp;c%&lt;i&gt;" in tables.to_html(GRID)
    written = pd.read_csv(io.StringIO(tables.to_csv(ESTIMATES)))
    assert written["model"].unique().tolist() == ["org/a_b&c%<i>", "'=1+1"]
    assert written["estimate"][0] == 25.4


def test_slopes_and_ratios_are_not_percentages():
    frame = pd.DataFrame({"contrast": ["slope", "coverage_ratio", "language"], "estimate": 0.5})
    assert labels.in_percent(frame)["estimate"].tolist() == [0.5, 0.5, 50]


def test_namesakes_keep_their_owners():
    assert list(labels.readable(pd.DataFrame({"model": ["a/m", "b/m", "c/n"]}))["model"]) == [
        "a/m",
        "b/m",
        "n",
    ]


def test_two_rows_never_share_a_cell():
    with pytest.raises(ValueError, match="share a cell"):
        tables.grid(pd.concat([ESTIMATES, ESTIMATES]), ["model"], "language")


def test_odd_names_and_long_tables_compile(compile_latex):
    names = [f"[{number}] *$^~\\{{#}} 模型 é|" for number in range(80)]
    typeset = latex.to_latex(
        tables.grid(pd.DataFrame({"model": names, "n": 1}), ["model"], ["n"]), "50% & more", "odd"
    )
    assert typeset.count(r"\begin{table*}") > 1
    compile_latex([typeset])


def test_a_tokenizers_mark_holds_for_every_variant_and_for_pooled_languages():
    answers = pd.DataFrame(
        {"model": "m", "variant": "released", "language": ["eng_Latn", "hin_Deva"], "unknown_share": [0, 0.5]}
    )
    assert marked(answers.assign(variant="fair"), answers)["mark"].tolist() == ["", "†"]
    assert marked(pd.DataFrame({"model": ["m", "other"]}), answers)["mark"].tolist() == ["†", ""]
