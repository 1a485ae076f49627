"""From the characters that a PDF maps its glyphs to, to those that were typed."""

import re
import unicodedata
from collections.abc import Iterable

BROKEN = "\ufdd0"
"""Stands for a hyphen at the end of a printed line, until the whole text has been seen."""
UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\ua4cf\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef]")

_GLYPHS = re.compile("[\u2f00-\u2fd5\ufb00-\ufb06\ufb50-\ufdcf\ufe70-\ufefc]")
"""Radicals that stand for the characters they look like, ligatures, and Arabic's joined forms."""
_TEX_LIGATURE = re.compile("(?<=[a-zA-Z])[\x0b-\x0f\x1b-\x1f]|[\x0b-\x0f\x1b-\x1f](?=[a-z]{2})")
_TEX_LIGATURES = ("ff", "fi", "fl", "ffi", "ffl")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w+){BROKEN}(\w+)")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def mend(text: str) -> str:
    if not text.isprintable():
        text = _TEX_LIGATURE.sub(lambda code: _TEX_LIGATURES[ord(code[0]) % 16 - 11], text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = text.removesuffix("\xad") + "-" * text.endswith("\xad")
    if text.isascii():
        return text
    return _GLYPHS.sub(lambda glyph: unicodedata.normalize("NFKC", glyph[0]), text)


def is_garbled(text: str) -> bool:
    """A font that does not say what its glyphs mean gives their numbers instead."""
    return not text.isprintable() and len(_UNMAPPED.findall(text)) > len(text) / 4


def wrapped(before: str, text: str) -> list[str]:
    """The parts that two printed lines are joined from."""
    if is_broken(before):
        return [before[:-1], BROKEN, text]
    is_tight = (UNSPACED.match(before[-1]) and UNSPACED.match(text)) or before[-1] == "—"
    return [before, "" if is_tight else " ", text]


def is_broken(text: str) -> bool:
    return text.endswith(("-", "‐")) and text[-2:-1].isalnum()


class Words:
    """A document's own words tell `exam-ple` from `cost-cutting`."""

    def __init__(self, texts: Iterable[str]) -> None:
        found: set[str] = set()
        for text in texts:
            found.update(text.lower().split())
        self._known = {word.strip(_PUNCTUATION) for word in found}

    def rejoin(self, text: str) -> str:
        if BROKEN not in text:
            return text
        return _BROKEN_WORD.sub(self._rejoin, text).replace(BROKEN, "-")

    def _rejoin(self, found: re.Match[str]) -> str:
        head, tail, known = found[1].lower(), found[2].lower(), self._known
        is_compound = head + tail not in known and (
            f"{head}-{tail}" in known
            or not (head + tail).isalpha()
            or found[1][-1].isupper() != found[2][0].isupper()
            or found.string[found.start() - 1 : found.start()] == "-"
            or all(len(part) > 3 and part in known for part in (head, tail))
        )
        return found[1] + "-" * is_compound + found[2]
