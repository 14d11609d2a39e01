"""Greedy replies, as tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from culturemeter.models.local import prefix_tree
from culturemeter.models.local.attention import Memory, ReplyAttention
from culturemeter.models.local.batches import fitting
from culturemeter.models.local.logprobs import logits_at, pad
from culturemeter.models.local.tokens import Question


@torch.inference_mode()
def padded(network: Any, questions: Sequence[Question], max_new_tokens: int) -> list[list[int]]:
    """The reply to each question by transformers' own loop, which serves any architecture."""
    seq2seq, filler = network.config.is_encoder_decoder, network.generation_config.pad_token_id
    contexts = [question.context for question in questions]
    tokens, mask = pad(contexts, network.device, "right" if seq2seq else "left", filler)
    output = network.generate(
        input_ids=tokens, attention_mask=mask, max_new_tokens=max_new_tokens, do_sample=False
    )
    return output[:, 1 if seq2seq else tokens.shape[1] :].tolist()


@torch.inference_mode()
def by_tree(
    network: Any,
    questions: Sequence[Question],
    max_new_tokens: int,
    stem: prefix_tree.Stem,
    token_budget: int,
) -> list[list[int]]:
    """The reply to each of the sorted questions, with its end token if it reached one."""
    ends = set(np.atleast_1d(network.generation_config.eos_token_id).tolist())
    lengths = [len(question.context) for question in questions]
    memory, first = _read_prompts(network, questions, max_new_tokens - 1, stem, token_budget)
    replies, rows = [[token] for token in first], list(range(len(questions)))
    for step in range(max_new_tokens - 1):
        going = [place for place, row in enumerate(rows) if replies[row][-1] not in ends]
        if not going:
            break
        if len(going) <= 0.75 * len(rows):  # dropping rows copies the memory, so it waits for several
            rows = [rows[place] for place in going]
            for layer, (keys, values) in memory.items():
                memory[layer] = keys[going], values[going]
        positions = [lengths[row] + step for row in rows]
        arguments = ReplyAttention(memory, max(lengths) + step, positions).arguments(
            network, [replies[row][-1:] for row in rows], [[position] for position in positions]
        )
        tokens = network(**arguments, use_cache=False).logits[:, 0].argmax(-1).tolist()
        for row, token in zip(rows, tokens, strict=True):
            if replies[row][-1] not in ends:
                replies[row].append(token)
    return replies


def _read_prompts(
    network: Any, questions: Sequence[Question], room: int, stem: prefix_tree.Stem, token_budget: int
) -> tuple[Memory, list[int]]:
    """Each prompt's keys and values, padded on the left and with `room` on the right; and its next token."""
    width = max(len(question.context) for question in questions)
    memory: Memory = {}
    first: list[int] = []
    while rest := questions[len(first) :]:
        part, nodes = rest[: fitting(prefix_tree.sizes(rest), token_budget)[0]], Memory()
        arguments, paths = prefix_tree.grow(network, [question.context for question in part], stem, nodes)
        rows = slice(len(first), len(first) + len(part))
        first += logits_at(network, arguments, [path[-1] - stem.length for path in paths]).argmax(-1).tolist()
        sources = torch.tensor([[0] * (width - len(path)) + path for path in paths])
        for layer, (keys, values) in nodes.items():
            sources = sources.to(keys.device)
            if layer not in memory:
                shape = len(questions), len(keys), width + room, keys.shape[2]
                memory[layer] = keys.new_empty(shape), values.new_empty(shape)
            for whole, states in zip(memory[layer], (keys, values), strict=True):
                whole[rows, :, :width] = states[:, sources].transpose(0, 1)
    return memory, first
