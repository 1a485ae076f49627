from collections.abc import Collection, Container, Iterable, Mapping
from typing import TypeVar

_Run = TypeVar("_Run", bound=tuple[int, int, str])

def cut_lines(text: str, line_end: str) -> list[str]: ...
def kept_text(text: str, line_end: str, deleted: Container[int], number: int) -> str:
    """Without the deleted lines. `number` is that of the line in which `text` starts."""

def apply_verdict(
    lines: list[str], judged: Mapping[int, str], pinned: Collection[int], blank: str
) -> tuple[dict[int, str], list[int]]:
    """The lines that go, and those of them that go only for being a blank line after another."""

def join_runs(
    deleted: Mapping[int, str], numbers: Iterable[int], offset: int, run_type: type[_Run]
) -> list[_Run]: ...
def utf8_size(text: str) -> int:
    """Without encoding it. A lone surrogate counts as three bytes."""

def to_utf8(text: str) -> bytes:
    """The same as `text.encode(errors="replace")`."""

def is_utf8(data: bytes) -> bool:
    """Whether `data.decode()` would succeed."""
