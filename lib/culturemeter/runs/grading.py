"""From a model's response to a stored answer."""

from typing import Any

import numpy as np

from culturemeter.models.base import Response
from culturemeter.runs import store
from culturemeter.runs.extraction import authors_verdict, extract_choice


def graded(question: dict[str, Any], response: Response, keep_reply: bool = True) -> dict[str, Any]:
    options, gold = list(question["options"]), question["gold"]
    row = dict.fromkeys(store.ANSWERS.names) | question | vars(response)
    row |= {"n_options": len(options), "reply": response.reply if keep_reply else None}
    if response.status != "ok":  # never answered, so neither right nor wrong
        return row
    choice: int | None
    if response.logprobs is not None:
        choice = int(np.argmax(response.logprobs))
    else:
        choice = extract_choice(response.reply, options)
        row["authors_choice"], row["authors_correct"] = authors_verdict(
            response.reply, options, gold, question.get("english_answer")
        )
    return row | verdict(question, choice)


def verdict(question: dict[str, Any], choice: int | None) -> dict[str, Any]:
    options = question["options"]
    return {
        "choice": choice,
        "correct": choice is not None and options[choice] == options[question["gold"]],
        "status": "unreadable" if choice is None else "ok",
    }
