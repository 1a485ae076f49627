"""Writes parts of pages that the training sets have too few of."""

from random import Random

from purify.pipelines.core import markup as marks
from training.clean_texts import CleanTexts
from training.curriculum.languages import Language
from training.curriculum.lines import Element, Line, Lines

_NOTICES = {
    "consent": (
        "div cookie-banner", "div cookie-notice", "div consent", "div gdpr", "section cookies",
        "div cmp", "div privacy-banner", "div modal", "dialog", "div", "div overlay popup",
    ),
    "appeal": (
        "div paywall", "div newsletter", "aside subscribe", "div modal", "div promo", "dialog",
        "div donation", "div alert", "div banner", "div popup", "div",
    ),
    "welcome": ("div notice", "div banner", "div announcement", "div alert", "div welcome", "div"),
}  # fmt: skip
_DIALOG_ROLES = (" dialog", " dialog", " dialog", " alertdialog", " region", "", "")
_ENDNOTES = (
    ("div footnotes doc-endnotes", "li doc-endnote fn"), ("section doc-endnotes", "li fn"),
    ("section footnotes", "li footnote-item"), ("div footnotes", "li"), ("div endnotes", "li"),
    ("aside footnote-list", "li doc-footnote"), ("div references", "li cite-note"),
    ("div doc-endnotes", "li doc-endnote"), ("section doc-bibliography", "li"),
)  # fmt: skip
_POSTS = ("post", "message", "topic-post", "post", "reply", "answer", "item", "entry", "css-kq")
_COMMENTS = ("comment", "comment", "comment", "comment-item", "reply", "response", "item", "css-kq")
_BODIES = ("content", "body", "text", "message-body", "post-content", "cooked", "wrapper", "")


class Writer:
    """Writes in one page's language, and with its words."""

    def __init__(self, language: Language, prose: str, random: Random) -> None:
        self.language, self.random = language, random
        self.texts = CleanTexts(prose, random)

    def _chance(self, chance: float) -> bool:
        return self.random.random() < chance

    def _say(self, role: str) -> str:
        return self.language.say(role, self.random, self.texts.words)

    def _junk(self, role: str, label: str, parent: Element | None) -> Line:
        element = Element(label, parent)
        return Line(self._say(role), 1, element, element.tag in ("a", "button"), role=role)

    def _row(self, role: str, label: str, parent: Element, count: int) -> Lines:
        """Links or buttons, on one line or on a line each."""
        lines = [self._junk(role, label, parent) for _ in range(count)]
        if self._chance(0.5):
            return lines
        text = " ".join(line.text for line in lines)
        return [lines[0]._replace(text=text, pieces=count, role="")]

    def _menu(self, role: str, parent: Element) -> Lines:
        listed = Element("ul", parent)
        links = (Element("li", listed) for _ in range(self.random.randint(2, 7)))
        return [self._junk(role, "a", link) for link in links]

    def head(self) -> Lines:
        return self._menu("menu", Element(self.random.choice(["nav", "header", "div menu"])))

    def foot(self) -> Lines:
        lines, box = [], Element(self.random.choice(["aside", "div related"]))
        if self._chance(0.6):
            lines.append(self._junk("related", "h3", box))
            for _ in range(self.random.randint(1, 4)):
                lines.append(Line(self._headline(), 1, Element("a", Element("p", box)), 1))
        footer = Element(self.random.choice(["footer", "div footer"]))
        lines += self._menu("legal", footer) * self._chance(0.8)
        return [*lines, self._junk("copyright", "p", footer)]

    def _headline(self) -> str:
        between = "" if self.texts.han else " "
        return between.join(self.random.choices(self.texts.words, k=7)).capitalize()

    def notice(self, role: str) -> Lines:
        """A cookie dialog, an appeal or a forum's welcome."""
        box = Element(self.random.choice(_NOTICES[role]) + self.random.choice(_DIALOG_ROLES))
        inner = Element("div " + self.random.choice(_BODIES), box) if self._chance(0.5) else box
        lines = []
        if role == "consent" and self._chance(0.7):
            lines.append(self._junk("consent title", self.random.choice(["h2", "h3", "p"]), inner))
        most = len(self.language.phrases[role])
        for _ in range(self.random.randint(1, min(most, 6 if role == "consent" else 3))):
            said = dict.fromkeys(self._say(role) for _ in range(self.random.randint(1, 3)))
            line = self._junk(role, "p", inner)
            linked = 0.15 if self._chance(0.25) else 0
            lines.append(line._replace(text=" ".join(said), linked=linked))
            if self._chance(0.15) and self.language.spaced:  # A line may break after a link.
                words = lines.pop().text.split(" ")
                cut = self.random.randint(1, max(1, len(words) - 1))
                for part, share in (words[:cut], 0.5), (words[cut:], 0):
                    lines.append(line._replace(text=" ".join(part), linked=share, role=""))
        if self._chance(0.8):
            buttons = "consent buttons" if role == "consent" else "menu"
            lines += self._row(buttons, "button", box, self.random.randint(1, 3))
        return lines

    def interruption(self) -> Lines:
        """What a site puts between an article's paragraphs."""
        draw, sentence = self.random.random(), self.random.choice(self.texts.sentences)[:160]
        if draw < 0.35:
            caption = Element("figcaption", Element("figure"))
            return [Line(f"{sentence} {self._say('credit')}", 1, caption, flags=marks.IMAGE)]
        if draw < 0.7:
            link = Element("a", Element(self.random.choice(["p", "div related", "strong"])))
            return [Line(f"{self._say('teaser')} {self._headline()}", 1, link, 0.85, 2)]
        role = self.random.choice(["advert", "advert", "appeal", "share"])
        return [self._junk(role, self.random.choice(["p", "div ad", "div", "span"]), None)]

    def endnotes(self) -> Lines:
        outer, item = self.random.choice(_ENDNOTES)
        box = Element(outer)
        lines = [Line(self._say("notes"), 0, Element("h2", box))] if self._chance(0.4) else []
        listed, back = Element("ol", box), self.random.choice([" ↩", " ↩︎", ""])
        form, wrapped = self.random.choice(["{}. ", "{}. ", "[{}] ", ""]), self._chance(0.6)
        for number in range(1, self.random.choice([2, 3, 4, 6, 12]) + 1):
            text = self.random.choice(self.texts.sentences + self.texts.clauses)
            if self._chance(0.4):
                year, page = self.random.randint(1950, 2025), self.random.randint(1, 300)
                text = f"{self.texts.title()}, {self.texts.phrase(7)}, {year}, p. {page}."
            element = Element("p", Element(item, listed)) if wrapped else Element(item, listed)
            text = form.format(number) + text + back
            flags = marks.ANCHOR * bool(back)
            lines.append(Line(text, 0, element, bool(back) / len(text), 1 + bool(back), flags))
        return lines

    def data(self) -> Lines:
        """A table or a list, within an article or at its end."""
        heading = Line(self.texts.title(4), 0, Element(self.random.choice(["h2", "h3"])))
        return [heading] * self._chance(0.5) + (
            self._list() if self._chance(0.4) else self._table()
        )

    def _list(self) -> Lines:
        listed, most = Element("ul"), self.random.choice([2, 2, 4, 8])
        form = self.random.choice(["{a}", "{a}", "{n} {a}", "{a} {n}", "{a}: {n} {b}", "{a} – {c}"])
        is_linked, lines = "{c}" in form and self._chance(0.5), []
        for _ in range(self.random.randint(3, 25)):
            name, number = self.texts.phrase(most).capitalize(), round(300 ** self.random.random())
            unit, said = self.texts.phrase(1), self.random.choice(self.texts.clauses)[:90]
            text = form.format(a=name, n=number, b=unit, c=said)
            linked = is_linked * min(0.5, len(name) / len(text))
            lines.append(Line(text, 0, Element("li", listed), linked, 1 + is_linked))
        return lines

    def _table(self) -> Lines:
        body = Element("tbody", Element("table"))
        rows = self.texts.table("\t", most=self.random.choice([12, 30, 100, 200]))
        return [
            Line(row, 0, Element("tr", body), 0, row.count("\t") + 1, marks.ROW) for row in rows
        ]

    def thread(self, posts: list[list[str]], *, as_comments: bool) -> Lines:
        """The same posts are a forum's content, or junk under an article."""
        name = self.random.choice(_COMMENTS if as_comments else _POSTS)
        box = Element(f"{self.random.choice(['div', 'section', 'ol'])} {name}s")
        tag, body = self.random.choice(["div", "li", "article"]), self.random.choice(_BODIES)
        profile = ["profile"] * (0 if as_comments else self.random.choice([0, 0, 1, 2, 4]))
        head = [self.random.choice(["", "", "byline"]), *profile, *["date"] * self._chance(0.9)]
        seed, actions = self.random.random(), self.random.randint(0, 3)
        users = [self.texts.title(1) + self.random.choice(["", "", "7"]) for _ in range(4)]
        lines = [self._junk("comments", "h3", box)] if as_comments and self._chance(0.8) else []
        for number, post in enumerate(posts):
            if number == 1 and not as_comments and self._chance(0.12):
                lines.append(self._junk("comments", "h3", box))
            element = Element(f"{tag} {name} {('odd', 'even')[number % 2] * (seed < 0.3)}", box)
            meta, inner = Element("div meta author", element), Element(f"div {body}", element)
            for place, role in enumerate(head):
                user = Line(self.random.choice(users), 1, Element("a user", meta), 1)
                if role:
                    # Each post has the same phrases, with other numbers and names.
                    text = self.language.say(role, self.random, users, seed * (place + 1) % 1)
                    user = Line(text, 1, Element("span", meta))
                lines.append(user._replace(flags=marks.IMAGE * (place == 0 and seed < 0.7)))
            for text in post:
                lines.append(Line(text, as_comments, Element("p", inner) if seed > 0.3 else inner))
            foot = Element("div actions", element)
            for place in range(actions):
                text = self.language.say("actions", self.random, users, (seed + place / 4) % 1)
                lines.append(Line(text, 1, Element("a", foot), 1, role="actions"))
        return lines
