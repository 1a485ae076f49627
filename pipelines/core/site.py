"""What was learnt of a site, as it travels with its pages."""

from typing import NamedTuple

STRETCH_BYTES, STRETCH_PAGES = 48 << 20, 20_000
"""How much of a stream of pages is held back, so that its sites can be learnt first."""


class Site(NamedTuple):
    name: str
    """Its host or folder."""
    sampled: int
    """How many pages it was learnt from."""
    is_html: bool
    is_plain: bool
    """Whether most of them were plainly pages, each by itself."""
    template: str
    """In base 64."""
