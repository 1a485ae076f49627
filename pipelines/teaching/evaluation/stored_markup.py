"""A page's markup as JSON, for line labels. It is small, and no later HTML reader can change it."""

from typing import Any

from purify.pipelines.core.markup import OF_LINES, Markup


def markup_from_json(fields: Any, lines: int) -> Markup:
    """Raises ValueError, TypeError or KeyError unless it is that of a page of so many lines."""
    labels, parents, code = fields["labels"], fields["parents"], fields["code"]
    columns = {name: fields[name] for name in OF_LINES}
    numbers = [number for each in (parents[1:], code, *columns.values()) for number in each]
    if not (
        all(isinstance(each, str) for each in (fields["title"], *labels))
        and all(type(number) is int and 0 <= number < 1 << 31 for number in numbers)
        and len(parents) == len(labels)
        and parents[:1] in ([], [0], [-1])
        and all(parent < child for child, parent in enumerate(parents[1:], 1))
        and all(len(column) == lines for column in columns.values())
        and all(owner < len(labels) for owner in columns["owners"])
        and all(1 <= number <= lines for number in code)
    ):
        raise ValueError
    return Markup(frozenset(code), fields["title"], labels, parents, **columns)
