"""The fast path: a prefix that several prompts share is computed once.

A batch's prompts form a prefix tree, with one node per distinct prefix. The nodes go through the model as
one unpadded sequence in depth-first order, so projections and MLPs run once per node. Only attention has to
know of the tree: a node sees itself and its ancestors.

One mask over all nodes would cost their number squared, so they are cut into blocks. In depth-first order,
an ancestor of any node in a block is either in that block or an ancestor of its first node. A block's keys
are therefore one path from the root, followed by the block itself.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface

from culturemeter.models.scoring import WANTED, Row
from culturemeter.models.tokens import Question, Tokens, common_prefix

# Here tokens meet only in plain causal attention, and positions come only from `position_ids`.
ARCHITECTURES = {"gemma", "gpt2", "llama", "mistral", "qwen2", "qwen3"}
BLOCK = 32


def serves(config: Any) -> bool:
    """Whether the tree gives this model's scores exactly."""
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    return (
        config.model_type in ARCHITECTURES
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "use_bidirectional_attention", False)
        and not getattr(config, "auto_map", None)  # its own code may attend in any way
        and rope not in ("dynamic", "longrope")  # these change with the longest prompt in the batch
    )


def sizes(questions: Sequence[Question]) -> Iterator[int]:
    """The nodes that sorted questions take. A long common stem counts as short, or it would fill a batch."""
    nodes, previous = 0, questions[0].context
    for context, options in questions:
        nodes += len(context) - common_prefix(previous, context) + sum(len(option) - 1 for option in options)
        previous = context
        yield nodes + min(len(questions[0].context), 4 * BLOCK)


def layout(network: Any, rows: Sequence[Row]) -> tuple[dict[str, Any], list[list[int]]]:
    sequences = [context + option for context, option in rows]
    tokens, depths, paths = _grow(sorted(set(sequences)))
    # Deep trees take larger blocks, so that fewer copies are made of the path from the root.
    block = BLOCK * max(1, max(depths) // (8 * BLOCK))
    filler = [0] * (-len(tokens) % block)
    keys, visible = _blocks(np.array(depths + filler), block)

    device = network.device
    hidden = torch.zeros(visible.shape, dtype=network.dtype).masked_fill(
        ~torch.from_numpy(visible), -torch.inf
    )
    arguments = {
        "input_ids": torch.tensor([tokens + filler], device=device),
        "position_ids": torch.tensor([depths + filler], device=device),
        "attention_mask": hidden[:, None].to(device),  # transformers passes a mask of four dimensions through
        "tree_keys": torch.from_numpy(keys).flatten().to(device),
    }
    return arguments, [paths[context + option][len(context) - 1 :] for context, option in rows]


def _grow(sequences: Sequence[Tokens]) -> tuple[list[int], list[int], dict[Tokens, list[int]]]:
    """Each node's token and depth, and each sequence's nodes. Sorted sequences give depth-first order."""
    tokens: list[int] = []
    depths: list[int] = []
    paths: dict[Tokens, list[int]] = {(): []}
    previous: Tokens = ()
    for sequence in sequences:
        shared = common_prefix(previous, sequence)
        fresh = range(len(tokens), len(tokens) + len(sequence) - shared)
        paths[sequence] = paths[previous][:shared] + list(fresh)
        tokens += sequence[shared:]
        depths += range(shared, len(sequence))
        previous = sequence
    return tokens, depths, paths


def _blocks(depths: np.ndarray, block: int) -> tuple[np.ndarray, np.ndarray]:
    """Each block's keys, and which of them each of its nodes sees."""
    # A node's descendants are the nodes that follow it, up to the next one that is no deeper.
    ends = np.full(len(depths), len(depths))
    path: list[int] = []
    stems = []
    for node, depth in enumerate(depths.tolist()):
        while len(path) > depth:
            ends[path.pop()] = node
        if node % block == 0:
            stems.append(path.copy())
        path.append(node)

    queries = np.arange(len(depths)).reshape(-1, block)
    width = -(-max(map(len, stems)) // 16) * 16  # few distinct shapes mean few kernels to compile
    keys = np.hstack([np.array([stem + [-1] * (width - len(stem)) for stem in stems], dtype=int), queries])
    key, query = keys[:, None, :], queries[:, :, None]
    return keys.clip(0), (key >= 0) & (key <= query) & (query < ends[key])


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    tree_keys: torch.Tensor | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """Takes 1 × head × node × width, and gives 1 × node × head × width."""
    if tree_keys is None:
        return AttentionInterface()["sdpa"](module, query, key, value, attention_mask, **options)
    blocks, _, block, keys = attention_mask.shape
    heads, width = key.shape[1], key.shape[3]
    # Query heads that share a key head are stacked, so that its keys are gathered once.
    query = query.reshape(heads, -1, blocks, block, width).transpose(1, 2).reshape(heads, blocks, -1, width)
    key, value = (
        states[0].contiguous().index_select(1, tree_keys).view(heads, blocks, keys, width)
        for states in (key, value)
    )
    # At these sizes, two plain products are twice as fast on a CPU as the fused kernel.
    scores = (query * options["scaling"]) @ key.transpose(2, 3)
    scores.view(heads, blocks, -1, block, keys).add_(attention_mask)
    mixed = scores.softmax(-1) @ value
    return mixed.view(heads, blocks, -1, block, width).permute(1, 3, 0, 2, 4).reshape(
        1, blocks * block, -1, width
    ), None


def _only_where_wanted(mlp: Any) -> None:
    """Nothing attends to the last layer's output, so its MLP can skip the nodes that predict no option."""
    everywhere = mlp.forward

    def forward(states: torch.Tensor) -> torch.Tensor:
        if (wanted := WANTED.get()) is None:
            return everywhere(states)
        outputs = torch.zeros_like(states)
        outputs[:, wanted.positions] = everywhere(states[:, wanted.positions])
        return outputs

    mlp.forward = forward


def install(network: Any) -> None:
    """Teach the network to take a tree. Without one, as in generating, it works as before."""
    AttentionInterface.register("prefix_tree", _attend)
    AttentionMaskInterface.register("prefix_tree", AttentionMaskInterface()["sdpa"])
    network.set_attn_implementation("prefix_tree")
    _only_where_wanted([part for name, part in network.named_modules() if name.endswith(".mlp")][-1])
