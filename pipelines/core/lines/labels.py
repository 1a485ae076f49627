"""A label for some of a long text's lines, at a byte a line."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, count


class LineLabels(Mapping[int, str]):
    """By line number, in order. A dictionary would take over 70 bytes for each."""

    def __init__(self, runs: Iterable[tuple[int, int, str]]) -> None:
        """Each run is a first line, a last line and their label. They come in order."""
        codes, known = self._codes, self._labels = bytearray(), [""]
        for first, last, label in runs:
            if label not in known:
                known.append(label)
            codes += bytes(first - len(codes)) + bytes([known.index(label)]) * (last - first + 1)

    def __getitem__(self, number: int) -> str:
        if number not in self:
            raise KeyError(number)
        return self._labels[self._codes[number]]

    def __contains__(self, number: object) -> bool:
        codes = self._codes
        return isinstance(number, int) and 0 <= number < len(codes) and codes[number] != 0

    def __iter__(self) -> Iterator[int]:
        return compress(count(), self._codes)

    def __len__(self) -> int:
        return len(self._codes) - self._codes.count(0)
