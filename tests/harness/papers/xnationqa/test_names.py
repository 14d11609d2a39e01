import random

import pandas as pd
import pytest

import culturemeter as cm
from culturemeter_harness.items.variants import lettered
from culturemeter_harness.papers.xnationqa.names import VARIANTS
from scripted import made_up_release

WORDINGS = {"eng_Latn": ("Where is {}?", "Answer: "), "rus_Cyrl": ("Где {}?", "Ответ: ")}
ENGLISH = ("Red Fort", ["Delhi", "Goa"])
RUSSIAN = ("Красный форт", ["Дели", "Goa"])


def question(language, name, options, gold=0, item="fort"):
    wording, cue = WORDINGS[language]
    prompt = "\n".join([wording.format(name), *lettered(options), cue])
    about = {"item": item, "language": language, "domain": "monument", "local_name": name}
    return about | {"prompt": prompt, "options": options, "gold": gold}


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("english_entity", "Где Red Fort?\nA. Дели\nB. Goa\nОтвет: "),
        ("english_options", "Где Красный форт?\nA. Delhi\nB. Goa\nОтвет: "),
        ("english_names", "Где Red Fort?\nA. Delhi\nB. Goa\nОтвет: "),
        ("english_wording", "Where is Красный форт?\nA. Дели\nB. Goa\nAnswer: "),
        ("both_spellings", "Где Красный форт (Red Fort)?\nA. Дели (Delhi)\nB. Goa\nОтвет: "),
    ],
)
def test_a_variant_changes_just_its_part_and_leaves_english_as_it_is(variant, expected):
    items = pd.DataFrame([question("eng_Latn", *ENGLISH), question("rus_Cyrl", *RUSSIAN)])
    assert VARIANTS[variant](items)["prompt"].tolist() == [items["prompt"][0], expected]


@pytest.mark.parametrize("variant", VARIANTS)
def test_whatever_cannot_be_placed_has_no_prompt(variant):
    faults = [
        {"local_name": "Кремль"},
        {"prompt": question("rus_Cyrl", "Красный форт, Красный форт", RUSSIAN[1])["prompt"]},
        {"gold": 1},
        {"options": ["1947", "1950"]},
    ]
    drawn = random.Random(variant).choices([{}, *faults], k=40)
    rows = []
    for item, fault in enumerate(drawn):
        rows += [question("eng_Latn", *ENGLISH, item=item), question("rus_Cyrl", *RUSSIAN, item=item) | fault]
    kept = VARIANTS[variant](pd.DataFrame(rows)).query("language == 'rus_Cyrl' and prompt.notna()")
    assert kept["item"].tolist() == [item for item, fault in enumerate(drawn) if not fault]


@pytest.mark.parametrize("variant", VARIANTS)
def test_what_is_left_out_is_counted(variant, monkeypatch):
    generator = random.Random(variant)
    release = made_up_release()
    translated = release.index[release["language"] != "eng_Latn"].tolist()
    faulty = generator.sample(translated, generator.randint(1, 7))
    release.loc[faulty, "local_name"] = "a name that the prompt lacks"
    monkeypatch.setattr("culturemeter_harness.papers.xnationqa.data.read", lambda: release)
    with pytest.warns(cm.CulturemeterWarning, match=f"cannot put {len(faulty)} of these"):
        items = cm.load_items(variant=variant)
    assert len(items) == len(release) - len(faulty)


def test_the_release_loses_only_its_wars_in_three_languages(real_items):
    with pytest.warns(cm.CulturemeterWarning, match="cannot put 7,416 of these .* on war"):
        items = cm.load_items(variant="english_names").set_index(["item", "language"])
    released = real_items.set_index(["item", "language"])
    assert released.drop(items.index).groupby(["domain", "language"]).size().to_dict() == {
        ("war", language): 2472 for language in ("deu_Latn", "rus_Cyrl", "zho_Hans")
    }
    assert items["gold"].equals(released["gold"][items.index])
    assert all(name in prompt for name, prompt in zip(items["name"], items["prompt"], strict=True))


@pytest.mark.filterwarnings("error::culturemeter.CulturemeterWarning")
def test_only_the_questions_that_were_asked_for_count_as_left_out(real_items):
    places = cm.load_items(variant="english_wording", domains="monument,national_park")
    assert len(places) == real_items["domain"].isin(["monument", "national_park"]).sum()
    with pytest.warns(cm.CulturemeterWarning, match="cannot put 2,472 of these .* in rus_Cyrl"):
        cm.load_items(variant="english_wording", languages="hi,ru")
