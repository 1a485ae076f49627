"""The templates of the sites that a student was taught, in which labels take the scores' place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.arrays import Floats, Hashes, Ints
from purify.pipelines.judges.builtin.pages.network import log_odds
from purify.pipelines.judges.builtin.sites.outline import Outline, outline_of
from purify.pipelines.judges.builtin.sites.signs import corrected
from purify.pipelines.judges.builtin.sites.template import Template, frame_of
from purify.pipelines.judges.builtin.student.margins import MOST, chances_at

LEAST_SHARED, LEAST_SHARE = 4, 0.4
"""How much of a site's frame a page must have to be taken for one of its pages."""


def outline_at(page: Document, places: Ints, margins: Floats) -> Outline:
    chances = np.zeros(len(page.lines), np.float32)
    chances[places] = chances_at(margins.clip(-MOST, MOST), 0.5)
    return outline_of(page, chances)


@dataclass(frozen=True, eq=False)
class TaughtSites:
    templates: Sequence[Template] = ()

    @cached_property
    def _frames(self) -> tuple[Hashes, Ints]:
        """Their keys, and each key's template."""
        frames = list(map(frame_of, self.templates))
        return np.concatenate(frames), np.arange(len(frames)).repeat(list(map(len, frames)))

    def moved(self, page: Document, places: Ints, margins: Floats) -> Floats:
        """The margins of the lines at `places`, by the template that the page has, if any."""
        outline, (keys, owners) = outline_at(page, places, margins), self._frames
        has = np.isin(keys, np.concatenate([outline.texts, outline.openings, outline.elements]))
        shared, sizes = (np.bincount(owners, x, len(self.templates)) for x in (has, None))
        best = int((shares := (shared >= LEAST_SHARED) * shared / np.maximum(sizes, 1)).argmax())
        if shares[best] < LEAST_SHARE:
            return margins
        found = np.zeros(len(page.lines), np.float32)
        found[places] = margins
        found[outline.places] = log_odds(corrected(outline, self.templates[best], "taught"))
        return found[places].clip(-MOST, MOST)
