"""What one round of teaching has learnt. Its parts apply in the order that they stand here."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Flags, Floats, Hashes, Ints, find
from purify.pipelines.judges.builtin.pages.features.tokens import BUCKET_BITS
from purify.pipelines.judges.builtin.pages.guards import guarded_lines
from purify.pipelines.judges.builtin.student.head import Head
from purify.pipelines.judges.builtin.student.keys import Sites, keys_of
from purify.pipelines.judges.builtin.student.margins import chances_at, margins_of, overruled
from purify.pipelines.judges.builtin.student.taught_sites import TaughtSites
from purify.pipelines.judges.builtin.student.traits import Traits

_CUE_CHANCE = 0.98


@dataclass(frozen=True, eq=False)
class Cues:
    """The buckets of words, and pairs of words, that decide a line alone."""

    dropping: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    keeping: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    guarded: bool = True
    """Whether they leave code alone."""

    @cached_property
    def _table(self) -> Ints:
        table = np.zeros(1 << BUCKET_BITS, np.uint8)
        table[self.keeping], table[self.dropping] = 1, 2
        return table

    def of_rows(self, traits: Traits) -> Ints:
        """2 if a word deletes the row, else 1 if a word keeps it, else 0."""
        if not (len(self.dropping) or len(self.keeping)):
            return np.zeros(len(traits.places), np.uint8)
        return np.maximum.reduceat(self._table.take(traits.grams).ravel(), 2 * traits.starts)


@dataclass(frozen=True, eq=False)
class Adapter:
    """A linear model of a line's very words, and of its place on a site that was taught."""

    keys: Hashes
    """In order."""
    weights: Floats
    sites: Sites

    def shifts(self, traits: Traits, is_page: bool) -> Floats:
        at, found = find(self.keys, keys_of(traits, self.sites, is_page))
        shifts = np.zeros(at.shape, np.float32)
        shifts[found] = self.weights[at[found]]
        return shifts.sum(axis=1)  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Round:
    cues: Cues = field(default_factory=Cues)
    head: Head | None = None
    sites: TaughtSites | None = None
    adapter: Adapter | None = None

    def amend(
        self, document: Document, traits: Traits, verdict: Verdict, threshold: float
    ) -> Verdict:
        """`threshold` is the one that gave the verdict."""
        verdict = self.cued(document, traits, verdict, threshold)
        before = margins_of(verdict, traits.places, threshold)
        after = self.moved(document, traits, verdict, before)
        if self.adapter:
            after = after + self.adapter.shifts(traits, verdict.kind == "page")
        turned = (after > 0) != (before > 0)
        places, after = traits.places[turned], after[turned]
        return overruled(verdict, places, chances_at(after, threshold), places[after > 0])

    def cued(
        self, document: Document, traits: Traits, verdict: Verdict, threshold: float
    ) -> Verdict:
        cues = self.cues.of_rows(traits)
        if cues.any():
            cues *= self._unguarded(document, traits)
        places = traits.places[cues > 0]
        chances = np.where(cues[cues > 0] == 2, _CUE_CHANCE, 1 - _CUE_CHANCE).astype(np.float32)
        return overruled(verdict, places, chances, places[chances > threshold])

    def moved(
        self, document: Document, traits: Traits, verdict: Verdict, margins: Floats
    ) -> Floats:
        """The margins after the head, which moves only pages, and the sites."""
        if not (self.head or self.sites) or not (free := self.free_rows(document, traits)).any():
            return margins
        if self.head and verdict.kind == "page":
            margins = np.where(free, self.head.moved(document, traits, margins), margins)
        if self.sites:
            # This round's pages may have had no such line, and its template would undo the lesson.
            free &= ~np.isin(traits.places + 1, list(verdict.overruled))
            margins = np.where(free, self.sites.moved(document, traits.places, margins), margins)
        return margins

    def free_rows(self, document: Document, traits: Traits) -> Flags:
        """Those that are neither cued nor code."""
        free: Flags = (self.cues.of_rows(traits) == 0) & self._unguarded(document, traits)
        return free

    def _unguarded(self, document: Document, traits: Traits) -> Flags:
        return ~(guarded_lines(document)[traits.places] & self.cues.guarded)
