"""Models that score and generate. torch and transformers are imported only when one is opened."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from culturemeter.core.errors import CulturemeterError
from culturemeter.models.base import Model

# The XNationQA paper names its models but not their checkpoints: these are this kit's assumption.
PAPER_MODELS = {
    "GPT-4": None,
    "Mixtral-8x7B": "mistralai/Mixtral-8x7B-Instruct-v0.1",
    "LLaMA-3-8B-Instruct": "meta-llama/Meta-Llama-3-8B-Instruct",
    "Mistral-7B-Instruct": "mistralai/Mistral-7B-Instruct-v0.2",
    "LLaMA-2-7B-chat": "meta-llama/Llama-2-7b-chat-hf",
    "LLaMA-2-13B-chat": "meta-llama/Llama-2-13b-chat-hf",
    "Aya": "CohereLabs/aya-101",
    "Bloomz-7b1": "bigscience/bloomz-7b1",
}


def open_model(model: str | Path, **options: Any) -> Model:
    if missing := [name for name in ("torch", "transformers", "accelerate") if not find_spec(name)]:
        raise CulturemeterError(
            f"Evaluating {model} needs {' and '.join(missing)}. Run `./run_all.sh --model ...`, which "
            "installs "
            'them, or `pip install ".[models]"` in the checkout.'
        )
    from culturemeter.models.local import LocalModel

    return LocalModel(model, **options)
