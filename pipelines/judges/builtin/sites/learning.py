"""Learns sites from samples of their pages."""

import base64
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from purify.pipelines.core.document import Document
from purify.pipelines.core.sections import is_long
from purify.pipelines.core.site import Site
from purify.pipelines.judges.builtin.kinds.classifier import kind_of
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.slight_frames import reconsidered
from purify.pipelines.judges.builtin.sites.grouping import LEAST_PAGES, Group, by_folder, by_host
from purify.pipelines.judges.builtin.sites.outline import Outline, outline_of
from purify.pipelines.judges.builtin.sites.template import frame_rows, template_of


class Observation(NamedTuple):
    outline: Outline
    is_html: bool
    is_page: bool
    is_plain: bool
    """Whether the judge, seeing this text alone, takes it for a page, and for plainly one."""


Observe = Callable[[list[int]], dict[int, Observation]]
"""Reads the pages that a group's indexes stand for. Those that it cannot are left out."""


def observe(document: Document, kind: str | None) -> Observation | None:
    if document.parts or document.layout or is_long(document) or not document.text.strip():
        return None
    (chances,) = PageScorer().chances([document])
    taken_as = reconsidered(document, kind_of(document, kind), chances)
    is_html, is_page = document.markup is not None, taken_as.name == "page"
    return Observation(outline_of(document, chances), is_html, is_page, taken_as.is_plain)


class Sites:
    """Learns those of one stretch of a corpus after another, and remembers only the last."""

    def __init__(self) -> None:
        self._last: dict[str, Site] = {}

    @property
    def known(self) -> Container[str]:
        return self._last

    def of_stretch(self, groups: Iterable[Group], read: Observe) -> Iterator[tuple[Site, Group]]:
        groups, last, self._last = list(groups), self._last, {}
        # Learn a known site again only from at least as many pages as before.
        known = {name: site.sampled for name, site in last.items()}
        new = [x for x in groups if len(x.sample) >= max(LEAST_PAGES, known.get(x.name, 0))]
        seen = read(sorted({index for group in new for index in group.sample}))
        for group in new:
            if site := learn_site(group, [seen[n] for n in group.sample if n in seen]):
                last[group.name] = site
        for group in groups:
            if group.name in last:
                self._last[group.name] = last[group.name]
                yield last[group.name], group


def learn_site(group: Group, sample: Sequence[Observation]) -> Site | None:
    """None if the pages share no frame. Documents that share passages are no site."""
    is_html = 2 * sum(each.is_html for each in sample) >= len(sample)
    sample = [each for each in sample if each.is_html == is_html]
    template = (
        template_of([each.outline for each in sample]) if len(sample) >= LEAST_PAGES else None
    )
    if template is None:
        return None
    is_plain = 2 * sum(each.is_plain for each in sample) >= len(sample)
    # What text files in a folder share may be the labels of a form, so that is no frame.
    is_web = is_html or group.is_host
    pages = sum(
        x.is_page or (is_web and bool(frame_rows(x.outline, template).any())) for x in sample
    )
    if 2 * pages < len(sample):
        return None
    encoded = base64.b64encode(template.tobytes()).decode()
    return Site(group.name, len(sample), is_html, is_plain, encoded)


def in_sites(
    documents: Sequence[Document],
    places: Sequence[tuple[str | None, str | None]],
    sites: Sites,
    kind: str | None,
) -> list[Document]:
    """Each with its site, for documents that are all at hand. A place is an address and a path."""
    outlines: dict[int, Outline] = {}

    def read(wanted: list[int]) -> dict[int, Observation]:
        observed = {n: seen for n in wanted if (seen := observe(documents[n], kind))}
        outlines.update((n, seen.outline) for n, seen in observed.items())
        return observed

    found = list(documents)
    groups = [
        *by_host([url for url, _ in places], sites.known),
        *by_folder([path for _, path in places]),
    ]
    for site, group in sites.of_stretch(groups, read):
        for index in group.members:
            found[index] = found[index].in_site(site, outlines.get(index))
    return found
