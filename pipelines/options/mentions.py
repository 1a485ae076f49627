"""Messages name options by their flags. An entry point with no flags puts its own words there."""

import re
from collections.abc import Callable

from purify.pipelines.options.model import OPTIONS

_CHOICE = "|".join(rf"{name}\b" for each in OPTIONS for name in each.choices or ())
_MENTION = re.compile(
    rf"""(?<![^\s(])(?:
        '[^']*' | "[^"]*" | `[^`]*`  # The user's own words, or a command to type.
        | the\ option\ \w+\ \(--(?P<named>[a-z-]+)\)
        | --(?P<flag>[a-z][a-z-]*)(?P<variable>\ or\ (?:PURIFY|OPENAI)_\w+)?
          (?:\ (?P<value>[0-9]+|(?:{_CHOICE})(?:\ or\ (?:{_CHOICE}))*)|\ [A-Z]+(?:,[A-Z]+)?\b)?
    )""",
    re.VERBOSE,
)


def reword(
    message: str, words: Callable[[str, list[str]], str | None], *, keep_variables: bool = False
) -> str:
    """`words` gets an option's name and the values that follow it, and gives None to leave them."""

    def reworded(mention: re.Match[str]) -> str:
        name = (mention["named"] or mention["flag"] or "").replace("-", "_")
        said = words(name, mention["value"].split(" or ") if mention["value"] else [])
        return said + ((keep_variables and mention["variable"]) or "") if said else mention[0]

    return _MENTION.sub(reworded, message)
