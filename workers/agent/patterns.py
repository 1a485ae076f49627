"""grep's patterns, which can take neither more time nor more memory than a command has."""

import math
import re
import time
from collections.abc import Container
from typing import Any

import regex  # type: ignore[import-untyped]

from purify.workers.refusals import Refusal

Pattern = Any
_MOST_REPEATS = 10_000
_LONGEST = 1000


def compiled(written: str, flags: Container[str]) -> Pattern:
    """A basic regular expression, unless the flags hold E or F. Each line is an alternative."""
    if len(written) > _LONGEST:
        raise Refusal(f"grep: a pattern may have {_LONGEST:,} characters")
    convert = regex.escape if "F" in flags else _extended if "E" in flags else _basic
    pattern = "|".join(f"(?:{convert(line)})" for line in written.split("\n"))
    _check_size(pattern)
    if "w" in flags:
        pattern = rf"(?<!\w)(?:{pattern})(?!\w)"
    try:
        return regex.compile(pattern, regex.IGNORECASE if "i" in flags else 0, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise Refusal(f"grep: bad pattern: {getattr(error, 'msg', 'nested too deep')}") from None


def found(pattern: Pattern, line: str, deadline: float) -> bool:
    """Raises TimeoutError."""
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return bool(pattern.search(line, timeout=left, concurrent=True))


def _extended(pattern: str) -> str:
    return re.sub(r"\\.", lambda m: {r"\<": r"\m", r"\>": r"\M"}.get(m[0], m[0]), pattern)


def _basic(pattern: str) -> str:
    """There `|(){}+?` are plain, and special after a backslash."""

    def swap(match: re.Match[str]) -> str:
        return match["special"] or (f"\\{match['plain']}" if match["plain"] else match[0])

    return _extended(re.sub(r"\\(?P<special>[|(){}+?])|\\.|(?P<plain>[|(){}+?])", swap, pattern))


def _check_size(pattern: str) -> None:
    """The time limit covers neither compiling, which unrolls counted repeats, nor recursion."""
    bare = re.sub(r"\\.", "x", pattern)
    if re.search(r"\(\?(?![:=!]|<[=!]|i\))", bare):
        raise Refusal("grep: of the (?...) groups, only (?:, (?i) and look-arounds can be used")
    repeats = [(bool(group), max(int(n), 1)) for group, n in re.findall(r"(\)?)\{([0-9]+)", bare)]
    nested = math.prod(count for of_group, count in repeats if of_group)
    if nested * max((n for of_group, n in repeats if not of_group), default=1) > _MOST_REPEATS:
        raise Refusal(f"grep: the pattern's counts multiply to more than {_MOST_REPEATS:,}")
