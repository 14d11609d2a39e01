"""The `culturemeter` command's arguments."""

import argparse
import json
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from culturemeter import commands
from culturemeter.core.errors import CulturemeterError, CulturemeterWarning, unknown


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CulturemeterError(f"{message}. See `{self.prog} --help`.")


class _Parameter(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: Any = None) -> None:
        name, text = values
        try:
            value = None if text == "None" else json.loads(text)
        except ValueError:
            value = text
        namespace.parameter = [*namespace.parameter, (name, value)]


def main(arguments: Sequence[str] | None = None) -> int:
    # The kit shows its own progress; this quiets transformers' advice, unless the user has asked for it.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    with warnings.catch_warnings():
        usual = warnings.showwarning
        warnings.showwarning = lambda message, kind, *rest, **more: (
            print(f"Note: {message}", file=sys.stderr)
            if kind is CulturemeterWarning
            else usual(message, kind, *rest, **more)
        )
        try:
            parsed = _parse(arguments)
            parsed.command(parsed)
        except CulturemeterError as error:
            print(f"Error: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print(
                "Stopped. The answers so far are saved, and the same command continues from them.",
                file=sys.stderr,
            )
            return 130
    return 0


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="culturemeter", description="Does a model know about a nation, in every language?")
    subparsers = parser.add_subparsers(required=True, metavar="command")

    def command(action: Any, purpose: str) -> argparse.ArgumentParser:
        added = subparsers.add_parser(action.__name__, help=purpose, description=purpose, allow_abbrev=False)
        added.set_defaults(command=action, parser=added)
        return added

    run = command(commands.run, "make the tables and figures, after evaluating any --model")
    run.add_argument("--out", type=Path, metavar="DIR", help="where they go (default: figures/)")
    run.add_argument("--only", action="append", metavar="NOTEBOOK", help="run just this notebook; repeats")
    run.add_argument(
        "--threshold", type=float, help="the share of right answers that covers an entity (default: 0.75)"
    )
    run.add_argument("--resamples", type=int, metavar="N", help="bootstrap resamples (default: 2000)")
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action=_Parameter,
        default=[],
        metavar=("NAME", "VALUE"),
        help="any notebook parameter, as text or JSON; repeats",
    )
    _evaluation_arguments(run)

    evaluate = command(commands.evaluate, "evaluate models and store their answers")
    _evaluation_arguments(evaluate)
    evaluate.add_argument("--variant", help="released (default), fair or options_only")
    evaluate.add_argument("--subset", help="all (default) or clean")
    evaluate.add_argument(
        "--no-replies",
        action="store_true",
        help="store choices without the replies, which quote the benchmark",
    )

    fetch = command(commands.fetch, "download benchmarks for later use offline")
    fetch.add_argument("benchmark", nargs="*", help="default: all")

    parsed, rest = parser.parse_known_args(arguments)
    if rest:
        flags = [flag for flag in parsed.parser._option_string_actions if flag.startswith("--")]
        raise unknown("argument", rest[0].partition("=")[0], flags)
    return parsed


def _evaluation_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which questions").add_argument
    add("--languages", metavar="A,B", help="by any name or code (default: all)")
    add("--nations", metavar="A,B", help="default: the paper's nine; `all` adds Indonesia")
    add("--domains", metavar="A,B", help="war, leader, monument, national_park (default: all)")
    add(
        "--sample",
        type=int,
        metavar="N",
        help="evaluate on N whole entities, spread over nations and domains",
    )
    add("--seed", type=int, help="for the sample and the intervals (default: 0)")

    add = parser.add_argument_group("which models, and how").add_argument
    add("--model", action="append", default=[], help="a Hub id or a folder; repeats")
    add(
        "--preset", choices=["paper"], help="the XNationQA paper's open models, at checkpoints that we assume"
    )
    add("--results", type=Path, metavar="DIR", help="where your runs are kept (default: my_results/)")
    add("--protocol", help="likelihood (default) or generate")
    add("--extraction", help="how replies are read: careful (default) or authors")
    add("--chat", action="store_true", default=None, help="use the chat template, not the bare prompt")
    add("--dtype", help="auto (default), float32, bfloat16, float16 or int8")
    add("--device", help="auto (default), cpu, cuda, cuda:1, mps, ...")
    add("--revision", help="a branch, tag or commit on the Hub")
    add("--max-new-tokens", type=int, metavar="N", help="for generate (default: 16)")
    add(
        "--token-budget",
        type=int,
        metavar="N",
        help="tokens per batch; it shrinks by itself when memory runs out",
    )
    add("--trust-remote-code", action="store_true", default=None, help="let a model run its own code")
