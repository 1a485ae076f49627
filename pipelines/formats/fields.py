"""Which field of a record holds its text, and what that field is called in the output."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from purify.pipelines.streams.feed import Unreadable

TEXT_FIELDS = ("text", "content", "html", "page_content", "markdown", "body")
ID_FIELDS = ("id", "url")


class NoTextField(Unreadable):
    def __init__(self, wanted: str | None, present: Collection[str]) -> None:
        names = ", ".join(repr(name.strip()[:40]) for name in list(present)[:12]) or "none"
        missing = f"no field {wanted!r}" if wanted else "no field 'text', 'content' or the like"
        super().__init__(f"{missing} (it has {names}): name the text with --text-field")


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """The name as the file spells it, which may be in another case or padded."""
    if wanted in names:
        return wanted
    folded = wanted.strip().casefold()
    close = [name for name in names if name.strip().casefold() == folded]
    if len(close) > 1:
        raise Unreadable(
            f"both {close[0]!r} and {close[1]!r} could be {wanted!r}: choose with --text-field"
        )
    return close[0] if close else None


def find_path(record: Any, wanted: str | None) -> list[str]:
    """The keys that lead to the text, in nested dictionaries. A key may itself hold dots.

    Of the usual fields, one that is null gives way to a later one that holds text.
    """
    null = None
    for candidate in (wanted,) if wanted else TEXT_FIELDS:
        if path := _follow(record, candidate):
            value = record[path[0]]
            if value is None:
                null = null or path
            elif not null or (value and isinstance(value, str)):
                return path
    if null:
        return null
    raise NoTextField(wanted, record)


def check_distinct(places: Sequence[object]) -> None:
    """`places` are where the names of --text-field lead."""
    if any(place in places[:at] for at, place in enumerate(places)):
        raise Unreadable("--text-field names one field twice")


def address_in(record: Mapping[str, Any]) -> str | None:
    """Crawlers put it beside the text, or among the record's `metadata`."""
    for fields in (record, record.get("metadata")):
        if isinstance(fields, dict | Mapping) and isinstance(url := fields.get("url"), str):
            return url
    return None


def is_html(field: str) -> bool:
    return field.strip().casefold() == "html"


def written_name(field: str, siblings: Collection[str]) -> str:
    """`html` becomes `text`, unless the record has a text of its own."""
    is_renamed = is_html(field) and "text" not in (name.strip().casefold() for name in siblings)
    return "text" if is_renamed else field


def _follow(record: Any, wanted: str) -> list[str] | None:
    if not isinstance(record, dict):
        return None
    if (name := find_name(wanted, record)) is not None:
        return [name]
    for at, character in enumerate(wanted):
        name = find_name(wanted[:at], record) if character == "." else None
        if name is not None and (rest := _follow(record[name], wanted[at + 1 :])):
            return [name, *rest]
    return None
