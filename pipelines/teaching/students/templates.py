"""Learns the template of each site whose pages were corrected."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from purify.pipelines.judges.builtin.sites.grouping import SAMPLE_PAGES
from purify.pipelines.judges.builtin.sites.outline import Outline
from purify.pipelines.judges.builtin.sites.template import learn_template
from purify.pipelines.judges.builtin.student.taught_sites import (
    LEAST_SHARE,
    LEAST_SHARED,
    TaughtSites,
    outline_at,
)
from purify.pipelines.teaching.students.lessons import Graded

_MOST_SITES = 40


def fit_sites(lessons: Sequence[Graded]) -> TaughtSites | None:
    pages = [
        each for each in lessons if each.lesson.asked is None and not each.lesson.document.section
    ]
    outlines = list(map(_labelled, pages))
    # One page cannot show what is template.
    groups = [x for x in _groups(outlines) if len(x) > 1 and any(pages[n].wrong.any() for n in x)]
    groups = sorted(groups, key=len, reverse=True)[:_MOST_SITES]
    samples = ([outlines[n] for n in group[:SAMPLE_PAGES]] for group in groups)
    return TaughtSites([learn_template(each, least=1) for each in samples]) if groups else None


def _labelled(lesson: Graded) -> Outline:
    labels = np.where(lesson.junk, np.float32(1), np.float32(-1))
    outline = outline_at(lesson.lesson.document, lesson.traits.places, labels)
    return outline._replace(chances=outline.chances.round())


def _groups(pages: Sequence[Outline]) -> list[list[int]]:
    """A page joins the group whose first page has enough of the same junk."""
    groups: list[list[int]] = []
    sizes: list[int] = []
    holders: dict[int, list[int]] = defaultdict(list)
    for number, page in enumerate(pages):
        junk = page.chances > 0.5
        elements = np.setdiff1d(page.ancestors[junk], page.ancestors[~junk])
        frame = {
            *np.concatenate(
                [page.texts[junk], page.openings[junk], page.elements[elements]]
            ).tolist()
        }
        shared = Counter(group for key in frame for group in holders.get(key, ()))
        group, count = next(iter(shared.most_common(1)), (0, 0))
        if count < LEAST_SHARED or count < LEAST_SHARE / 2 * min(sizes[group], len(frame)):
            group = len(groups)
            groups.append([])
            sizes.append(len(frame))
            for key in frame:
                holders[key].append(group)
        groups[group].append(number)
    return groups
