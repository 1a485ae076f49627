"""Articles as they are copied from a feed or a blog, and documents whose edges look alike."""

from random import Random

from training.documents.material import (
    CONTENT,
    EITHER,
    JUNK,
    Bodies,
    Body,
    Labelled,
    Line,
    content,
    wrapped,
    written,
)

_MENU = [
    "Home",
    "About",
    "Blog",
    "Log in",
    "Sign up",
    "Search",
    "Menu",
    "Contact",
    "Privacy Policy",
    "Terms of Use",
    "Subscribe",
    "Share",
    "Cookie Settings",
]
_HAN_MENU = "首页,登录,注册,搜索,关于我们,联系我们,隐私政策,用户协议,分享到,订阅,导航".split(",")  # noqa: SIM905
_ORNAMENTS = (
    "{}",
    "{}",
    "{}",
    "{}",
    "【{}】",
    "— {} —",
    "▼ {} ▼",
    "👇{}👇",
    "· {} ·",
    "{}~",
    "{}！",
)


class _Writer:
    def __init__(self, body: Body, random: Random) -> None:
        self.body, self.random = body, random
        self.is_markdown = random.random() < 0.55
        self._own = {"site": body.filled("{site}", random)}

    def some(self, sort: str, label: int, *counts: int) -> list[Line]:
        random, lines = self.random, []
        for form in random.sample(
            written("posts")[f"{sort} {self.body.language}"], random.choice(counts)
        ):
            line = self.body.filled(form, random, self._own)
            if label == JUNK and self.body.language == "zh":
                line = random.choice(_ORNAMENTS).format(line)
            if self.is_markdown:
                titles = sort in ("onward", "sources", "titles")
                marks = (
                    ["{}", "**{}**", "## {}", "### {}"]
                    if titles
                    else ["{}", "{}", "{}", "**{}**", "> {}"]
                )
                line = random.choice(marks + ["## {}"] * (len(line) < 16)).format(line)
            lines += [(line, label), *self.image(0.25 * (label == JUNK))]
        return lines

    def image(self, chance: float) -> list[Line]:
        return [("![](https://example.org/a.png)", EITHER)] * (
            self.is_markdown and self.random.random() < chance
        )

    def listed(self, label: int) -> list[Line]:
        random = self.random
        form = random.choice(["{t}", "{t}", "- {t}", "* {t}", "{n}. {t}", "● {t}", "[{n}] {t}"])
        link = (
            "[{}](https://example.org/s/1)" if self.is_markdown and random.random() < 0.85 else "{}"
        )
        ends = ["", "", "", "？", "！"] if self.body.language == "zh" else ["", "", "", "", "?"]
        groups = random.random() < 0.2
        mark = random.choice(["", "## "]) * self.is_markdown
        lines: list[Line] = []
        for n in range(1, 1 + round(2 * 40 ** random.random() ** 2)):
            if groups and n % 5 == 1:
                lines.append((mark + self.body.title(random, 2), label))
            title = self.body.title(random, random.choice([5, 9, 14])) + random.choice(ends)
            lines += [(form.format(n=n, t=link.format(title)), label), *self.image(0.1)]
        return lines

    def menu(self) -> list[Line]:
        random = self.random
        labels = random.sample(
            _HAN_MENU if self.body.language == "zh" else _MENU, random.randint(3, 7)
        )
        labels = [f"[{label}](/a)" if self.is_markdown else label for label in labels]
        return [
            (line, JUNK) for line in random.choice([" | ", " · ", "\n"]).join(labels).split("\n")
        ]


def outlined(bodies: Bodies, random: Random) -> Labelled:
    """A CV, a FAQ or a plan, whose headings and items are a site's words."""
    body = bodies.one("pages", "pages zh", "mixed")
    labels = random.sample(_HAN_MENU if body.language == "zh" else _MENU, random.randint(2, 6))
    lines = [body.title(random)]
    for label in labels:
        lines += [
            label,
            *(
                random.choice([body.title(random), random.choice(body.paragraphs)])
                for _ in range(random.randint(1, 4))
            ),
        ]
    return Labelled(content(lines), "outlined", body.origin)


def post(bodies: Bodies, random: Random) -> Labelled:
    body = bodies.one(
        "pages",
        "pages",
        "books",
        "pages zh",
        "pages zh",
        "pages zh",
        "mixed",
        "mixed zh",
        "mixed zh",
    )
    write = _Writer(body, random)
    text = content(body.paragraphs[: random.choice([8, 20, 50, 150, 400])])
    for line in write.some("content", CONTENT, 0, 0, 1, 2, 3):
        text.insert(random.choice([len(text), random.randint(0, len(text))]), line)
    for _ in range(random.randint(0, 6)):
        at = random.randint(0, len(text))
        heading = "## " * write.is_markdown + body.title(random)
        text[at:at] = random.choice([write.image(1), content([heading] * (at < len(text)))])
    title = content(["# " * write.is_markdown + body.title(random, 9)] * (random.random() < 0.8))
    sources = (write.some("sources", CONTENT, 1) + write.listed(CONTENT)) * (random.random() < 0.3)
    credits = write.some("credits", CONTENT, 0, 0, 1, 2, 3)
    if is_plain := random.random() < 0.3:
        if random.random() < 0.3:  # Reading that a document recommends on the way is part of it.
            at = random.randint(0, len(text) // 2)
            text[at:at] = (write.some("onward", CONTENT, 1) + write.listed(CONTENT)) * (
                len(text) > 15
            )
        if random.random() < 0.2:  # A policy's own headings.
            title = write.some("titles", CONTENT, 1)
            text[-1:-1] = write.some("titles", CONTENT, 1) * (len(text[-1][0]) > 60)
        if random.random() < 0.25:  # It lists the site's other pages, and then goes on.
            listed = content(
                "* " + label for line, _ in write.menu() for label in line.split(" | ")
            )
            at = max(0, len(text) - random.randint(1, 4))
            text[at:at] = write.some("titles", CONTENT, 1) + listed
        menus = [write.menu() * (random.random() < 0.25) for _ in range(2)]
        lines = [*menus[0], *title, *text, *sources, *credits, *menus[1]]
    else:
        above = [
            title,
            write.some("head", JUNK, 0, 1, 1, 2, 3),
            write.some("credits", CONTENT, 0, 1, 2),
        ]
        below = [
            credits,
            write.some("foot", JUNK, 0, 1, 1, 2, 4),
            write.some("foot", JUNK, 0, 0, 1, 3),
        ]
        lead = write.some("onward", JUNK, 1) + write.some("foot", JUNK, 0, 0, 0, 1)
        if random.random() < 0.3:  # A plea leads the list, or a heading of the site's own does.
            lead = (
                write.some("foot", JUNK, 1, 2) + [(body.title(random, 2), JUNK)] * write.is_markdown
            )
        below += [(lead + write.listed(JUNK)) * (random.random() < 0.55)]
        random.shuffle(below)
        below.insert(random.choice([0, 0, 0, 1]), sources)
        if random.random() < 0.3:  # An advertisement, of which only the calls to act are plain.
            advertised = write.some("advertised", JUNK, 1, 2, 4, 6)
            advertised += [(body.title(random, 12), EITHER) for _ in range(random.randint(0, 3))]
            calls = [write.some("foot", JUNK, *counts) for counts in ((1,), (0, 1, 1, 2))]
            below.append(calls[0] + advertised + calls[1])
        if random.random() < 0.1:  # The post itself may end in a list, which no plea leads.
            text += write.listed(CONTENT)
        if random.random() < 0.15:
            text.insert(random.randint(0, len(text)), write.some("foot", EITHER, 1)[0])
        if random.random() < 0.3:
            random.shuffle(above)
        menus = [write.menu() * (random.random() < 0.15) for _ in range(2)]
        if random.random() < 0.03:
            word = "第 {} 章" if body.language == "zh" else "Chapter {}."
            links = (f"{word.format(number)} {body.title(random)}" for number in (3, 5))
            below = [[("\t\t".join(links), JUNK)]]
        lines = [line for part in (menus[0], *above, text, *below, menus[1]) for line in part]
    width = 72 * (body.language == "en" and random.random() < 0.15)
    lines = [
        (part, label) for line, label in lines for part in wrapped(line, width * (label == CONTENT))
    ]
    gap = [("", CONTENT)] * (write.is_markdown or random.random() < 0.3)
    return Labelled(
        [x for line in lines for x in (line, *gap)], "article" if is_plain else "post", body.origin
    )
