import numpy as np
import pandas as pd
import pytest

import culturemeter as cm
from culturemeter.load.published import recorded
from notebook_tools import definitions, table
from record_xfakt import reading_grades


@pytest.mark.parametrize("seed", range(5))
def test_a_broken_translation_heads_the_suspects_whatever_is_hard(seed):
    generator = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [range(12), range(60), list("abcdef")], names=["model", "item", "language"]
    )
    rows = index.to_frame(index=False)
    ease = generator.uniform(0.3, 1, 60)
    ease[7] = 1
    access = dict(zip("abcdef", [1, 1, 0.9, 0.8, 0.6, 0.1], strict=True))
    rows["correct"] = generator.random(len(rows)) < ease[rows["item"]] * rows["language"].map(access)
    rows.loc[(rows["item"] == 7) & (rows["language"] == "b"), "correct"] = False
    worst = definitions("xfakt").residuals(rows.sample(frac=0.95, random_state=seed)).iloc[0]
    assert (worst["item"], worst["language"], worst["here"]) == (7, "b", 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_question_that_few_models_answered_is_no_suspect(seed):
    generator = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [range(6), range(40), list("abc")], names=["model", "item", "language"]
    )
    rows = index.to_frame(index=False).assign(correct=lambda rows: generator.random(len(rows)) < 0.7)
    answered_by = generator.integers(1, 7, 40)
    residuals = definitions("xfakt").residuals
    listed = residuals(rows[rows["model"] < answered_by[rows["item"]]])
    assert set(listed["item"]) == set(np.flatnonzero(answered_by >= 5))
    assert residuals(rows.query("model < 4")).empty
    assert residuals(rows.query("language == 'a'")).empty


def test_the_labelled_suspects_are_the_listed_ones():
    labelled = recorded("xfakt/suspects.csv")
    assert labelled["drawn"].value_counts().to_dict() == {"random": 40, "worst": 40}
    listed = labelled.merge(table("xfakt/suspects"))
    assert listed["drawn"].tolist() == ["worst"] * 40


def test_a_model_that_reads_every_language_keeps_its_whole_gap():
    answers = cm.load_answers(benchmark="xfakt").query("model == 'gemma-2-27b-it'").astype({"correct": float})
    by_language = answers.groupby("language")["correct"].mean()
    lead = 100 * (by_language["eng_Latn"] - by_language.drop("eng_Latn").mean())
    rows = table("xfakt/gap_where_it_reads").query("model == 'gemma-2-27b-it'")
    assert rows["estimate"].tolist() == pytest.approx([lead, lead], abs=1e-3)
    assert rows["left"].dropna().tolist() == pytest.approx([100])


def test_the_recorded_reading_is_the_releases(real_data):
    real_data("xfakt-reading")
    grades = reading_grades()
    assert len(grades.merge(recorded("xfakt/reading.parquet"))) == len(grades) == 14 * 13 * 156


def test_both_notebooks_test_a_slope_on_reading_alike():
    generator = np.random.default_rng(0)
    for languages in (4, 6, 13):
        points = pd.DataFrame({"estimate": np.linspace(0.3, 1, languages), "se": 0.01})
        points["knowledge"] = points["estimate"] / 4 + generator.normal(0, 0.1, languages)
        here, there = (definitions(name).slope_on_reading(points) for name in ("xfakt", "decoupling"))
        assert here.items() <= there.items()
