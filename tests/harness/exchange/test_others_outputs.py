"""Against the Belebele replies and accuracies that mSTEB (McGill NLP) published."""

import json
import re

import pandas as pd
import pytest

import culturemeter as cm
from culturemeter_harness.cli import main
from notebook_tools import definitions


def test_importing_their_parsed_answers_gives_their_112_accuracies(real_data):
    folder = real_data("belebele-replies")
    answers = cm.load_answers(folder / "parsed_answers.csv.gz", "belebele")
    reported = pd.read_csv(folder / "reported_accuracy.csv").rename(columns={"dialect": "language"})
    both = cm.accuracy(answers, resamples=20).merge(reported)
    assert (len(both), set(both["n"])) == (112, {488})
    assert (100 * both["estimate"] - both["accuracy_pct"]).abs().max() <= 0.3


def test_their_free_replies_are_read(real_data):
    rows = []
    for path in real_data("belebele-replies").glob("*/*.csv"):
        questions = map(json.loads, real_data(f"belebele/{path.stem}.jsonl").read_text("utf-8").splitlines())
        for reply, question in zip(
            pd.read_csv(path, keep_default_na=False).iloc[:, 1], questions, strict=True
        ):
            options = [question[f"mc_answer{place}"] for place in range(1, 5)]
            choice, gold = cm.extract_choice(reply, options), int(question["correct_answer_num"]) - 1
            rows.append((path.parent.name, path.stem, choice is not None, choice == gold))
    results = pd.DataFrame(rows, columns=["model", "language", "read", "right"]).set_index(
        ["model", "language"]
    )
    # Most of the rest name several options, or none.
    assert (len(results), results["read"].sum() >= 7167) == (7200, True)
    assert results["right"].sort_index().loc["gemini-2.0-flash", "eng_Latn"].mean() == pytest.approx(
        0.95, abs=0.005
    )


@pytest.mark.filterwarnings("ignore::culturemeter.CulturemeterWarning")
def test_seaeval_gives_one_report_of_eight_models_with_five_runs(real_data, tmp_path, without_kernels):
    where = ["--benchmark", str(real_data("seaeval/questions.csv")), "--results", str(tmp_path / "results")]
    assert main(["import", str(real_data("seaeval/replies.parquet")), *where]) == 0
    assert main(["run", *where, "--out", str(tmp_path / "out"), "--resamples", "100"]) == 0
    runs = pd.read_csv(tmp_path / "out/accuracy/runs.csv")
    assert (runs["model"].nunique(), set(runs["runs"]), set(runs["n"])) == (8, {5}, {150})
    assert set(pd.read_csv(tmp_path / "out/accuracy/overall.csv")["n"]) == {150}
    markets = (tmp_path / "out/markets.html").read_text("utf-8")
    assert ("<b>Standard Malay</b>" in markets, "nan" in re.findall(r"[a-z]+", markets)) == (True, False)

    study = cm.Study("mine", input_dir=str(tmp_path / "results"))
    suspects = definitions("xfakt").suspects_of(study, where[1])
    assert (suspects["prompt"].count(), (suspects["here"] < suspects["elsewhere"]).all()) == (40, True)


def test_eclektic_transfers_by_the_judges_majority(real_data, tmp_path):
    judged = pd.read_csv(real_data("eclektic/Apertus-8B-Instruct-2509_judgments.csv"))
    majority = (judged.groupby(["q_id", "lang", "original_lang"])["correct"].mean() > 0.5).reset_index()
    majority.to_csv(tmp_path / "majority.csv", index=False)
    columns = {"item": "q_id", "source_language": "original_lang"}
    (row,) = cm.transfer(
        cm.load_answers(tmp_path / "majority.csv", "eclektic", model="Apertus", columns=columns)
    ).itertuples()
    assert (round(100 * row.estimate, 1), row.n) == (35.6, 40)
    assert row.low < row.estimate < row.high
