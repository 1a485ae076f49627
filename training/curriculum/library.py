"""The training pages, sorted into what examples are made from."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from training.curriculum.clutter import Clutter
from training.curriculum.fragments import distractions, interruptions
from training.curriculum.languages import Language, Languages
from training.curriculum.lines import VITAL, Line, Lines, ancestors, content_of, lines_of
from training.labelled import Labelled
from training.sources.reading import MANUAL, Page

MOST_LINES = 1200
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "summary"})
_KIND_ODDS = {"forum": 4, "collection": 4, "listing": 4, "product": 4, "service": 2, MANUAL: 5}
"""Most pages are articles, which are soon learnt, so the other kinds are drawn more often."""


@dataclass(frozen=True, eq=False)
class Original:
    site: str
    kind: str
    language: Language
    title: str
    text: Lines
    html: Lines
    prose: str
    """The page's content, as plain text."""


class Library:
    def __init__(self, pages: Sequence[Page], stories: Mapping[str, Sequence[str]]) -> None:
        self.languages = Languages(stories)
        usable = [page for page in pages if _is_usable(page)]
        self.pages = [self._original(page) for page in usable]
        per_site = Counter(page.site for page in usable)
        per_source = Counter(page.source for page in usable)
        self.odds = [
            per_site[page.site] ** -0.5
            * per_source[page.source] ** -0.3
            * _KIND_ODDS.get(page.kind, 1)
            for page in usable
        ]
        """Large sites and sets are drawn less than their share."""

        self.alike: dict[tuple[str, str], list[Original]] = defaultdict(list)
        """By language and kind."""
        self.interruptions: dict[str, list[Lines]] = defaultdict(list)
        self.distractions: dict[str, list[Lines]] = defaultdict(list)
        self.threads: dict[str, list[list[list[str]]]] = defaultdict(list)
        """By language, the lines of each post of each thread."""
        self.manuals = [page for page in self.pages if page.kind == MANUAL]
        self.listings = [code for page in self.pages for code in _listings(page.html)[:3]]
        seen = Counter[str]()
        for page in self.pages:
            name = page.language.name
            seen[page.site] += 1
            if seen[page.site] > 3:
                continue
            self.alike[name, page.kind].append(page)
            if page.kind == "article":
                self.interruptions[name] += list(interruptions(page.html))[:4]
                self.distractions[name] += list(distractions(page.html))[:4]
            elif page.kind == "forum" and len(posts := _posts(page.html)) > 2:
                self.threads[name].append(posts)
        self.chinese = [page for page in self.pages if page.language.name.startswith("zho")]
        self.clutter = Clutter(
            (page.language.name.startswith("zho"), page.html) for page in self.pages
        )

    def _original(self, page: Page) -> Original:
        text, html = (self._lines(view) for view in (page.text, page.html))
        prose = "\n".join(html[n].text for n in content_of(html))
        title = page.html.markup.title if page.html.markup else ""
        return Original(page.site, page.kind, self.languages.of(prose), title, text, html, prose)

    def _lines(self, view: Labelled) -> Lines:
        lines = lines_of(view)
        start = max(0, content_of(lines)[0] - MOST_LINES // 2)
        return [
            line._replace(role=role)
            if line.junk == 1 and (role := self.languages.role_of(line.text))
            else line._replace(role=VITAL * _is_vital(line))
            for line in lines[start : start + MOST_LINES]
        ]


def _is_usable(page: Page) -> bool:
    """A page whose reference is not in it would teach that whole pages are junk."""
    least = 0.3 * len(page.row.get("reference", ""))
    return all(
        sum(
            len(line.strip())
            for line, junk in zip(view.lines, view.junk, strict=True)
            if junk < 0.5
        )
        > least
        for view in (page.text, page.html)
    )


def _is_vital(line: Line) -> bool:
    tags = (at.tag for at in islice(ancestors(line.element), 3))
    return line.junk < 0.5 and not _HEADINGS.isdisjoint(tags)


def _listings(lines: Lines) -> list[Lines]:
    runs = groupby(lines, lambda line: line.code and line.junk < 0.5)
    return [list(run)[:40] for is_code, run in runs if is_code]


def _posts(lines: Lines) -> list[list[str]]:
    runs = groupby(lines, lambda line: line.junk < 0.5)
    return [[line.text for line in run if line.text.strip()][:12] for own, run in runs if own]
