"""Questions of our own, and a model whose answers a test decides."""

import pandas as pd

from culturemeter.benchmarks import data_hash, text_hashes
from culturemeter.models.base import Response


def made_up_items(entities=6, languages=("eng_Latn", "deu_Latn")):
    """As `load_items` would give them. Every gold is the entity's number modulo 4."""
    items = pd.DataFrame(
        {
            "item": f"war/DEU/{entity}/{template}",
            "entity": f"war/DEU/{entity}",
            "language": language,
            "template": template,
            "prompt": (
                f"{entity} {template} {language}: which colour?\nA. red\nB. green\nC. blue\nD. grey\nAnswer: "
            ),
            "options": ["red", "green", "blue", "grey"],
            "gold": entity % 4,
        }
        for entity in range(entities)
        for language in languages
        for template in range(2)
    )
    items = items.assign(benchmark="xnationqa", nation="DEU", domain="war", cell_size=entities, weight=1.0)
    return items.assign(text_hash=text_hashes(items), data_hash=data_hash(items))


class Scripted:
    """Always chooses B, or gives `reply`. After `fail_after` answers it raises `error`."""

    def __init__(self, name="org/scripted", reply="B", fail_after=None, error=KeyboardInterrupt, **settings):
        self.name, self.reply, self.fail_after, self.error = name, reply, fail_after, error
        self.settings = {"revision": "1" * 40, "dtype": "float32", "prompt_format": "bare"} | settings
        self.environment = {"device": "none"}
        self.asked = []

    def score(self, prompts, options):
        return self._each(prompts, logprobs=[-2.0, -1.0, -3.0, -4.0])

    def generate(self, prompts, max_new_tokens):
        return self._each(prompts, reply=self.reply)

    def _each(self, prompts, **result):
        for index, prompt in enumerate(prompts):
            if len(self.asked) == self.fail_after:
                raise self.error
            self.asked.append(prompt)
            yield Response(index, **result)
