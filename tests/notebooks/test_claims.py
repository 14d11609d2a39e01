import numpy as np
import pandas as pd
import pytest

import culturemeter as cm
from notebook_tools import definitions, table
from simulation import answered, as_answers, design

NOTEBOOK = definitions("claims")
PANEL = design()
PLACES = np.isin(PANEL.domain, ["monument", "national_park"])[:, None]
LANGUAGE = np.array([0.5, 0.38, 0.38, 0.3, 0, 0, 0])


def simulated(accuracy):
    return as_answers(answered(PANEL, accuracy, np.random.default_rng(0)))


AS_CLAIMED = simulated(0.3 + LANGUAGE + 0.1 * PLACES)


def claims(answers):
    return NOTEBOOK.claims(answers, ["war", "leader"])


def verdicts(answers):
    return claims(answers).set_index("claim")


def test_a_model_that_behaves_as_claimed():
    parts = verdicts(AS_CLAIMED)
    assert set(parts["verdict"][[1, 2, 6, 7, 8]]) == {"supported"}
    assert set(parts["verdict"][[3, 4]]) == {"needs the paper's models"}
    assert parts["published"][5] == "18 to 30 times"
    assert parts["estimate"][2] == pytest.approx(0.1, abs=0.02)


def test_a_model_that_does_the_opposite():
    assert set(verdicts(simulated(0.9 - LANGUAGE - 0.1 * PLACES))["verdict"][[1, 2, 5, 6, 8]]) == {
        "contradicted"
    }


def test_a_model_that_is_not_above_chance_supports_nothing():
    parts = verdicts(simulated(0.02 + 0.3 * LANGUAGE)).drop([3, 4])
    assert set(parts["verdict"]) == {"cannot tell"}
    assert parts["reason"][1].str.contains("is ruled out. The model is not shown to beat chance").all()


def test_a_tokenizer_that_cannot_read_a_language_supports_nothing_about_it():
    parts = verdicts(AS_CLAIMED.assign(unknown_share=0.3 * (AS_CLAIMED["language"] == "hin_Deva")))
    verdict = parts.set_index("statement")["verdict"]
    assert (
        verdict[["Western languages beat the others", "Russian beats Hindi"]].tolist() == ["cannot tell"] * 2
    )
    assert verdict[["English beats German", "Russian beats Japanese"]].tolist() == ["supported"] * 2
    assert parts["reason"][[5, 6, 7]].str.contains("tokenizer cannot read").all()


def test_missing_languages_leave_their_claims_open():
    parts = verdicts(AS_CLAIMED.query("language == 'eng_Latn'"))
    assert set(parts["verdict"][[1, 5, 6, 7, 8]]) == {"cannot tell"}
    assert parts["reason"][[1, 5, 6, 7, 8]].str.contains("undefined|not all of the languages").all()


def test_sensitivity_marks_the_verdicts_that_change():
    rows = table("claims/sensitivity").set_index(["statement", "model"])
    before, after = (rows[rows["setting"] == name] for name in ("as released", "clean subset"))
    assert not before["changed"].any()
    assert (
        after["changed"].to_dict() == (after["verdict"] != before["verdict"].reindex(after.index)).to_dict()
    )


@pytest.mark.parametrize(
    ("low", "estimate", "high", "verdict"),
    [
        (15, 22, 35, "supported"),
        (3, 22, 900, "cannot tell"),
        (12, 16, 20, "cannot tell"),
        (4, 7, 11, "contradicted"),
    ],
)
def test_a_ratio_supports_the_published_range_only_if_it_is_precise(low, estimate, high, verdict):
    assert (
        NOTEBOOK.verdict_of(pd.Series({"claim": 5, "low": low, "estimate": estimate, "high": high}))
        == verdict
    )


def test_a_number_has_the_verdict_that_it_has_elsewhere_and_a_doubt_says_what_is_ruled_out():
    answers = cm.load_answers().query("model.str.contains('granite')")
    parts = claims(answers).set_index("contrast")
    elsewhere = cm.pooled(pd.concat([cm.western_bias(answers), cm.decoupling(answers)])).set_index("contrast")
    shared = parts.index.intersection(elsewhere.index)
    assert len(shared) == 12
    assert parts["p_adjusted"][shared].tolist() == elsewhere["p_adjusted"][shared].tolist()
    assert parts["verdict"][["language", "english_minus_native"]].tolist() == ["supported"] * 2
    undecided = parts[parts["verdict"] == "cannot tell"]
    at_chance = undecided["mark"].str.contains("°")
    assert at_chance.nunique() == 2
    assert undecided["reason"][at_chance].str.contains("ruled out.*not shown to beat chance").all()
    assert undecided["reason"][~at_chance].str.contains("ruled out.*(?:decide it|more languages)").all()
