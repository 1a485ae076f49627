"""grep's patterns, which can take neither more time nor more memory than a command has."""

import re
import time
from collections.abc import Container

import regex  # type: ignore[import-untyped]

from purify.pipelines.options.patterns import unbounded
from purify.workers.errors.refusals import Refusal

_LONGEST = 1000


class Pattern:
    """A basic regular expression, unless the flags hold E or F. Each line is an alternative."""

    def __init__(self, written: str, flags: Container[str]) -> None:
        if len(written) > _LONGEST:
            raise Refusal(f"grep: a pattern may have {_LONGEST:,} characters")
        convert = regex.escape if "F" in flags else _extended if "E" in flags else _basic
        alternatives = [convert(line) for line in written.split("\n")]
        bare = re.sub(r"\\.", "x", "|".join(alternatives))
        if reason := unbounded(bare):
            raise Refusal(f"grep: {reason}")
        self._backtracks = bool(re.search(r"[()*+?{]", bare))
        pattern = "|".join(f"(?:{each})" for each in alternatives)
        if "w" in flags:
            pattern = rf"(?<!\w)(?:{pattern})(?!\w)"
        try:
            case = regex.IGNORECASE if "i" in flags else 0
            self._search = regex.compile(pattern, case, cache_pattern=False).search
        except (regex.error, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deep")
            raise Refusal(f"grep: bad pattern: {cause}") from None

    def is_in(self, line: str, deadline: float) -> bool:
        """Raises TimeoutError."""
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        if self._backtracks or len(line) > _LONGEST:
            return bool(self._search(line, timeout=left, concurrent=True))
        return bool(self._search(line))  # Setting a time limit costs ten such searches.


def _extended(pattern: str) -> str:
    return re.sub(r"\\.", lambda m: {r"\<": r"\m", r"\>": r"\M"}.get(m[0], m[0]), pattern)


def _basic(pattern: str) -> str:
    """Translate grep's basic syntax, in which `|(){}+?` are special only after a backslash."""

    def swap(match: re.Match[str]) -> str:
        return match["special"] or (f"\\{match['plain']}" if match["plain"] else match[0])

    return _extended(re.sub(r"\\(?P<special>[|(){}+?])|\\.|(?P<plain>[|(){}+?])", swap, pattern))
