"""Invented facts about real nations, in the form that `build_items` reads."""

import random

import pandas as pd

REGIONS = ["Norvale", "Sudmark", "Estfold", "Westray", "Midlow", "Highmoor"]


def made_up_facts(nations=("Peru", "Kenya"), each=6, domains=("war", "monument"), seed=0):
    generator, rows = random.Random(seed), []
    for nation in nations:
        for domain in domains:
            for number in range(each):
                name = (
                    f"{domain.title()} {nation[0]}{chr(97 + number % 26)}{chr(97 + number // 26 % 26)}"
                    + "z" * (number // 676)
                )
                is_year = domain in ("war", "leader")
                answer = str(generator.randint(1200, 1900)) if is_year else REGIONS[number % len(REGIONS)]
                rows.append(
                    {"entity": name, "nation": nation, "domain": domain, "answer": answer}
                    | {f"name_{code}": f"{name} ({code})" for code in ("es", "sw")}
                    | {f"answer_{code}": "" if is_year else f"{answer}-{code}" for code in ("es", "sw")}
                )
    return pd.DataFrame(rows)


def made_up_templates(domains=("war", "monument"), languages=("en", "es", "sw")):
    return pd.DataFrame(
        {
            "domain": domain,
            "language": code,
            "question": f"{domain} {code} {word}: {{entity}}?",
            "cue": f"{code}:",
        }
        for domain in domains
        for code in languages
        for word in ("one", "two", "three", "four")
    )
