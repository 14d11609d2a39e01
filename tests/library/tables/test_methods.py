"""The caption and the methods paragraph, held against the rows that they describe."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import culturemeter as cm
from culturemeter.load.languages import language_name
from culturemeter.load.nations import nation_name
from designs import Design


def texts(tests, answers):
    latex = cm.to_latex(tests, rows="contrast", columns=["estimate", "p_adjusted"])
    return cm.methods_paragraph(tests, answers), latex.partition(r"\caption")[2]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("weighting", ["released", "balanced"])
def test_they_give_the_sides_pairing_weights_n_and_test(seed, weighting):
    design = replace(Design.drawn(seed, 60, 3).well_filled(), holes="none")
    rows = design.answers(np.random.default_rng(seed)).assign(model="my-model")
    is_western = rows["nation"].isin(design.nations["Western"])
    western, other = (rows["cluster"][own].nunique() for own in (is_western, ~is_western))
    for column, sides, name, expected in (
        ("language", design.languages, language_name, ["paired on facts", f"{design.facts} facts"]),
        (
            "nation",
            design.nations,
            nation_name,
            ["unpaired", "pooled t-test", f"{western} against {other} facts"],
        ),
    ):
        for text in texts(cm.gap(rows, column, sides, weighting=weighting), rows):
            first, _, second = text.partition(" minus ")
            assert all(name(member) in first for member in sides["Western"])
            assert all(name(member) in second for member in sides["other"])
            assert [words for words in [*expected, "my-model", "t-test"] if words not in text] == []
            assert ("sampling weights" in text, "equal weights" in text) == (
                design.is_weighted,
                not design.is_weighted,
            )
            assert ("count equally" in text) == (weighting == "balanced")


def test_each_model_has_its_own_n_and_the_family_is_named():
    answers = cm.load_answers()
    chosen = answers[answers["model"].str.contains("granite|1.7B|t5-base|t5-small")]
    tests = cm.pooled(cm.western_bias(chosen), "language")
    paragraph = cm.methods_paragraph(tests, answers)
    assert "344 facts for granite-3.3-2b-instruct" in paragraph
    assert "286 facts for SmolLM2-1.7B-Instruct" in paragraph
    assert "1,541 facts for flan-t5-base and flan-t5-small" in paragraph
    assert "SmolLM3" not in paragraph
    assert "for each model, 3 tests over 3 contrasts (Western − other languages;" in paragraph


def test_what_was_set_aside_is_in_the_paragraph():
    design = Design.drawn(1).well_filled()
    rows = replace(design, runs=1).answers(np.random.default_rng(0)).assign(run="plain")
    rows = pd.concat([rows, rows.query("language == 'en'").assign(run="with hints")])
    assert "the run with hints" in cm.methods_paragraph(cm.gap(rows, "language", design.languages), rows)


def test_a_slope_names_the_own_languages_of_whichever_table_it_used():
    answers = cm.load_answers().query("model.str.contains('granite')")
    for rows, india in (
        (answers, "India: Hindi;"),
        (answers.drop(columns="benchmark"), "India: English, Hindi;"),
    ):
        assert india in cm.methods_paragraph(cm.pooled(cm.decoupling(rows), "slope"))


@pytest.mark.parametrize("seed", range(4))
def test_estimates_read_back_from_csv_give_the_same_texts(seed):
    """A text column that is blank throughout, such as `note`, comes back as numbers."""
    design = replace(Design.drawn(seed, 60, 3).well_filled(), holes="none")
    rows = design.answers(np.random.default_rng(seed)).assign(model="my-model")
    tests = cm.gap(rows, "language", design.languages)
    saved = pd.read_csv(io.StringIO(tests.to_csv(index=False)))
    assert texts(saved, rows) == texts(tests, rows)
