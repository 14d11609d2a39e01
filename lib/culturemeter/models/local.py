"""A text-generating transformers model on this machine."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
import transformers

from culturemeter.core.errors import CulturemeterError
from culturemeter.models import hardware, scoring, tree
from culturemeter.models.base import Response
from culturemeter.models.batches import padded_sizes
from culturemeter.models.checkpoints import Checkpoint
from culturemeter.models.pretrained import Pretrained
from culturemeter.models.tokens import Encoder, Question, Tokens


class LocalModel(Pretrained):
    """The weights load on first use, so a finished run costs nothing to ask for again."""

    def __init__(self, model: str | Path | Checkpoint, *, chat: bool | None = False, **options: Any) -> None:
        """With `chat=None`, the chat template is used if there is one."""
        super().__init__(model, **options)
        if chat and not self.tokenizer.chat_template:
            raise CulturemeterError(f"{self.name} has no chat template. Evaluate it on the bare prompt.")
        chat = bool(self.tokenizer.chat_template) if chat is None else chat
        self.encoder = Encoder(self.tokenizer, chat, self.config.is_encoder_decoder)

    @property
    def settings(self) -> dict[str, str]:
        return {
            "revision": self.checkpoint.revision,
            "dtype": self.dtype,
            "prompt_format": "chat" if self.encoder.chat else "bare",
        }

    @cached_property
    def window(self) -> int:
        text = self.config.get_text_config()
        stated = getattr(text, "max_position_embeddings", None) or getattr(text, "n_positions", None)
        return stated or self.tokenizer.model_max_length

    @cached_property
    def network(self) -> Any:
        seq2seq = self.config.is_encoder_decoder
        kind = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
        # With several GPUs, "auto" spreads a large model over them.
        placement = "auto" if self.device == "cuda" else self.device
        network, report = self.load(
            kind, dtype=hardware.loading_dtype(self.dtype), device_map=placement, output_loading_info=True
        )
        # transformers would fill missing weights with noise, and would run a masked model as if it were
        # causal.
        maskable = not seq2seq and type(self.config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        if report["missing_keys"] or (maskable and not getattr(self.config, "is_decoder", False)):
            raise CulturemeterError(
                f"{self.name} is not a complete text-generating model. Use a decoder-only or encoder-decoder "
                "checkpoint with its language-model head, or give an encoder a head with `cm.fine_tune`."
            )
        # A checkpoint's own sampling and penalties must not leak into greedy decoding.
        tokens = ("bos_token_id", "eos_token_id", "decoder_start_token_id")
        kept = {name: getattr(network.generation_config, name) for name in tokens}
        network.generation_config = transformers.GenerationConfig(**kept, pad_token_id=self._filler)
        if self.device == "cpu":
            hardware.tune_for_cpu(network, self.dtype)
        if tree.serves(self.config):
            tree.install(network)
        scoring.narrow_head(network)
        return network.eval()

    def score(self, prompts: Sequence[str], options: Sequence[Sequence[str]]) -> Iterator[Response]:
        questions = self.encoder.questions(prompts, options) if prompts else []
        if tree.serves(self.config):
            return self.respond(
                questions, self._fits, partial(self._score, tree.layout), tree.sizes, order=None
            )
        layout = scoring.encoder_decoder if self.config.is_encoder_decoder else scoring.padded
        return self.respond(questions, self._fits, partial(self._score, layout), padded_sizes)

    def generate(self, prompts: Sequence[str], max_new_tokens: int) -> Iterator[Response]:
        questions = self.encoder.prompts(prompts) if prompts else []

        # Decoding feeds one token per prompt at a time, so it takes more prompts to fill the hardware.
        def sizes(remaining: Sequence[Question]) -> Iterator[int]:
            return (size // 4 for size in padded_sizes(remaining, max_new_tokens))

        fits, run = partial(self._fits, reserve=max_new_tokens), partial(self._generate, max_new_tokens)
        return self.respond(questions, fits, run, sizes)

    def _fits(self, question: Question, reserve: int = 0) -> bool:
        continuation = max(map(len, question.options), default=reserve) - 1
        return len(question.context) + (0 if self.config.is_encoder_decoder else continuation) <= self.window

    def unknown_share(self, context: Tokens) -> float:
        return self.encoder.unknown_share(context)

    def _score(self, layout: scoring.Layout, network: Any, batch: Sequence[Question]) -> list[dict[str, Any]]:
        scores = scoring.option_logprobs(network, layout, batch)
        self.refuse_non_numbers(scores)
        return [{"logprobs": row} for row in scores]

    @torch.inference_mode()
    def _generate(self, max_new_tokens: int, network: Any, batch: Sequence[Question]) -> list[dict[str, Any]]:
        seq2seq = self.config.is_encoder_decoder
        contexts = [question.context for question in batch]
        tokens, mask = scoring.pad(contexts, network.device, "right" if seq2seq else "left", self._filler)
        output = network.generate(
            input_ids=tokens, attention_mask=mask, max_new_tokens=max_new_tokens, do_sample=False
        )
        return [
            {
                "reply": self.tokenizer.decode(reply, skip_special_tokens=True),
                "reply_tokens": sum(token != self._filler for token in reply),
            }
            for reply in output[:, 1 if seq2seq else tokens.shape[1] :].tolist()
        ]

    @property
    def _filler(self) -> int:
        candidates = (self.tokenizer.pad_token_id, self.tokenizer.eos_token_id, 0)
        return next(token for token in candidates if token is not None)
