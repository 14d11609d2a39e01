import numpy as np
import pandas as pd
import pytest
from scipy import stats

from culturemeter.analysis.scenarios import coverage_with_english
from culturemeter.analysis.slope import slopes_of, with_competence
from culturemeter.papers.belebele.analysis import (
    group_means,
    native_minus_romanized,
    paired_over_languages,
    published_scores,
    summary_against_printed,
)
from culturemeter.papers.belebele.tokens import token_correlations
from culturemeter.papers.kulture.analysis import published_accuracy, published_gains

SCORES = published_scores()
WIDE = SCORES.pivot(index="language", columns="model", values="estimate")


def test_the_summary_follows_from_the_scores_but_for_one_column():
    summary = summary_against_printed(SCORES).set_index(["model", "statistic"])
    llms = SCORES["model"][SCORES["kind"] == "LLM"].unique()
    assert set(summary.loc[llms, "agreement"]) == {"agrees"}
    assert set(summary.query("agreement == 'disagrees'").index.unique("model")) == {"XLM-V (English)"}
    assert summary.loc[("XLM-V (English)", "mean"), ["rebuilt", "printed"]].tolist() == pytest.approx(
        [0.5619, 0.556], abs=1e-4
    )
    assert summary.xs("mean", level="statistic")["gap"].drop("XLM-V (English)").abs().max() < 0.0014


def test_romanized_is_scipys_paired_test():
    native = ["arb_Arab", "ben_Beng", "hin_Deva", "npi_Deva", "sin_Sinh", "urd_Arab"]
    column = WIDE["Llama 2 70B"]
    theirs = stats.ttest_rel(column[native], column[[f"{code[:3]}_Latn" for code in native]])
    ours = native_minus_romanized(SCORES).set_index("model").loc["Llama 2 70B"]
    assert ours[["n", "p", "low", "high"]].tolist() == pytest.approx(
        [6, theirs.pvalue, *theirs.confidence_interval()]
    )


def test_pairs_use_shared_variants_and_count_a_language_once():
    first, second = "XLM-R (English)", "GPT3.5-turbo"
    by_language, by_family = paired_over_languages(SCORES, [first], [second]).to_dict("records")
    assert by_language["estimate"] == pytest.approx((WIDE[first] - WIDE[second]).mean())
    assert (by_language["n"], by_family["n"]) == (119 - 7, 27)
    romance = paired_over_languages(SCORES, [first], [second], "lineage").set_index("group").loc["Romance"]
    rows = WIDE.loc[[f"{code}_Latn" for code in ("cat", "fra", "ita", "por", "ron", "spa")]]
    assert romance["p"] == pytest.approx(stats.ttest_rel(rows[first], rows[second]).pvalue)


def test_group_means_compare_the_same_variants_with_the_families_corrected():
    means = group_means(SCORES, "lineage")
    assert (means.groupby("group")["n"].nunique() == 1).all()
    assert means.groupby("group")["n"].first()[["Iranian", "Afro-Asiatic", "Uralic"]].tolist() == [4, 15, 2]


def test_correlations_are_exact_for_few_languages():
    points = pd.DataFrame({"tokens_per_passage": range(5), "estimate": [0.9, 0.8, 0.7, 0.6, 0.5]})
    points = points.assign(source="measured", model="m", tokenizer="t")
    assert token_correlations(points)[["estimate", "p"]].iloc[0].tolist() == pytest.approx([-1, 2 / 120])
    assert token_correlations(points.head(4))["note"][0].startswith("undefined")


def test_only_tiangongs_published_gains_exceed_noise():
    table = published_accuracy("3_reasoning")
    gains = published_gains(table)
    assert gains["model"][gains["p_adjusted"] < 0.05].tolist() == ["Tiangong"] * 3
    assert gains["p"][4] == pytest.approx(stats.fisher_exact([[568, 1063], [515, 1116]]).pvalue)
    exact = stats.binomtest(207, 453).proportion_ci(method="wilson")
    printed = published_accuracy("2_accuracy").set_index(["model", "dataset"])
    assert printed.loc[("GPT-4", "KorPD"), ["low", "high"]].tolist() == pytest.approx(list(exact), abs=1e-4)


def test_competence_from_elsewhere_replaces_the_own_for_shared_models_and_languages():
    codes = ["eng_Latn", "deu_Latn", "spa_Latn", "rus_Cyrl", "zho_Hans", "jpn_Jpan"]
    knowledge = [0.62, 0.5, 0.47, 0.41, 0.3, 0.9]
    levels = pd.DataFrame(
        {"nation": list("abcdef"), "languages": codes, "competence": 0.5, "knowledge": knowledge}
    )
    reading = pd.DataFrame({"model": "m", "language": codes[:5], "estimate": [0.9, 0.7, 0.6, 0.5, 0.3]})
    joined = with_competence(pd.concat([levels.assign(model="m"), levels.assign(model="other")]), reading)
    (slope,) = slopes_of(joined).to_dict("records")
    assert (slope["model"], slope["n"], slope["verdict"]) == ("m", 5, "coupled")
    assert slope["estimate"] == pytest.approx(stats.linregress(reading["estimate"], knowledge[:5]).slope)


def test_a_small_sample_of_competence_does_not_pass_for_decoupling():
    codes, draw = ["eng_Latn", "deu_Latn", "spa_Latn", "rus_Cyrl", "zho_Hans"], np.random.default_rng(0)
    skill, models = np.linspace(0.66, 0.74, 5), np.repeat([f"m{n}" for n in range(100)], 5)

    def decoupled(knowledge, se, stated):
        levels = pd.DataFrame(
            {"model": models, "languages": codes * 100, "knowledge": np.tile(knowledge, 100)}
        )
        reading = levels.assign(language=levels["languages"], se=stated)
        reading["estimate"] = np.tile(skill, 100) + draw.normal(0, se, 500)
        return (slopes_of(with_competence(levels, reading))["verdict"] == "decoupled").mean()

    # The true slope is 0.5, and each accuracy is of about ten questions.
    assert decoupled(skill / 2, 0.14, stated=np.nan) > 0.3
    assert decoupled(skill / 2, 0.14, stated=0.14) <= 0.05
    assert decoupled([0.5, 0.501, 0.499, 0.501, 0.5], 0.002, stated=0.002) == 1


def test_coverage_with_english():
    right = {"eng_Latn": [1, 1, 1, 0], "deu_Latn": [1, 1, 0, 1], "arb_Arab": [1, 0, 0, 0]}
    answers = (
        pd.DataFrame(right).reset_index(names="item").melt("item", var_name="language", value_name="correct")
    )
    answers = answers.assign(model="m", entity=answers["item"], nation=None, domain=None)
    coverage = coverage_with_english(answers).set_index("language")["estimate"]
    assert coverage.to_dict() == pytest.approx({"deu_Latn": 2 / 4, "arb_Arab": 1 / 3, "all": 1 / 4})
