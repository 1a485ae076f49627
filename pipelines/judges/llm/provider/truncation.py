"""Catches a server that cuts a prompt short in silence, from the size that it reports."""

import math

_SMALLEST = 256


class TruncationCheck:
    def __init__(self) -> None:
        self._most_read = 0
        self._read = self._likely = 0
        """Of all the prompts that were read whole, by the server's count and by ours."""
        self._cut_at, self._cut_share = math.inf, 0.0
        """Where a prompt was cut, and which share of our count that was."""

    def was_cut(self, read: int | None, likely: int, fewest: int) -> bool:
        """Whether a prompt was cut, of which the server read `read` tokens, if it says."""
        if read is None:
            return False
        # Another tokenizer may count fewer tokens in every prompt.
        low = min(0.85, 0.95 * self._read / self._likely) if self._likely else 0.85
        if read > 1.05 * self._cut_at or self._cut_share >= low:
            self._cut_at = math.inf  # What looked like a cut was an honest count.
        # A slightly low count means a cut only if it stops at a round size, or at one where
        # prompts were cut before.
        at_the_end = read >= 0.95 * self._cut_at or (_is_round(read) and read < low * likely)
        if read >= fewest and not (at_the_end and read >= 0.95 * self._most_read):
            self._most_read = max(self._most_read, read)
            self._read, self._likely = self._read + read, self._likely + likely
            return False
        if read >= max(_SMALLEST, 0.95 * self._most_read):
            if self._cut_at == math.inf or read < self._cut_share * likely:
                self._cut_share = read / likely
            self._cut_at = min(self._cut_at, read)
        return True


def _is_round(tokens: int) -> bool:
    return tokens % 500 == 0 or any(abs((1 << power) - tokens) <= 4 for power in range(9, 18))
