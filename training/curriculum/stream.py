"""The endless stream of examples that the built-in model is trained on."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from random import Random

from training.curriculum.fragments import prose_in
from training.curriculum.languages import Language
from training.curriculum.library import MOST_LINES, Library, Original
from training.curriculum.lines import (
    Element,
    Line,
    Lines,
    ancestors,
    as_html,
    as_text,
    content_of,
    continued,
    inserted,
    rooted,
)
from training.curriculum.manuals import Frames, renamed
from training.curriculum.passages import Passages
from training.curriculum.renderings import as_markdown, respaced, with_other_cells
from training.curriculum.tidy_texts import TidyTexts
from training.curriculum.translation import Translator
from training.curriculum.variations import parts_of, plainer, shortened, with_gaps
from training.curriculum.writer import Writer
from training.labelled import Labelled, to_examples
from training.network.fitting import Example
from training.sources.reading import MANUAL

_RECENT = 1500
"""How many examples wait to be seen a second time."""
_FORMS = {"html": 42, "text": 36, "markdown": 15, "respaced": 7}
"""How often a page comes in each form."""


class Curriculum:
    def __init__(self, library: Library, seed: int) -> None:
        self.library, self.random = library, Random(seed)
        self.tidy = TidyTexts(library, self.random)
        self.translator = Translator((page.prose for page in library.pages), self.random)

    def __iter__(self) -> Iterator[Example]:
        odds = list(accumulate(self.library.odds))
        recent: list[Example] = []
        while True:
            (page,) = self.random.choices(self.library.pages, cum_weights=odds)
            for example in self._examples(page):
                yield example
                # Making an example costs as much as learning from it, so it comes again later.
                recent.append(example)
            while len(recent) > _RECENT:
                place = self.random.randrange(len(recent))
                recent[place], recent[-1] = recent[-1], recent[place]
                yield recent.pop()

    def _examples(self, page: Original) -> list[Example]:
        return to_examples([self.example(page)])

    def example(self, page: Original) -> Labelled:
        if self._chance(0.25):
            return self.tidy.cleaned(page) if self._chance(0.25) else self.tidy.short(page)
        (form,) = self.random.choices(list(_FORMS), list(_FORMS.values()))
        if page.kind == MANUAL and self._chance(0.3):
            form = "html"
        lines, title = self._varied(page, page.text if form == "text" else page.html)
        share = (0.18 if form == "html" else 0.3) * (1.5 if page.kind == "forum" else 1)
        if page.language.spaced and self.library.languages.told and self._chance(share):
            language = self.library.languages.draw(self.random)
            if page.kind == "article" and content_of(lines) and self._chance(0.3):
                lines, title = self.translator.with_story(lines, language)
            else:
                lines, title = self.translator.translated(lines, title, language)
        if form == "html":
            return as_html(lines, title)
        if form == "markdown":
            lines = as_markdown(lines, title, self.random)
        else:
            lines = with_other_cells(lines, self.random)
        if form == "respaced":
            if self._chance(0.15):  # Several pages in one file.
                lines = lines + self.random.choice(self.library.pages).html
            lines = respaced(lines, self.random)
        return as_text(lines[: 2 * MOST_LINES])

    def samples(self, page: Original) -> list[Labelled]:
        """What the vocabulary is chosen from."""
        return [as_text(page.text), as_html(page.html, page.title), self.example(page)]

    def phrases(self) -> list[Labelled]:
        """Each language's phrases, twice over with other names in them."""
        return [
            as_text(
                [
                    Line(language.say(role, self.random, which=(n + 0.5) / len(said)), 1)
                    for role, said in language.phrases.items()
                    for n in range(len(said))
                ]
            )
            for language in [*self.library.languages.all.values()] * 2
        ]

    def _chance(self, chance: float) -> bool:
        return self.random.random() < chance

    def _language(self, page: Original) -> Language:
        return page.language if page.language.phrases else self.library.languages.all["eng"]

    def _writer(self, page: Original) -> Writer:
        return Writer(self._language(page), page.prose, self.random)

    def _varied(self, page: Original, lines: Lines) -> tuple[Lines, str]:
        title, threads = page.title, self.library.threads[page.language.name]
        if page.kind == MANUAL:
            return self._manual(page, lines), title
        is_thread = page.kind == "forum"
        if threads and self._chance(0.2 if is_thread else 0.05):
            lines, title = self._thread(page, lines)
            is_thread = True
        is_small = self._chance(0.14)
        if (is_thread or page.kind == "article") and self._chance(0.75 if is_small else 0.17):
            lines = shortened(lines, self.random)
        if self._chance(0.2):
            lines = self._transplanted(page, lines)
        if is_small:
            lines = self._small(page, lines)
        if page.kind == "article" and not is_thread:
            lines = self._with_additions(page, lines)
        if not is_thread:
            lines = self._with_passages(page, lines)
        if self._chance(0.3 if is_thread or is_small else 0.15):
            role = self.random.choice(
                ["consent", "consent", "appeal", *["welcome"] * 4 * is_thread]
            )
            lines = self._around(lines, self._writer(page).notice(role))
        if (found := self.library.distractions[page.language.name]) and self._chance(0.15):
            lines = self._around(lines, self.random.choice(found))
        if not is_small and self._chance(0.4):
            lines = with_gaps(lines, self.random)
        return lines, title

    def _manual(self, page: Original, lines: Lines) -> Lines:
        """There are few manuals, so each page is made over until its site cannot be told."""
        is_html = any(line.element for line in lines)
        frames = Frames(self._language(page), page.prose, self.random)
        head, content, foot = parts_of(lines)
        if self._chance(0.35):
            lines = frames.around(content if is_html else [one for one in content if one.text])
        elif self._chance(0.4):
            other = self.random.choice(self.library.manuals)
            head, _, foot = parts_of(other.html if is_html else other.text)
            lines = head + content + foot
        if self._chance(0.15):
            lines = shortened(lines, self.random)
        if self._chance(0.2) and (own := content_of(lines)):
            other = self.random.choice(self.library.manuals)
            more = parts_of(other.html if is_html else other.text)[1]
            start = self.random.randrange(len(more))
            lines = continued(lines, own[-1], rooted(more[start : start + 80]))
        lines = self._with_passages(page, lines)
        if self._chance(0.3) and prose_in(content) > 150 and (own := content_of(lines)):
            lines = inserted(lines, own[0] + 1, frames.navboxes())
        if self._chance(0.2):
            lines = with_gaps(lines, self.random)
        return renamed(lines, frames.texts.words, self.random) if self._chance(0.6) else lines

    def _with_passages(self, page: Original, lines: Lines) -> Lines:
        """With content of the kinds that look like clutter."""
        is_manual = page.kind in (MANUAL, "documentation")
        chances = {
            "listings": 0.3 if is_manual else 0.07 * (page.kind == "article"),
            "questions": 0.05,
            "references": 0.03 * (is_manual or page.kind == "article"),
            "heading": 0.15,
            "price": 0.6 if page.kind == "product" else 0.01,
        }
        wanted = [name for name, chance in chances.items() if self._chance(chance)]
        if not wanted or len(content_of(lines)) < 3:
            return lines
        write = Passages(self._language(page), page.prose, self.random)
        for name in wanted:
            own = content_of(lines)
            after = self.random.choice([self.random.choice(own[1:]), own[-1]])
            if name == "listings":
                lines = continued(lines, after, write.listings(self.library.listings))
            elif name == "questions":
                lines = continued(lines, after, write.questions())
            elif name == "references":
                lines = continued(lines, own[-1], write.references())
            elif name == "heading":
                above = [
                    a for a, b in pairwise(own) if len(lines[b].text) > 100 and not lines[b].code
                ]
                for line in sorted(self.random.sample(above, min(3, len(above))), reverse=True):
                    lines = continued(lines, line, write.heading())
            elif any(at.tag == "h1" for at in ancestors(lines[own[0]].element)):
                lines = continued(lines, own[0], write.price())
        return lines

    def _small(self, page: Original, lines: Lines) -> Lines:
        if self._chance(0.5):
            return plainer(lines, self.random)
        writer, lines = self._writer(page), parts_of(lines)[1]
        return inserted(inserted(lines, len(lines), writer.foot()), 0, writer.head())

    def _around(self, lines: Lines, part: Lines) -> Lines:
        """With `part` somewhere before or after the content."""
        head, _, foot = parts_of(lines)
        before, after = self.random.randint(0, len(head)), self.random.randint(0, len(foot))
        return inserted(
            lines, self.random.choice([0, before, len(lines) - after, len(lines)]), part
        )

    def _posts(self, page: Original) -> list[list[str]]:
        posts = self.random.choice(self.library.threads[page.language.name])
        brief = self.random.choice([1, 2, 12, 12])
        return [post[:brief] for post in posts[: self.random.choice([3, 4, 6, 10, 20])]]

    def _thread(self, page: Original, lines: Lines) -> tuple[Lines, str]:
        """A forum's thread in place of the page's content."""
        head, _, foot = parts_of(lines)
        if prose_in(foot) > 400:  # It may hold readers' comments, which would be like the posts.
            foot = foot[-15:]
        first, *posts = self._posts(page)
        title = " ".join(first).strip()[:80]
        if page.kind == "article" and self._chance(0.4):  # A first post may be an essay.
            title, *essay = page.prose.split("\n")[: self.random.randint(4, 20)]
            title, posts = title[:80], [[line for line in essay if line.strip()], *posts]
        thread = self._writer(page).thread(posts, as_comments=False)
        return inserted(head + foot, len(head), [Line(title, 0, Element("h1")), *thread]), title

    def _transplanted(self, page: Original, lines: Lines) -> Lines:
        """The page's content, with the head or the foot of another like it."""
        others = self.library.alike[page.language.name, page.kind] or [page]
        parts, draw = list(parts_of(lines)), self.random.random()
        is_html = any(line.element for line in parts[1])
        for end, chosen in ((0, draw < 0.6), (-1, draw > 0.3)):
            if chosen:
                drawn = [one for one in self.random.choices(others, k=2) if one is not page]
                ends = [parts_of(one.html if is_html else one.text)[end] for one in drawn]
                parts[end] = max(ends, key=prose_in, default=parts[end])
        return [line for part in parts for line in part]

    def _with_additions(self, page: Original, lines: Lines) -> Lines:
        """With what may come within an article, or just after it."""
        own, name = content_of(lines), page.language.name
        if len(own) < 3:
            return lines
        parts: list[tuple[int, Lines]] = []
        if self.library.threads[name] and self._chance(0.1):
            comments = self._writer(page).thread(self._posts(page), as_comments=True)
            parts.append(
                (min(len(lines), own[-1] + self.random.choice([1, 1, 2, 4, 8, 12])), comments)
            )
        if self._chance(0.06):
            parts.append((own[-1] + 1, self._writer(page).endnotes()))
        if self._chance(0.16):
            place = self.random.choice([self.random.choice(own[2:]), own[-1] + 1])
            parts.append((place, self._writer(page).data()))
        for _ in range(self.random.randint(1, 3) if self._chance(0.2) else 0):
            found = self.library.interruptions[name]
            is_real = len(found) > 20 and self._chance(0.65)
            part = self.random.choice(found) if is_real else self._writer(page).interruption()
            parts.append((self.random.choice(own[1:]), part))
        for place, part in sorted(parts, key=lambda pair: -pair[0]):
            lines = inserted(lines, place, part)
        return lines
