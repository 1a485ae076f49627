"""Writes content that looks like clutter, and that the references of articles often leave out."""

from random import Random

from purify.pipelines.core import markup as marks
from training.clean_texts import CleanTexts
from training.curriculum.languages import Language
from training.curriculum.lines import VITAL, Element, Line, Lines, moved

_CODE_BOXES = ("", "", "div highlight", "div code-block", "figure highlight", "div example", "div")
_QUESTIONS = (
    "h2 header>button", "h3>button toggle", "h3 accordion-title>button", "button question",
    "summary", "summary>h3", "dt", "dt>a", "h4 panel-title>a", "div title>span", "p>strong", "h3",
)  # fmt: skip
_FAQS = ("div accordion", "div faq", "section faqs", "div panel-group", "dl", "div", "div toggles")
_HEADINGS = ("h2", "h3", "h2>span headline", "div heading>h2", "div>h3", "h2>a anchor", "h4")
_REFERENCES = (
    "div reflist>ol references", "ol references", "div refs>ol", "section bibliography>ul", "ol",
    "ul sources", "div citations>ol",
)  # fmt: skip
_PRICES = ("div price>span", "p price>span amount", "div>span", "div product-price", "span money")
_AMOUNTS = ("${}.{}", "£{}.{}", "{},{} €", "€{},{}", "¥{}{}", "{}{} ₽", "USD {}.{}", "₹{}{}")


def nested(path: str, parent: Element | None) -> Element | None:
    """The last of the elements of `a>b>c`."""
    for label in filter(None, path.split(">")):
        parent = Element(label, parent)
    return parent


class Passages:
    """Writes in one page's language, and with its words."""

    def __init__(self, language: Language, prose: str, random: Random) -> None:
        self.language, self.random = language, random
        self.texts = CleanTexts(prose, random)

    def _chance(self, chance: float) -> bool:
        return self.random.random() < chance

    def _paragraph(self, parent: Element | None) -> Line:
        said = self.random.choices(self.texts.sentences, k=self.random.randint(1, 3))
        return Line(" ".join(said)[:600], 0, Element("p", parent))

    def _heading(self, path: str, text: str, parent: Element | None = None) -> Line:
        element = nested(path, parent)
        is_link = element is not None and element.tag in ("a", "button")
        flags = marks.ANCHOR * (self._chance(0.3) or (is_link and "button" not in path))
        return Line(text, 0, element, is_link, flags=flags, role=VITAL)

    def heading(self) -> Lines:
        return [self._heading(self.random.choice(_HEADINGS), self.texts.title(3))]

    def listings(self, real: list[Lines]) -> Lines:
        """The steps of a tutorial, whose listings may be much alike."""
        lines: Lines = []
        box, heading = self.random.choice(_CODE_BOXES), self.random.choice(["", "", *_HEADINGS])
        code, is_repeated = self._code(real), self._chance(0.3)
        for _ in range(self.random.choice([1, 1, 2, 3, 5])):
            if heading:
                lines.append(self._heading(heading, self.texts.title(3)))
            if self._chance(0.5):
                lines.append(self._paragraph(None))
            elif self._chance(0.7):
                lines.append(Line(self.texts.phrase(6).capitalize() + ":", 0, Element("p")))
            changed = [line._replace(text=self.texts.phrase(3)) for line in code[-1:]]
            code = code[:-1] + changed if is_repeated and lines else self._code(real)
            lines += moved(code, None, nested(box, None))
        return lines

    def _code(self, real: list[Lines]) -> Lines:
        if real and self._chance(0.65):
            texts = [line.text for line in self.random.choice(real)]
        else:
            makers = [self.texts.source, self.texts.source, self.texts.log, self.texts.settings]
            texts = self.random.choice(makers)()[:40]
        if self._chance(0.15):  # What it printed.
            texts += ["", *self.texts.table(self.random.choice([" | ", " │ ", "   "]), 25)]
        pre = self.random.choice(["pre", "pre", "pre language-code", "pre hljs", "pre prettyprint"])
        token = self.random.choice(["span", "span token comment", "span token string", "span n"])
        inner = self.random.choice(["", "code", f"code>{token}", token])
        element = nested(f"{pre}>{inner}", None)
        pieces = self.random.randint(1, 9) if "span" in inner else 0
        return [Line(text, 0, element, 0, pieces, code=True) for text in texts]

    def questions(self) -> Lines:
        box, path = Element(self.random.choice(_FAQS)), self.random.choice(_QUESTIONS)
        item = "details" if "summary" in path else self.random.choice(["div item", "div card", ""])
        body = self.random.choice(["div collapse>div body", "div answer", "div content", "dd", ""])
        lines = [self._heading("h2", self.texts.title(3), box)] * self._chance(0.4)
        for _ in range(self.random.randint(2, 9)):
            holder = nested(item, box)
            text = self.texts.phrase(4).capitalize() + " " + self.texts.phrase(5)
            lines.append(self._heading(path, text + "?？"[self.texts.han], holder))
            answer = self._paragraph(inner := nested(body, holder))
            lines.append(answer._replace(element=inner) if body and "div" in path else answer)
        return lines

    def references(self) -> Lines:
        """Works cited, mostly as links that lead away."""
        title = self.language.say("notes", self.random)
        lines = [self._heading(self.random.choice(_HEADINGS), title)]
        listed = nested(self.random.choice(_REFERENCES), None)
        form = self.random.choice(["{}. ^ ", "{}. ↑ ", "{}. ", "[{}] ", ""])
        inner = self.random.choice(["span reference-text>cite citation", "cite", "span", "p", ""])
        for number in range(1, self.random.choice([2, 4, 8, 15, 40]) + 1):
            name, year = self.texts.title(2), self.random.randint(1950, 2025)
            work, source = self.texts.title(9), self.texts.title(3)
            ending = self.random.choice(
                [f" {number} ({year % 9}): 1–{year % 90}.", "", " ISBN 0-19."]
            )
            text = f'{form.format(number)}{name} ({year}). "{work}". {source}.{ending}'
            linked = self._chance(0.7) * len(work) / len(text)
            element = nested(f"li>{inner}" + ">a external" * (linked > 0.3), listed)
            flags = marks.ANCHOR * (len(form) > 5) + marks.OUTWARD * (linked > 0)
            lines.append(Line(text, 0, element, linked, self.random.randint(1, 9), flags))
        return lines

    def price(self) -> Lines:
        form, whole = self.random.choice(_AMOUNTS), round(500 ** self.random.random())
        text = form.format(whole, self.random.choice(["99", "00", "50", "95"]))
        if self._chance(0.2):
            text = f"~~{form.format(whole + 5, '00')}~~ {text}"
        element = nested(self.random.choice(_PRICES), None)
        return [Line(text, 0, element, 0, self.random.randint(1, 3), role=VITAL)]
