from types import SimpleNamespace

import torch
from hypothesis import given
from hypothesis import strategies as st

from culturemeter.models import tree

SEQUENCES = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=40).map(tuple), min_size=1, max_size=25)


@given(SEQUENCES, st.sampled_from([0, 600]))
def test_each_node_sees_exactly_its_own_prefix(sequences, stem):
    sequences = [(7,) * stem + sequence for sequence in sequences]
    network = SimpleNamespace(device="cpu", dtype=torch.float32)
    arguments, paths = tree.layout(network, [(sequence[:1], sequence[1:]) for sequence in sequences])
    tokens, depths = arguments["input_ids"][0], arguments["position_ids"][0]
    blocks, _, block, keys = arguments["attention_mask"].shape
    sees, sources = arguments["attention_mask"].view(-1, keys) == 0, arguments["tree_keys"].view(blocks, keys)

    for sequence, path in zip(sequences, paths, strict=True):
        assert tuple(tokens[path].tolist()) == sequence
        assert depths[path].tolist() == list(range(len(sequence)))
        for depth in range(max(0, stem - 2), len(path)):
            assert sources[path[depth] // block][sees[path[depth]]].tolist() == path[: depth + 1]
    prefixes = {sequence[: end + 1] for sequence in sequences for end in range(stem, len(sequence))}
    assert (tokens > 0).sum() == stem + len(prefixes)
    assert sees.any(dim=1).all()
