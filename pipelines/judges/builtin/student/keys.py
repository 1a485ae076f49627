"""The keys under which a student keeps what it has learnt of a line."""

from dataclasses import dataclass

import numpy as np

from purify.pipelines.judges.builtin.arrays import Flags, Hashes, Ints, find
from purify.pipelines.judges.builtin.student.traits import Traits, mix

LEAST_LANDMARKS, LEAST_SHARE = 4, 0.2
"""How many of a site's landmarks a page must have to be taken for one of its pages."""
SPECIFIC, GENERAL = 4, 8
"""The keys' first SPECIFIC columns can be learnt from one lesson, and hold for any text.

Those up to GENERAL need lessons from several sites. The rest hold only on the site that taught
them.
"""
MARKUP = 5
"""The last of those are of the markup."""

_NEAR = 4


@dataclass(frozen=True, eq=False)
class Sites:
    """A site is known by its landmarks: lines, such as its menu's, that its pages share."""

    landmarks: Hashes
    """In order."""
    owners: Ints
    """Each one's site, from 0."""

    def recognise(self, traits: Traits) -> tuple[int | None, Flags]:
        """The page's site, and which of its rows are that site's landmarks."""
        at, found = find(self.landmarks, traits.text)
        if not found.any():
            return None, found
        counts = np.bincount(self.owners[np.unique(at[found])])
        site = int(counts.argmax())
        if counts[site] < max(LEAST_LANDMARKS, LEAST_SHARE * np.count_nonzero(self.owners == site)):
            return None, found
        return site, found & (self.owners[at] == site)


def keys_of(traits: Traits, sites: Sites, is_page: bool) -> Hashes:
    """A row of keys for each row of traits. 0 is no key."""
    before, after = _shifted(traits.text, 1), _shifted(traits.text, -1)
    is_short = traits.words < 3
    specific = [
        traits.text * ~is_short,
        traits.opening,
        traits.longer_opening,
        mix(traits.opening, traits.ending),
    ]
    # Keep these keys apart by kind, since a page's shapes and places say nothing about a book.
    kind = 1 + is_page
    general = [
        mix(kind, trait)
        for trait in (
            *(traits.text * is_short, traits.first, traits.ending, traits.container),
            *(mix(traits.element, traits.container), before, after, _shifted(traits.opening, 1)),
        )
    ]
    site, is_landmark = sites.recognise(traits)
    of_site = [] if site is None else _of_site(traits, is_landmark, before, after)
    columns = np.stack([*specific, *general, *(mix(kind, (site or 0) + 1, x) for x in of_site)], 1)
    return mix(np.arange(1, columns.shape[1] + 1, dtype=np.uint64), columns)


def _of_site(traits: Traits, is_landmark: Flags, before: Hashes, after: Hashes) -> list[Hashes]:
    above, rows_below = _nearest(traits.text, is_landmark)
    below, rows_above = (each[::-1] for each in _nearest(traits.text[::-1], is_landmark[::-1]))
    between = ~is_landmark
    return [
        *(traits.text, traits.first, traits.opening, traits.ending),
        mix(traits.first, traits.size),
        *(before, after, _shifted(traits.opening, 1), _shifted(traits.opening, -1)),
        # A template puts the same kind of text between the same two landmarks on every page.
        *(above * between, below * between, mix(above, below) * between),
        *(mix(above, traits.size) * between, mix(below, traits.size) * between),
        *(
            mix(above, rows_below * (rows_below <= _NEAR)),
            mix(below, rows_above * (rows_above <= _NEAR)),
        ),
        *(traits.path, traits.element, traits.container, mix(traits.element, traits.container)),
        mix(traits.path, traits.size),
    ]


def _shifted(values: Hashes, rows: int) -> Hashes:
    moved = np.roll(values, rows)
    moved[slice(rows) if rows > 0 else slice(rows, None)] = 0
    return moved


def _nearest(text: Hashes, is_landmark: Flags) -> tuple[Hashes, Hashes]:
    """For each row, the last landmark before it, and how many rows back that is."""
    rows = np.arange(len(text))
    last = np.maximum.accumulate(np.where(is_landmark, rows, -1))
    last = np.concatenate([[-1], last[:-1]])
    return np.where(last < 0, np.uint64(1), text[last]), (rows - last).astype(np.uint64)
