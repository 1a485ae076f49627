"""The numbers of Word's lists and headings, which a file does not hold but has counted."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from purify.pipelines.office.package import whole_number

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_CHINESE = ("", *"一二三四五六七八九")


class Label(NamedTuple):
    text: str
    """Such as `2.1` or `(a)`. Empty for a bullet."""
    number: int


class Numbering:
    def __init__(self, root: Element) -> None:
        self._kinds = {each.get("abstractNumId"): each for each in root.iterfind("abstractNum")}
        self._lists = {each.get("numId"): each for each in root.iterfind("num")}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._levels: dict[str, dict[int, Element]] = {}

    def next(self, list_id: str, level: int) -> Label | None:
        """Counts a paragraph. None if it is not numbered after all."""
        if (own := self._lists.get(list_id)) is None:
            return None
        kind = value(own, "abstractNumId")
        counts = self._counts.setdefault(kind, {})
        if list_id not in self._levels:
            found = [*self._kinds.get(kind, own).iterfind("lvl"), *own.iter("lvl")]
            self._levels[list_id] = {whole_number(each.get("ilvl")): each for each in found}
            for override in own.iterfind("lvlOverride"):
                if start := value(override, "startOverride"):
                    counts[whole_number(override.get("ilvl"))] = whole_number(start) - 1
        levels = self._levels[list_id]
        if level not in levels:
            return Label("", 0)

        def first(at: int) -> int:
            return whole_number(value(levels.get(at), "start"), 1)

        def written(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            is_legal = levels[level].find("isLgl") is not None
            style = None if is_legal else value(levels.get(at), "numFmt")
            return spell(counts.setdefault(at, first(at)), style or "decimal")

        counts[level] = counts[level] + 1 if level in counts else first(level)
        for deeper in [at for at in counts if at > level]:
            del counts[deeper]
        if value(levels[level], "numFmt") == "bullet":
            return Label("", 0)
        text = re.sub(r"%([1-9])", written, (value(levels[level], "lvlText") or "")[:100]).strip()
        return Label(text, counts[level]) if text else None


def value(parent: Element | None, path: str) -> str | None:
    found = None if parent is None else parent.find(path)
    return None if found is None else found.get("val", "")


def spell(number: int, style: str) -> str:
    if style == "none":
        return ""
    if not 0 < number < 4000:
        return str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman"):
        text = ""
        for size, letters in _ROMAN:
            text, number = text + letters * (number // size), number % size
    elif "Counting" in style and number < 100:
        tens, ones = divmod(number, 10)
        text = (_CHINESE[tens] if tens > 1 else "") + ("十" if tens else "") + _CHINESE[ones]
    elif style.startswith("decimalEnclosedCircle") and number <= 20:
        text = chr(ord("①") + number - 1)
    else:
        text = f"{number:02}" if style == "decimalZero" else str(number)
    return text.upper() if style.startswith("upper") else text
