"""Models that score and generate. torch, transformers and openai are imported only when one is opened."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from culturemeter.core.errors import CulturemeterError, one_of
from culturemeter.models.base import Model

if TYPE_CHECKING:
    from culturemeter.models.embedding import Embedder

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
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LOCAL_OPTIONS = ("dtype", "device", "token_budget", "trust_remote_code")
_SERVER_OPTIONS = ("concurrency", "reasoning_tokens", "request_options")


def open_model(
    model: str | Path | Model, base_url: str | None = None, *, prefer_chat: bool = False, **options: Any
) -> Model:
    """A Hub id or folder or, with `base_url`, a server's model. Options that are None take their defaults."""
    if not isinstance(model, str | Path):
        return model
    given = {name: value for name, value in options.items() if value is not None and value != "auto"}
    for name in options:
        one_of("model option", name, ("revision", "chat", *LOCAL_OPTIONS, *_SERVER_OPTIONS))
    if astray := [name for name in (LOCAL_OPTIONS if base_url else _SERVER_OPTIONS) if name in given]:
        remedy = "a local model. Set that on the server" if base_url else "a server. Add --base-url"
        raise CulturemeterError(f"--{astray[0].replace('_', '-')} is for {remedy}, or leave it out.")
    if base_url:
        from culturemeter.models.server import ServerModel

        return ServerModel(str(model), base_url, **given)
    require_torch(model)
    from culturemeter.models.checkpoints import locate
    from culturemeter.models.encoders import ChoiceEncoder, InferenceEncoder
    from culturemeter.models.local import LocalModel

    checkpoint = locate(model, given.pop("revision", None))
    chat = given.pop("chat", None if prefer_chat else False)
    for head, encoder in {
        "MultipleChoice": ChoiceEncoder,
        "SequenceClassification": InferenceEncoder,
    }.items():
        if checkpoint.has_head(head):
            if chat:
                raise CulturemeterError(
                    f"{checkpoint.name} is an encoder, and cannot chat. Leave --chat out."
                )
            return cast(Model, encoder(checkpoint, **given))
    return LocalModel(checkpoint, chat=chat, **given)


def open_embedder(model: str | Path, **options: Any) -> "Embedder":
    for name in options:
        one_of("encoder option", name, ("revision", "device"))
    require_torch(model, "sentence_transformers")
    from culturemeter.models.embedding import Embedder

    return Embedder(model, **options)


def require_torch(model: str | Path, *more: str) -> None:
    if missing := [name for name in ("torch", "transformers", "accelerate", *more) if not find_spec(name)]:
        raise CulturemeterError(
            f"Evaluating {model} needs {' and '.join(missing)}. Run `./run_all.sh --model ...`, which "
            'installs them, or `pip install ".[models]"` in the checkout.'
        )
