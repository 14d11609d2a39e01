"""What a release wrote still opens, and is not asked again. The files in version_1/ are fa28c8b's."""

import json
import shutil
from pathlib import Path

import pytest

import culturemeter as cm
from culturemeter.core import paths
from culturemeter.core.files import digest
from culturemeter.core.prompts import template
from culturemeter.runs import records, store
from made_up_facts import made_up_facts, made_up_templates
from scripted import Deciding, Scripted

RELEASED = Path(__file__).with_name("version_1")
HASHES = json.loads((RELEASED / "hashes.json").read_text())


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(RELEASED / "results", tmp_path / "results")


def files(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*"))


def test_every_exported_name_is_still_exported():
    assert set(HASHES["names"]) <= set(cm.__all__)


@pytest.mark.parametrize("name", HASHES["items"])
def test_questions_keep_their_hashes_and_samples(name, real_data):
    benchmark, _, variant = name.partition(" ")
    real_data({"korpd": "kulture", "extension": ""}.get(benchmark, benchmark))
    languages = "en" if benchmark in ("belebele", "calmqa") else None
    items = cm.load_items(benchmark, languages, sample=3, variant=variant or "released")
    assert items[["data_hash", "item", "text_hash"]].iloc[0].to_dict() == HASHES["items"][name]


def test_prompts_keep_their_text():
    assert {name: digest(template(name)) for name in HASHES["prompts"]} == HASHES["prompts"]


@pytest.mark.parametrize("folder", [RELEASED / "results", paths.RECORDED], ids=["released", "recorded"])
def test_a_runs_settings_still_name_its_folder(folder):
    runs = store.find_runs(folder)
    assert len(runs) > 3
    assert [store.Run.under(folder, run.settings).folder for run in runs] == [run.folder for run in runs]


def test_a_built_set_opens_and_is_built_the_same_again():
    stored = cm.load_items(RELEASED / "tiny_set")
    facts, templates = made_up_facts(each=4, domains=["war"]), made_up_templates(["war"], ["en", "es"])
    again = cm.build_items(facts, templates, "en,es", name="tiny_set")
    assert len(stored) == 64
    assert stored[["prompt", "gold", "data_hash"]].equals(again[["prompt", "gold", "data_hash"]])


@pytest.mark.parametrize(("protocol", "choice"), [("likelihood", 1), ("generate", 2)])
def test_a_finished_run_opens_whole_and_is_not_asked_again(results, protocol, choice):
    model, items = Scripted(), cm.load_items(RELEASED / "tiny_set")
    cm.evaluate(model, items, protocol, results=results)
    answers = cm.load_answers(results, RELEASED / "tiny_set", protocol)
    assert model.asked == []
    assert (answers["choice"].tolist(), answers["correct"].sum()) == ([choice] * 64, 16)


def test_records_open_and_their_calls_are_not_made_again(results):
    assert records.load([results], "debates", "model")["answer"].tolist() == ["green tea"]
    assert records.load([results], "bias_verdicts", "judge")["label"].tolist() == [1, 1, 1]
    speaker, judge = Deciding(lambda _: "coffee"), Deciding(lambda _: "A", "org/judge")
    held = cm.debate(speaker, cm.load_prompts(sample=1, languages="en"), agents=2, results=results)
    with pytest.warns(cm.CulturemeterWarning, match="keeps the first release's prompt"):
        cm.judge_bias(held, judge, voters=1, results=results)
    assert speaker.asked == judge.asked == []
    assert files(results / "records") == files(RELEASED / "results/records")


def test_a_judge_takes_todays_prompt_once_its_first_verdicts_are_deleted(results):
    shutil.rmtree(results / "records/bias_verdicts")
    held = cm.debate(Deciding(str), cm.load_prompts(sample=1, languages="en"), agents=2, results=results)
    verdicts = cm.judge_bias(held, Deciding(lambda _: "A", "org/judge"), voters=1, results=results)
    assert verdicts["label"].tolist() == [0, 0, 0]


def test_a_chain_of_thought_joins_stored_debates_by_the_prompt_that_they_had(results, tmp_path_factory):
    stored, fresh, prompts = Deciding(str), Deciding(str), cm.load_prompts(sample=1, languages="en")
    with pytest.warns(cm.CulturemeterWarning, match="keeps the first release's prompt for CoT"):
        cm.debate(stored, prompts, "cot", results=results)
    cm.debate(fresh, prompts, "cot", results=tmp_path_factory.mktemp("fresh"))
    assert "Think step by step about" in stored.asked[0]
    assert "First think step by step" in fresh.asked[0]
    held = records.load([results], "debates", "model")
    assert (len(held), held["record"].nunique()) == (2, 1)
