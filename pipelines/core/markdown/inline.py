"""The Markdown of one line: emphasis, code, links and images, and all else escaped."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from purify.pipelines.core.addresses import absolute
from purify.pipelines.core.lines import loops
from purify.pipelines.core.structure import (
    BOLD,
    CODE,
    FORMULA,
    ITALIC,
    ITEM_NUMBER,
    VERBATIM,
    Line,
    Span,
    Structure,
)

_MARKUP = r"[\\`*~]|_(?![^\W_])|(?<![^\W_])_|<(?!\s)|&(?=#?\w*(?:;|$))"
_IN_TEXT = re.compile(_MARKUP + r"|\](?=[(:])|\[(?=\^)")
_IN_LINK = re.compile(_MARKUP + r"|[\[\]]")
_BARE_ADDRESS = re.compile(
    r"((?<![A-Za-z0-9])(?:(?:https?|ftp)://|www\.)[!#-;=?-\[\]-_a-~]*[#-&(-+\-/-9=@-Z_a-z~])"
)
_HARMLESS = re.compile(r"[\w./?=&%#:+~-]*")
_ENDS_ADDRESS = re.compile(r"://[^<>]*>$")
_NOTE_MARK = re.compile(r"\[\w+\]")
_BLOCK_START = re.compile(
    r"\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+=|:](?:[-=|: ]|$)|\[[ xX]\])"
)
_IN_ADDRESS = re.compile(r"[\x00-\x20\x7f()<>\\|`\"]")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_IN_FORMULA = re.compile(r"<(?=\S)|\](?=\()")
_TICKS = re.compile("`+")
_RAW, _CODE = -1, -2


class _Segment(NamedTuple):
    text: str
    style: int
    """How many stars go around it; or `_RAW` for what is Markdown already, or `_CODE`."""
    link: str = ""


def fence_for(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, _TICKS.findall(code)), default=0))


def as_paragraph(line: str) -> str:
    """Escape the start of a line that would else be a heading, an item, a rule or the like."""
    found = _BLOCK_START.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


class Inline:
    def __init__(self, texts: Sequence[str], structure: Structure) -> None:
        self._texts, self._lines, self._base = texts, structure.lines, structure.base
        self._addresses: dict[str, str] = {}
        # One long address could else be repeated on each of a million short lines.
        self._address_room = (1 << 20) + 20 * sum(map(loops.utf8_size, texts))

    def cells(
        self, index: int, line: Line, *, in_row: bool = False, stars: int = ITALIC | BOLD
    ) -> list[str]:
        """The line's columns. `stars` has the kinds of emphasis that are wanted."""
        spans = line.spans or [Span(self._texts[index])]
        cells: list[list[_Segment]] = [[] for _ in range(max([span.column for span in spans]) + 1)]
        for text, style, link, column, image in spans:
            cell, text = cells[column], text.rstrip("\t")
            if image:
                written = self._image(image)
                if written and image[2]:
                    cell.append(_Segment(" ", 0))
                cell.append(_Segment(written, _RAW, self._address(link)))
            elif style & VERBATIM:
                cell.append(_Segment(text, _RAW))
            elif style & FORMULA:
                # TeX ignores these spaces, and without them it could hold tags and links.
                cell.append(_Segment(_IN_FORMULA.sub(r"\g<0> ", text), _RAW, self._address(link)))
            elif in_row or not style & ITEM_NUMBER:
                style = _CODE if style & CODE else style & stars
                cell.append(_Segment(text, style, link and self._address(link)))
        dollars = sum([span.text.count("$") for span in spans])
        may_pair = dollars > 1 or (dollars > 0 and self._has_break(index))
        return [_join(cell, may_pair).strip() if cell else "" for cell in cells]

    def _has_break(self, index: int) -> bool:
        beside = range(index, min(index + 2, len(self._lines)))
        return any(self._lines[n].follows_break for n in beside)

    def _image(self, image: tuple[str, str, bool]) -> str:
        source = self._address(image[0])
        alt = _IN_LINK.sub(r"\\\g<0>", " ".join(image[1].split()))
        return source and f"![{alt}]({source})"

    def _address(self, href: str) -> str:
        if self._address_room < 0:
            return ""
        if href not in self._addresses:
            address = _ENTITY.sub(r"\\&", _IN_ADDRESS.sub(_percent, absolute(href, self._base)))
            self._addresses[href] = address
        self._address_room -= len(self._addresses[href])
        return self._addresses[href]


def _percent(found: re.Match[str]) -> str:
    return f"%{ord(found[0]):02X}"


def _join(segments: list[_Segment], escape_dollars: bool) -> str:
    parts = [""]
    for link, group in groupby((one for one in segments if one.text), lambda one: one.link):
        text = _styled(list(group), bool(link), escape_dollars)
        if link and (words := text.strip()):
            before, after = " " * text.startswith(" "), " " * text.endswith(" ")
            if not before and parts[-1].endswith("!"):
                parts[-1] = parts[-1][:-1] + "\\!"
            text = f"{before}[{words}]({link}){after}"
        parts.append(text)
    return "".join(parts)


def _styled(segments: list[_Segment], in_link: bool, escape_dollars: bool) -> str:
    """Emphasis is never nested, and is left out where a parser would not see it."""
    merged = [
        (style, "".join([one.text for one in group]))
        for style, group in groupby(segments, lambda one: one.style)
    ]
    special = _IN_LINK if in_link else _IN_TEXT

    def as_text(text: str) -> str:
        text = special.sub(r"\\\g<0>", text)
        return text.replace("$", "\\$") if escape_dollars else text

    def as_address(text: str) -> str:
        """A backslash would break it. Between angle brackets, nothing is markup."""
        if as_text(text) == text:
            return text
        return (
            f"<{text}>" if "://" in text else text if _HARMLESS.fullmatch(text) else as_text(text)
        )

    def escaped(text: str) -> str:
        if in_link and _NOTE_MARK.fullmatch(text.strip()) and "_" not in text:
            return text
        if in_link or not ("://" in text or "www." in text):
            return as_text(text)
        parts = _BARE_ADDRESS.split(text)
        return "".join([as_address(one) if n % 2 else as_text(one) for n, one in enumerate(parts)])

    parts, after_stars = [""], False
    for n, (style, text) in enumerate(merged):
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if style > 0:
            following = merged[n + 1][1][0] if n + 1 < len(merged) else " "
            start, end = _flanked(text, start, end, parts[-1][-1:] or " ", following)
        if style == _RAW:
            written = text
        elif not style or start >= end or (style > 0 and after_stars and not start):
            written, end = escaped(text), -1
        elif style == _CODE:
            ticks, code = fence_for(text, 1), text[start:end]
            code = f" {code} " if "`" in (code[0], code[-1]) else code
            written = f"{text[:start]}{ticks}{code}{ticks}{text[end:]}"
        else:
            inside = escaped(text[start:end])
            stars = "*" * style * (inside[0] != "<" and not _ENDS_ADDRESS.search(inside))
            written = f"{escaped(text[:start])}{stars}{inside}{stars}{escaped(text[end:])}"
        after_stars = style > 0 and end == len(text)
        if written[0] in "(:" and parts[-1].endswith("]"):
            written = f"\\{written}"
        parts.append(written)
    return "".join(parts)


def _flanked(text: str, start: int, end: int, before: str, after: str) -> tuple[int, int]:
    """Stars between a letter and punctuation mark nothing, so such punctuation stays outside."""
    if not start and not _is_apart(before):
        while start < end and _is_apart(text[start]):
            start += 1
    if end == len(text) and not _is_apart(after):
        while start < end and _is_apart(text[end - 1]):
            end -= 1
    return start, end


def _is_apart(character: str) -> bool:
    return unicodedata.category(character)[0] in "PSZ"
