"""Finds a stored student by what a user calls it."""

from collections.abc import Sequence

from purify.client.replies import Student
from purify.pipelines.core.errors import InputError

_SHORTEST_ID = 8


def find(students: Sequence[Student], name: str) -> Student:
    """By its name, or else by its id or the start of that."""
    named = [each for each in students if each.name == name]
    if not named and len(name) >= _SHORTEST_ID:
        named = [each for each in students if each.student.startswith(name)]
    if len(named) != 1:
        raise InputError(f"{name}: no stored student has this name or id: see `purify students`")
    return named[0]
