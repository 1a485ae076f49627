"""Tells which lessons are pages of one site, and learns each site's landmarks and template."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from purify.pipelines.judges.builtin.sites.grouping import SAMPLE_PAGES
from purify.pipelines.judges.builtin.sites.outline import Outline
from purify.pipelines.judges.builtin.sites.template import learn_template
from purify.pipelines.judges.builtin.student.keys import Sites
from purify.pipelines.judges.builtin.student.taught_sites import (
    LEAST_SHARE,
    LEAST_SHARED,
    TaughtSites,
    outline_at,
)
from purify.pipelines.teaching.students.lessons import Graded

Groups = Sequence[Sequence[int]]
"""For each site, the indexes of its lessons."""

_MOST_SITES = 40
_USUAL = 0.5
"""A landmark is on at least this share of its site's pages."""


def group_by_site(lessons: Sequence[Graded]) -> Groups:
    """A page joins the group whose first page has enough of the same junk."""
    groups: list[list[int]] = []
    sizes: list[int] = []
    holders: dict[int, list[int]] = defaultdict(list)
    for number, page in enumerate(map(_labelled, lessons)):
        junk = page.chances > 0.5
        elements = np.setdiff1d(page.ancestors[junk], page.ancestors[~junk])
        keys = np.concatenate([page.texts[junk], page.openings[junk], page.elements[elements]])
        frame = set(keys.tolist())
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


def fit_templates(lessons: Sequence[Graded], groups: Groups) -> TaughtSites | None:
    """Of the sites whose pages were corrected. One page cannot show what is template."""
    sites = [list(filter(_is_whole, (lessons[n] for n in group))) for group in groups]
    sites = [pages for pages in sites if len(pages) > 1 and any(x.wrong.any() for x in pages)]
    sites = sorted(sites, key=len, reverse=True)[:_MOST_SITES]
    samples = (list(map(_labelled, pages[:SAMPLE_PAGES])) for pages in sites)
    return TaughtSites([learn_template(each, least=1) for each in samples]) if sites else None


def find_landmarks(lessons: Sequence[Graded], groups: Groups) -> Sites:
    """The lines that only one site usually has. Those of a single page are its junk."""
    found = []
    for group in groups:
        first = lessons[group[0]]
        counts = Counter(line for n in group for line in set(lessons[n].traits.text.tolist()))
        usual = {line for line, count in counts.items() if count >= max(2, _USUAL * len(group))}
        found.append(usual if len(group) > 1 else set(first.traits.text[first.junk].tolist()))
    claims = Counter(line for lines in found for line in lines)
    own = ([line for line in lines if claims[line] == 1] for lines in found)
    pairs = sorted((line, site) for site, lines in enumerate(filter(None, own)) for line in lines)
    landmarks = np.array([line for line, _ in pairs], np.uint64)
    return Sites(landmarks, np.array([site for _, site in pairs], np.int32))


def _is_whole(graded: Graded) -> bool:
    return graded.lesson.asked is None and not graded.lesson.document.section


def _labelled(lesson: Graded) -> Outline:
    labels = np.where(lesson.junk, np.float32(1), np.float32(-1))
    outline = outline_at(lesson.lesson.document, lesson.traits.places, labels)
    return outline._replace(chances=outline.chances.round())
