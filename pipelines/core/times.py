"""How lengths of time are written for people."""

from datetime import UTC, datetime

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def span(seconds: float) -> str:
    unit, length = next((each for each in _UNITS if seconds >= 1.5 * each[1]), ("second", 1))
    count = max(round(seconds / length), 1)
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    return "just now" if seconds < 90 else f"{span(seconds)} ago"
