"""What the rest of the kit knows of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Response:
    """What came of the prompt at `index`. Models yield these in any order, as they finish."""

    index: int
    status: str = "ok"
    logprobs: Sequence[float] | None = None
    reply: str | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    unknown_share: float | None = None


class Model(Protocol):
    name: str

    @property
    def settings(self) -> dict[str, str]:
        """All that decides the answers besides the prompts: `revision`, `dtype` and `prompt_format`."""

    @property
    def environment(self) -> dict[str, str]:
        """Hardware and library versions, for the record."""

    def score(self, prompts: Sequence[str], options: Sequence[Sequence[str]]) -> Iterator[Response]:
        """The log-probability of each option as the continuation of its prompt."""

    def generate(self, prompts: Sequence[str], max_new_tokens: int) -> Iterator[Response]:
        """Each prompt's greedy reply."""
