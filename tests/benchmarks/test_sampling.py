import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from culturemeter.benchmarks import sampling

CELLS = [(nation, domain) for nation in ("DEU", "IND", "JPN") for domain in ("war", "leader")]


def entities(sizes):
    rows = [
        (f"{cell}/{index}", *cell) for cell, size in zip(CELLS, sizes, strict=True) for index in range(size)
    ]
    frame = pd.DataFrame(rows, columns=["entity", "nation", "domain"])
    return frame.assign(language="eng_Latn", cell_size=sampling.cell_sizes)


@given(st.lists(st.integers(1, 9), min_size=6, max_size=6), st.integers(6, 54), st.integers(0, 99))
def test_a_sample_is_as_even_as_the_cells_allow_and_weighs_as_much_as_the_whole(sizes, size, seed):
    whole = entities(sizes)
    sample = whole[whole["entity"].isin(sampling.drawing_order(whole, seed)["entity"][:size])]
    cells = sample.groupby(sampling.CELL)["cell_size"].agg(["size", "first"])
    assert ((cells["size"] >= cells["size"].max() - 1) | (cells["size"] == cells["first"])).all()
    assert sampling.weights(sample).sum() == pytest.approx(len(whole))


@given(st.integers(0, 99))
def test_the_order_follows_the_seed_and_not_the_rows(seed):
    whole = entities([9] * 6)

    def order(rows, seed):
        return sampling.drawing_order(rows, seed)["entity"].tolist()

    assert (
        order(whole, seed) == order(whole.sample(frac=1, random_state=seed), seed) != order(whole, seed + 1)
    )


@given(st.integers(0, 99))
def test_a_sample_smaller_than_the_cells_still_spreads(seed):
    first = sampling.drawing_order(entities([2] * 6), seed).head(3)
    assert (first["nation"].nunique(), first["domain"].nunique()) == (3, 2)
