"""The user's regular expressions."""

import math
import re
from collections.abc import Sequence
from typing import Any

import regex  # type: ignore[import-untyped]

from purify.pipelines.core.errors import SettingsError

_MOST_REPEATS = 10_000
_PLAIN_GROUP = r"[:=!>]|<[=!]|P[<=]|[aimsu]+[:)]"


def compile_patterns(flag: str, patterns: Sequence[str], *, bounded: bool = False) -> list[Any]:
    """With `bounded`, a pattern whose cost no time limit could stop is refused."""
    compiled = []
    for pattern in patterns:
        if not pattern.strip():
            raise SettingsError(
                f"{flag} {pattern!r} is blank, and may match nearly every line: "
                "leave it out, or write it as [ ], \\t or the like"
            )
        if bounded and (reason := unbounded(pattern)):
            raise SettingsError(f"{flag} {pattern!r}: {reason}")
        try:
            compiled.append(regex.compile(pattern))
        except (regex.error, RecursionError, OverflowError) as error:
            raise SettingsError(
                f"{flag} {pattern!r} is not a regular expression: {error}"
            ) from None
    return compiled


def unbounded(pattern: str) -> str | None:
    """A time limit covers neither compiling, which unrolls counted repeats, nor recursion."""
    bare = re.sub(r"\\.", "x", pattern)
    if re.search(rf"\(\?(?!{_PLAIN_GROUP})", bare):
        return "of the (?...) groups, only (?:, named ones, (?i) and look-arounds can be used"
    repeats = [(bool(group), max(int(n), 1)) for group, n in re.findall(r"(\)?)\{([0-9]+)", bare)]
    nested = math.prod(count for of_group, count in repeats if of_group)
    if nested * max((n for of_group, n in repeats if not of_group), default=1) > _MOST_REPEATS:
        return f"the pattern's counts multiply to more than {_MOST_REPEATS:,}"
    return None
