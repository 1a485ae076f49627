"""Makes pages of other manuals from the few that the training sets have."""

from random import Random

from purify.pipelines.core import markup as marks
from training.clean_texts import CleanTexts
from training.curriculum.languages import Language
from training.curriculum.lines import Element, Line, Lines, ancestors, moved, rooted
from training.curriculum.passages import nested

_CONTENTS = (
    "main", "div content", "div body", "article", "div", "div main", "section content", "",
    "div page>div text", "div container>div row>div col", "main>article", "div document",
)  # fmt: skip
_SIDEBARS = ("nav", "div sidebar", "aside", "div menu", "div left", "nav sidebar", "div", "div toc")
_PAGERS = ("div navheader", "div navigation", "nav", "div header", "div pager", "div", "p nav")
_NAVBOXES = ("div navbar", "div navbox", "div menu", "div dropdown", "nav", "div nav-links")
_LANDMARKS = frozenset({"main", "article", "section", "nav", "aside", "header", "footer"})


def renamed(lines: Lines, words: list[str], random: Random) -> Lines:
    """As another generator would name the same elements."""
    labels: dict[str, str] = {}
    copies: dict[Element | None, Element | None] = {None: None}
    share, is_old = random.uniform(0.3, 1), random.random() < 0.3

    def rename(label: str) -> str:
        tag, _, names = label.partition(" ")
        if names and random.random() < share:
            names = random.choice(["", "", random.choice(words).lower()])
        return f"{'div' if is_old and tag in _LANDMARKS else tag} {names}".strip()

    for line in lines:
        if line.element not in copies:
            for at in reversed([at for at in ancestors(line.element) if at not in copies]):
                if at.label not in labels:
                    labels[at.label] = rename(at.label)
                copies[at] = Element(labels[at.label], copies[at.parent])
    return [line._replace(element=copies[line.element]) for line in lines]


class Frames:
    """Writes what a manual puts around a page."""

    def __init__(self, language: Language, prose: str, random: Random) -> None:
        self.language, self.random = language, random
        self.texts = CleanTexts(prose, random)

    def _chance(self, chance: float) -> bool:
        return self.random.random() < chance

    def around(self, content: Lines) -> Lines:
        content = moved(rooted(content), None, nested(self.random.choice(_CONTENTS), None))
        head: Lines = []
        foot: Lines = []
        if self._chance(0.5):
            head.append(Line(self.texts.title(3), 1, nested("div header>a", None), 1))
        if self._chance(0.5):
            sidebar = self.links(self.random.choice(_SIDEBARS), content)
            (head if self._chance(0.7) else foot).extend(sidebar)
        if self._chance(0.3):
            trail = self.random.choice([" » ", " > ", " / "]).join(map(self.texts.title, [2, 2, 3]))
            head.append(Line(trail, 1, nested("div breadcrumb>a", None), 0.7, 5))
        if self._chance(0.75):
            titles, seed = [self._title(), self._title(), self._title()], self.random.random()
            head += self._pager(titles, seed, is_head=True) * self._chance(0.7)
            foot = self._pager(titles, seed, is_head=False) + foot
        if self._chance(0.5):
            said = self.language.say("copyright", self.random, self.texts.words)
            foot.append(Line(said, 1, nested(self.random.choice(["footer>p", "div footer"]), None)))
        return head + content + foot

    def navboxes(self) -> Lines:
        """Menus that stand inside the content, under its title."""
        label, count = self.random.choice(_NAVBOXES), self.random.choice([1, 1, 2, 4])
        return [line for _ in range(count) for line in self.links(label, [])]

    def links(self, label: str, content: Lines) -> Lines:
        """To other pages, and to the headings of `content`."""
        is_table = self._chance(0.25)
        listed = nested(f"{label}>{'div>table>tbody' if is_table else 'ul'}", None)
        count = round(3 * 40 ** self.random.random())
        texts = [self.texts.phrase(3) for _ in range(count)]
        texts = self.random.choice([texts, [text.replace(" ", "_") for text in texts]])
        texts[count // 2 : count // 2] = [line.text for line in content if _is_heading(line)][:30]
        path, plain = "tr>td>a" if is_table else "li>a", self.random.choice([0, 0.1, 0.25])
        lines = []
        for text in texts:
            is_link = not self._chance(plain)
            lines.append(Line(text, 1, nested(path if is_link else path[:-2], listed), is_link))
        return lines

    def _title(self) -> str:
        number = f"{self.random.randint(1, 30)}.{self.random.randint(1, 12)}. "
        return number * self._chance(0.6) + self.texts.title(4)

    def _pager(self, titles: list[str], seed: float, *, is_head: bool) -> Lines:
        """`seed` chooses the form, which the head and the foot share."""
        before, after, up, home, *_ = self.language.phrases["pager"]
        box = Element(_PAGERS[int(seed * 1000) % len(_PAGERS)])
        if seed < 0.45:
            body = nested("table>tbody", box)
            rows = [(f"{before}\t{up}\t{after}", 1.0), (f"{titles[0]}\t{home}\t{titles[1]}", 0.1)]
            if is_head:
                rows = [(f"{before}\t{titles[2]}\t{after}", 0.25)]
            if seed < 0.15:  # Arrows in place of words.
                rows = [(f"\t{titles[2]}" if is_head else f"{titles[0]}\t\t{titles[1]}", 0)]
            flags = marks.ROW + marks.IMAGE * (seed < 0.15) + marks.RULE * (not is_head)
            return [Line(row, 1, Element("tr", body), share, 3, flags) for row, share in rows]
        if seed < 0.7:
            text = f"{after}: {titles[0]}, {before}: {titles[1]}, {up}: {titles[2]} [{home}]"
            return [Line(text, 1, nested("p>a", box), 0.7, 8, marks.RULE * (not is_head))]
        texts = (
            [before, titles[0], after, titles[1]]
            if seed < 0.9
            else [f"← {titles[0]} {titles[1]} →"]
        )
        if not is_head and self._chance(0.5):
            texts.insert(0, self.language.phrases["pager"][-1])
        return [Line(text, 1, nested("div>a", box), 1) for text in texts]


def _is_heading(line: Line) -> bool:
    return any(at.tag in ("h2", "h3") for at in list(ancestors(line.element))[:2])
