"""Tells how a table is quoted, from which way gives rows as wide as the header."""

import re
from itertools import pairwise
from typing import NamedTuple

from purify.pipelines.formats.delimited.dialect import Dialect, dialect_of
from purify.pipelines.formats.piece import PIECE_BYTES
from purify.pipelines.streams.feed import Unreadable

_OFTEN_PLAIN = "\t|"
"""The delimiters of tables that are often written with no quoting."""


class _Faults(NamedTuple):
    broken: int
    """Rows of the wrong width, or with a cell whose opening quote does not close it."""
    loose: int
    """Other rows with a quote in the middle of a bare cell."""


class Quoting:
    """The standard way is assumed until the rows show which it is, however late that is."""

    def __init__(self, dialect: Dialect, width: int, *, is_known: bool) -> None:
        self.dialect = dialect
        self._width = width
        self._is_known = is_known
        self._outdated: set[str] = set()
        """The ways that would have read the earlier rows otherwise."""
        edge = re.escape(dialect.delimiter).encode() + rb"\r\n"
        self._edge = edge
        self._quoted_cell = re.compile(rb'"(?<![^%b ]")' % edge)
        self._doubled_quote = re.compile(rb'""(?<=[^%b \\"]"")[^%b"]' % (edge, edge))

    def learn(self, data: bytes, row: int, *, final: bool) -> None:
        """From rows below the header, of which the first is number `row`."""
        if self._is_known or not (rivals := self._rivals(data)):
            return
        own = self._faults(self.dialect, data, final)
        best, least = self.dialect, own
        for rival in rivals if any(own) else ():
            faults = self._faults(rival, data, final)
            # Apostrophes are common in text, so only broken rows count in favour of single quotes.
            is_tidier = not faults.broken and faults < least and rival.quoting != "single"
            if faults.broken < least.broken or is_tidier:
                best, least = rival, faults
        if best.quoting in self._outdated:
            raise Unreadable(
                f"from row {row} on it is quoted in another way than seemed at first: "
                f"read it with --quoting {best.quoting}"
            )
        if best is not self.dialect:
            self.dialect, self._is_known = best, True
            return
        if any(rival.quoting == "none" for rival in rivals):
            self._refuse_joined_rows(data, row, final)
            if self._quoted_cell.search(data, 0, data.rfind(b'"')) and not any(own):
                self._outdated.add("none")
        if b"\\\\" in data:
            self._outdated |= {"backslash", "escaped"}
        self._is_known = not any(own) and bool(self._doubled_quote.search(data))

    def _rivals(self, data: bytes) -> list[Dialect]:
        """The other ways of which `data` has a sign, the likeliest first."""
        delimiter = self.dialect.delimiter
        signs = {
            "backslash": b'\\"' in data,
            "escaped": re.search(rb'\\["%b]' % self._edge, data),
            "none": delimiter in _OFTEN_PLAIN and b'"' in data,
            "single": re.search(rb"'(?<![^%b]')" % self._edge, data),
        }
        return [dialect_of(delimiter, self.dialect.line_end, way) for way in signs if signs[way]]

    def _faults(self, dialect: Dialect, data: bytes, final: bool) -> _Faults:
        strict, sound = dialect.strict_row(self._width), dialect.sound_row(self._width)
        broken = loose = end = 0
        for start, end in pairwise([0, *dialect.row_ends(data, final=final)]):
            if not strict.fullmatch(data, start, end) and data[start:end].strip():
                is_sound = bool(sound.fullmatch(data, start, end))
                loose += is_sound
                broken += not is_sound
        # A quote that stays open for long counts as a broken row, though it may be a huge cell.
        left = len(data) - end
        is_open = left > 0 if final else left > PIECE_BYTES // 2 and self._width > 1
        return _Faults(broken + is_open, loose)

    def _refuse_joined_rows(self, data: bytes, row: int, final: bool) -> None:
        """Refuse a table whose quoted cell of several lines could equally be separate rows."""
        dialect, suspect = self.dialect, None
        delimiter, line_end = dialect.delimiter.encode(), dialect.line_end.encode()
        spans = pairwise([0, *dialect.row_ends(data, final=final)])
        for number, (start, end) in enumerate(spans, row):
            first, *others = data[start : end - 1].split(line_end)
            if others:
                counts = first.count(delimiter), others[-1].count(delimiter)
                if self._width == 1 or counts != (self._width - 1,) * 2:
                    return  # This cell cannot be separate rows, so quotes are real here.
                suspect = suspect or number
        if suspect:
            raise Unreadable(
                f"a quote in row {suspect} would join it to the rows below: use --quoting none "
                "if quotes are plain text, or --quoting double if they enclose cells"
            )
