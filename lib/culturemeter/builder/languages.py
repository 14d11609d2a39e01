"""The codes of a built set's languages."""

import langcodes

from culturemeter.benchmarks.passages import LANGUAGES
from culturemeter.core.errors import CulturemeterError
from culturemeter.core.names import Names, as_list, checked_language, language_key


def language_code(name: str) -> str:
    """FLORES-200's code, or one of that form for a language that it lacks."""
    key = language_key(checked_language(" ".join(name.split())))
    spoken, script = key.split("-")
    known = (code for code in LANGUAGES if language_key(code) == key)
    return next(known, f"{langcodes.Language.get(spoken).to_alpha3()}_{script}")


def language_codes(names: Names) -> list[str]:
    if not as_list(names):
        raise CulturemeterError('No language is given. Name at least one, as in "en,pt,Swahili".')
    return list(dict.fromkeys(map(language_code, as_list(names))))
