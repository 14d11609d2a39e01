"""A transformers model on this machine."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
import transformers

from culturemeter.core.errors import CulturemeterError, first_line, whole_number
from culturemeter.models import hardware, scoring, tree
from culturemeter.models.base import Response
from culturemeter.models.batches import Batcher, Sizes, padded_sizes
from culturemeter.models.checkpoints import locate
from culturemeter.models.tokens import Encoder, Question

Run = Callable[[Any, Sequence[Question]], Sequence[dict[str, Any]]]


class LocalModel:
    """The weights load on first use, so a finished run costs nothing to ask for again."""

    def __init__(
        self,
        model: str | Path,
        *,
        revision: str | None = None,
        dtype: str = "auto",
        device: str = "auto",
        chat: bool = False,
        token_budget: int | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        self.device = hardware.choose_device(device)
        self.dtype = hardware.choose_dtype(dtype, self.device)
        self.trust_remote_code = trust_remote_code
        self.checkpoint = locate(model, revision)
        self.name = self.checkpoint.name
        self.config = self._load(transformers.AutoConfig)
        self.tokenizer = self._load(transformers.AutoTokenizer)
        if not self.tokenizer("a", add_special_tokens=False)["input_ids"]:
            raise CulturemeterError(
                f"{self.name} has no tokenizer. Save one beside it with `save_pretrained`."
            )
        if chat and not self.tokenizer.chat_template:
            raise CulturemeterError(f"{self.name} has no chat template. Evaluate it on the bare prompt.")
        self.encoder = Encoder(self.tokenizer, chat, self.config.is_encoder_decoder)
        budget = hardware.token_budget(self.device, self.config) if token_budget is None else token_budget
        self.batcher = Batcher(
            whole_number("token_budget", budget, 1), hardware.workers(self.device, self.config)
        )

    @property
    def settings(self) -> dict[str, str]:
        return {
            "revision": self.checkpoint.revision,
            "dtype": self.dtype,
            "prompt_format": "chat" if self.encoder.chat else "bare",
        }

    @property
    def environment(self) -> dict[str, str]:
        return {
            "device": self.device,
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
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
        network, report = self._load(
            kind, dtype=hardware.loading_dtype(self.dtype), device_map=placement, output_loading_info=True
        )
        # transformers would fill missing weights with noise, and would run a masked model as if it were
        # causal.
        maskable = not seq2seq and type(self.config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        if report["missing_keys"] or (maskable and not getattr(self.config, "is_decoder", False)):
            raise CulturemeterError(
                f"{self.name} is not a complete text-generating model. Use a decoder-only or encoder-decoder "
                "checkpoint with its language-model head."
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
            return self._respond(questions, partial(self._score, tree.layout), tree.sizes, order=None)
        layout = scoring.encoder_decoder if self.config.is_encoder_decoder else scoring.padded
        return self._respond(questions, partial(self._score, layout), padded_sizes, _longest_first)

    def generate(self, prompts: Sequence[str], max_new_tokens: int) -> Iterator[Response]:
        questions = self.encoder.prompts(prompts) if prompts else []

        # Decoding feeds one token per prompt at a time, so it takes more prompts to fill the hardware.
        def sizes(remaining: Sequence[Question]) -> Iterator[int]:
            return (size // 4 for size in padded_sizes(remaining, max_new_tokens))

        run = partial(self._generate, max_new_tokens)
        return self._respond(questions, run, sizes, _longest_first, reserve=max_new_tokens)

    def _respond(
        self,
        questions: Sequence[Question],
        run: Run,
        sizes: Sizes,
        order: Callable[[Question], int] | None,
        reserve: int = 0,
    ) -> Iterator[Response]:
        """Run each distinct question that fits the window once."""
        askers = defaultdict(list)
        for index, question in enumerate(questions):
            if self._fits(question, reserve):
                askers[question].append(index)
            else:
                yield self._response(index, question, status="too_long")
        run_batch = partial(run, self.network)  # loaded here, once, and not by each worker
        for question, result in self.batcher.map(run_batch, sorted(askers, key=order), sizes):
            yield from (self._response(index, question, **result) for index in askers[question])

    def _fits(self, question: Question, reserve: int) -> bool:
        continuation = max(map(len, question.options), default=reserve) - 1
        return len(question.context) + (0 if self.config.is_encoder_decoder else continuation) <= self.window

    def _response(self, index: int, question: Question, **result: Any) -> Response:
        unknown = self.encoder.unknown_share(question.context)
        return Response(index, prompt_tokens=len(question.context), unknown_share=unknown, **result)

    def _score(self, layout: scoring.Layout, network: Any, batch: Sequence[Question]) -> list[dict[str, Any]]:
        scores = scoring.option_logprobs(network, layout, batch)
        if not all(torch.tensor(row).isfinite().all() for row in scores):
            raise CulturemeterError(
                f"{self.name} gave scores that are not numbers in {self.dtype}. Use bfloat16 or float32."
            )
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

    def _load(self, kind: Any, **arguments: Any) -> Any:
        revision = self.checkpoint.revision if self.checkpoint.on_hub else None
        try:
            return kind.from_pretrained(
                self.checkpoint.source,
                revision=revision,
                trust_remote_code=self.trust_remote_code,
                **arguments,
            )
        except Exception as error:  # transformers and its file formats share no base class
            if "trust_remote_code" in str(error):
                raise CulturemeterError(
                    f"{self.name} needs to run its own code. If you trust it, pass --trust-remote-code "
                    "(in Python, trust_remote_code=True)."
                ) from error
            raise CulturemeterError(
                f"{self.name} could not be loaded: {first_line(error)}. It must be a decoder-only or "
                "encoder-decoder model with its tokenizer and weights, and must fit in memory."
            ) from error


def _longest_first(question: Question) -> int:
    return -len(question.context)
