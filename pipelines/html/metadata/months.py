"""The names of the months, from Unicode's CLDR by way of Babel."""

from functools import cache

_COMMON = "en de fr es it pt nl pl ru tr sv fi cs uk id el ro hu da nb"
"""Many pages state no language, or their template's."""


def month_of(word: str, language: str) -> int | None:
    """The page's own language goes first: `listopad` is October in Croatia."""
    word = word.casefold()
    own = language.partition("-")[0]
    return next(filter(None, (_months(one).get(word) for one in (own, *_COMMON.split()))), None)


@cache
def _months(language: str) -> dict[str, int]:
    from babel import Locale, UnknownLocaleError

    try:
        forms = Locale(language).months
    except (UnknownLocaleError, ValueError):
        return {}
    found = {"sept": 9} if language == "en" else {"jänner": 1} if language == "de" else {}
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for number, name in forms[context][width].items():
                found[name.casefold().rstrip(".").split()[-1]] = number
    return found
