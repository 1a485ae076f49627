"""Catches a server that cuts a prompt short in silence, from the size that it reports."""

import math

_SMALLEST = 256


class TruncationCheck:
    def __init__(self) -> None:
        self._most_read = 0
        self._cut_at = math.inf

    def was_cut(self, read: int | None, likely: int, fewest: int) -> bool:
        """Whether a prompt was cut, of which the server read `read` tokens, if it says."""
        if read is None:
            return False
        # A slightly low count may be another tokenizer's. It means a cut only if it stops at a
        # round size, or at one where prompts were cut before.
        at_the_end = read >= 0.95 * self._cut_at or (_is_round(read) and read < 0.85 * likely)
        if read >= fewest and not (at_the_end and read >= 0.95 * self._most_read):
            self._most_read = max(self._most_read, read)
            return False
        if read >= max(_SMALLEST, 0.95 * self._most_read):
            self._cut_at = min(self._cut_at, read)
        return True


def _is_round(tokens: int) -> bool:
    return tokens % 500 == 0 or any(abs((1 << power) - tokens) <= 4 for power in range(9, 18))
