"""Where a prompt ends and the option that is scored begins."""

import unicodedata


def join(prompt: str, option: str, chat: bool = False) -> str:
    """The prompt and the option as one text, with one space between them where the writing has one."""
    start, end = prompt.rstrip(" "), option.lstrip(" ")
    asked_for = start != prompt or end != option
    closed = chat or not start or start[-1].isspace() or unicodedata.east_asian_width(start[-1]) in "WF"
    return start + (" " if asked_for or not closed else "") + end
