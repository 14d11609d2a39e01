"""Translation by any of the kit's models, and with it Belebele's translate-test."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from culturemeter import benchmarks
from culturemeter.benchmarks import belebele
from culturemeter.core.errors import CulturemeterError, listed, warn
from culturemeter.core.files import digest, slug
from culturemeter.core.names import ENGLISH, language_key, language_name
from culturemeter.core.prompts import Templates, filled, template
from culturemeter.models.base import Model, after_thinking
from culturemeter.runs.asking import Helper, helper
from culturemeter.text.cleaning import pieces

# The longest English passage has about 300 tokens.
MAX_NEW_TOKENS = 512
# Small translators drop sentences from anything longer.
PIECE_CHARACTERS = 300


def translate(
    translator: Helper,
    texts: Sequence[str],
    languages: Sequence[str],
    target: str = ENGLISH,
    max_new_tokens: int = MAX_NEW_TOKENS,
    templates: Templates | None = None,
) -> pd.DataFrame:
    """Per text: its `translation`, and a `status` of ok, cut, empty or why there was no reply."""
    rows = pd.DataFrame({"translation": list(texts), "status": "ok"}, dtype="str")
    foreign = [index for index, one in enumerate(languages) if language_key(one) != language_key(target)]
    templates = templates or Templates()
    prompts = [
        filled(
            templates.text("translate", languages[index]),
            source=language_name(languages[index]),
            target=language_name(target),
            text=texts[index],
        )
        for index in foreign
    ]
    replies = translator.replies("translate", prompts, max_new_tokens).set_axis(foreign)
    for index, reply in replies.iterrows():
        text = after_thinking(reply["reply"]).strip() if reply["status"] == "ok" else ""
        # A model without a chat template goes on after the translation.
        if translator.model.settings["prompt_format"] == "bare" and "\n" not in texts[index]:
            text, more, _ = text.partition("\n")
            reply["cut"] &= not more
        status = reply["status"] if reply["status"] != "ok" else "empty" if not text else "ok"
        rows.loc[index] = text.strip(), "cut" if status == "ok" and reply["cut"] else status
    return rows


def translate_long(
    translator: Helper,
    texts: Sequence[str],
    languages: Sequence[str],
    target: str,
    max_new_tokens: int,
    templates: Templates,
) -> pd.DataFrame:
    """As `translate`, a few sentences at a time. A text's `status` is that of its first faulty piece."""
    parts = [
        (index, piece)
        for index, text in enumerate(texts)
        for piece in (
            [text]
            if language_key(languages[index]) == language_key(target)
            else pieces(text, PIECE_CHARACTERS) or [""]
        )
    ]
    owners = [index for index, _ in parts]
    spoken = [languages[index] for index in owners]
    done = translate(translator, [piece for _, piece in parts], spoken, target, max_new_tokens, templates)
    whole = done.groupby(pd.Series(owners, dtype=int)).agg(
        translation=("translation", " ".join),
        status=("status", lambda each: next((one for one in each if one != "ok"), "ok")),
    )
    return whole.astype("str")


def translate_items(
    items: pd.DataFrame,
    translator: str | Path | Model,
    *,
    results: str | Path | None = None,
    max_new_tokens: int = MAX_NEW_TOKENS,
    **model_options: Any,
) -> pd.DataFrame:
    """Belebele's items with each passage, question and option put into English, ready for `evaluate`.

    `language` stays the original one, and the variant names the translator. `model_options` are those by
    which `evaluate` opens a model, such as `base_url` or `dtype`. Translations are kept in `results`.
    A text that gets no translation stays as it was; `badly_translated` marks its items.
    """
    setting = _setting(items)
    tool = helper(translator, results, **model_options)
    texts = pd.DataFrame(
        [
            (text, row.language)
            for row in items.itertuples()
            for text in (row.passage, row.question, *row.options)
        ],
        columns=["text", "language"],
    )
    distinct = texts.drop_duplicates(ignore_index=True)
    done = translate(tool, distinct["text"].tolist(), distinct["language"].tolist(), ENGLISH, max_new_tokens)
    _report(done["status"], distinct["language"], tool.model.name)
    english = [" ".join(one.split()) for one in done["translation"]]
    distinct["english"] = pd.Series(english).where(
        (done["translation"] != "") & (done["translation"] != distinct["text"]), distinct["text"]
    )
    texts = texts.merge(distinct.assign(bad=done["status"] != "ok"), how="left")
    parts, bad = (texts[name].to_numpy().reshape(len(items), -1) for name in ("english", "bad"))

    setting.words.add(belebele.TRANSLATED + slug(tool.model.name.rpartition("/")[2]))
    made_by = [tool.model.name, tool.model.settings, template("translate"), max_new_tokens]
    translated = items.assign(
        passage=parts[:, 0],
        question=parts[:, 1],
        options=parts[:, 2:].tolist(),
        accepted=[
            [index for index, option in enumerate(options) if option == options[gold]]
            for options, gold in zip(items["options"], items["gold"], strict=True)
        ],
        badly_translated=bad.any(axis=1),
        variant=setting.name,
        data_hash=digest([items["data_hash"].iloc[0], *made_by]),
    )
    return translated.assign(
        prompt=belebele.prompts(translated, setting.name), text_hash=benchmarks.text_hashes
    )


def _setting(items: pd.DataFrame) -> belebele.Setting:
    needed = {"frame", "variant", "data_hash", "text_hash", *belebele.PARTS}
    if not isinstance(items, pd.DataFrame) or items.empty or not needed <= set(items):
        raise CulturemeterError('Translate-test is for Belebele. Give the items of `load_items("belebele")`.')
    setting = belebele.parse_variant(items["variant"].iloc[0])
    is_as_loaded = items["variant"].nunique() == 1 and items["text_hash"].tolist() == benchmarks.text_hashes(
        items
    )
    if setting.fixed or belebele.TRANSLATED in setting.name or not is_as_loaded:
        raise CulturemeterError(
            "These items are cross-lingual, translated or edited already. Give one variant as it was loaded, "
            "with each item in one language."
        )
    return setting


def refuse_failed(status: pd.Series, translator: str) -> None:
    if failed := (status == "failed").sum():
        raise CulturemeterError(
            f"{failed:,} requests to {translator} failed. The same command asks just those again."
        )


def _report(status: pd.Series, languages: pd.Series, translator: str) -> None:
    refuse_failed(status, translator)
    if len(bad := status[status != "ok"]):
        kinds = [f"{count:,} {kind.replace('_', ' ')}" for kind, count in bad.value_counts().items()]
        warn(
            f"Of {len(status):,} translations by {translator}, {listed(kinds)}, in "
            f"{listed(languages[bad.index].unique())}. A cut one is used as it is, and the rest stay in "
            "their own language."
        )
