"""Makes documents with nothing to delete, of the kinds that web pages do not teach."""

# The word lists read best as strings.
# ruff: noqa: SIM905

import re
import sysconfig
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

_CLAUSE = re.compile(r"[^.,;:!?，。；：！？、\n]{4,}[.,;:!?，。；：！？、]?")
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_NAMES = "Anna Ben Carla Dev Elena Frank Grace Hugo Ines Jo Kim Lee Maya Omar Priya Sam Tom".split()
_HAN_NAMES = "小王 老李 张伟 陈静 刘洋 记者 主持人 医生 妈妈 甲 乙 问 答".split()
_REPLIES = "ok|Yes.|No.|Thanks!|sure|Why?|See you|lol|Got it.|Hi|Good morning|Right.|Me too".split(
    "|"
)
_HAN_REPLIES = "好的|好。|谢谢！|嗯|为什么？|明天见|收到|你好|是的。|没问题".split("|")
_SUBJECTS = (
    "Copyright,Copyright law,Advertisement,Advertising,Cookies,Home,Privacy,Share prices"
    ",Sponsored research,Next,Contact,Subscribers"
).split(",")
_HAN_SUBJECTS = "版权,版权法,广告,广告行业,首页,隐私,分享,关注".split(",")
_GREETINGS = ("Hi {},", "Dear {},", "Hello,", "Hi all,", "{},", "Notes", "TODO", "To do:", "Agenda")
_FAREWELLS = (
    "Thanks,",
    "Best regards,",
    "Cheers,",
    "Sincerely,",
    "Love,",
    "See you soon.",
    "Best,",
)
_SECTIONS = (
    "Installation Usage Features Examples License Contributing Overview Requirements Introduction"
    " Configuration Summary Notes References Ingredients Method Abstract Conclusion Changelog"
).split()
_CONTACTS = (
    "Email us at {word}@example.com.", "You can reach me at {name}@{word}.org", "Call {number}.",
    "My number is {number}", "Write to {word}@{name}.com and we will reply within a day.",
    "See www.{word}.com for the details.", "Contact {name} on {number} if you have questions.",
    "Sign in, then click Settings.", "Yes, you can unsubscribe at any time.",
)  # fmt: skip
_HAN_CONTACTS = (
    "请发邮件到 help@example.com。", "我的电话是{number}", "有问题请联系{name}，电话{number}。",
    "登录后点击“设置”即可。",
)  # fmt: skip
_COMMANDS = ("pip install {}", "npm install {}", "make test", "cd {}", "{} --help", "import {}")


class CleanTexts:
    """Each kind is made from the words of one reference text, so it comes in every language."""

    def __init__(self, reference: str, random: Random) -> None:
        self.random = random
        self.paragraphs = [line for line in reference.split("\n") if line.strip()] or ["Yes."]
        start = random.randrange(len(self.paragraphs))
        text = "\n".join(self.paragraphs[start:] + self.paragraphs[:start])[:4000]
        self.han = text.count("，") + text.count("。") > text.count(" ") / 10
        self.sentences = [s.strip() for s in _SENTENCE.split(text) if len(s.strip()) > 8] or [text]
        self.clauses = [clause.strip() for clause in _CLAUSE.findall(text)] or [text]
        self.words = re.findall(r"[^\W\d]{2,3}" if self.han else r"[^\W\d]{3,}", text) or ["word"]

    def any(self) -> list[str]:
        kinds: list[Callable[[], list[str]]] = [
            *(self.excerpt, self.excerpt, self.prose, self.prose, self.prose, self.note, self.note),
            *(self.poem, self.poem, self.chat, self.items, self.markdown, self.markdown),
            *(self.log, self.settings, self.table, self.source),
        ]
        return self.random.choice(kinds)()

    def _some(self, most: int, least: int = 1) -> range:
        """A range of random length, in which short lengths are likelier."""
        return range(round(least * (most / least) ** self.random.random()))

    def _case(self, *cases: Callable[[str], str]) -> Callable[[str], str]:
        return self.random.choice(cases)

    def phrase(self, most: int = 4) -> str:
        start = self.random.randrange(len(self.words))
        words = self.words[start : start + self.random.randint(1, most)]
        return ("" if self.han else " ").join(words)

    def title(self, most: int = 6) -> str:
        return self._case(str.title, str.capitalize, str.capitalize, str.upper)(self.phrase(most))

    def _name(self) -> str:
        return self.random.choice(_HAN_NAMES if self.han else _NAMES)

    def _paragraph(self, most: int = 5) -> str:
        start = self.random.randrange(len(self.sentences))
        if self.random.random() < 0.06:
            # Teach that a sentence about cookies or advertising is not itself junk.
            subject = self.random.choice(_HAN_SUBJECTS if self.han else _SUBJECTS)
            rest = self.sentences[start]
            return subject + rest[2:] if self.han else f"{subject} {rest.partition(' ')[2]}"
        return ("" if self.han else " ").join(self.sentences[start : start + len(self._some(most))])

    def _said(self, usual: list[str]) -> str:
        """In a note or a talk, an address is something that was said, and no footer."""
        if self.random.random() > 0.07:
            return self.random.choice(usual)
        return self.random.choice(_HAN_CONTACTS if self.han else _CONTACTS).format(
            word=self.phrase(1).lower(), name=self._name(), number="555-010-2030"
        )

    def _heading(self) -> list[str]:
        lines = [self.title()]
        if self.random.random() < 0.2:
            lines.append(self.random.choice(["", "by ", "— "]) + self._name())
        return [*lines, *[""] * self.random.randint(0, 1)] if self.random.random() < 0.5 else []

    def _number(self) -> str:
        return str(round(10 ** self.random.uniform(0, 4), self.random.choice([None, None, 2])))

    def _year(self) -> str:
        return str(self.random.randint(1950, 2025))

    def _amount(self) -> str:
        return self.random.choice(["{}%", "${}", "{} kg", "-{}", "{} €"]).format(self._number())

    def _label(self) -> str:
        """Often a word that no vocabulary has, as the names in a real table are."""
        word = self.phrase(1)
        return self.random.choice([word, word[::-1], self.phrase(2)]).capitalize()

    def excerpt(self) -> list[str]:
        start = self.random.randrange(len(self.paragraphs))
        gap = [""] * self.random.randint(0, 1)
        chosen = self.paragraphs[start : start + len(self._some(30))]
        return [line for paragraph in chosen for line in (paragraph, *gap)]

    def prose(self) -> list[str]:
        lines, gap = self._heading(), [""] * self.random.randint(0, 1)
        story, most = self.random.random() < 0.3, self.random.choice([1, 2, 6])
        for number in self._some(14):
            if self.random.random() < 0.06:
                chapter = (
                    f"第{'一二三四五'[number % 5]}章 " if self.han else f"Chapter {number + 1} "
                )
                lines += [self.random.choice([chapter, chapter + self.title(), "* * *"]), *gap]
            spoken = self.random.choice([*self.clauses, *(_HAN_REPLIES if self.han else _REPLIES)])
            quoted = self.random.choice(["“{}”", '"{}"']).format(spoken)
            lines += [
                quoted if story and self.random.random() < 0.5 else self._paragraph(most),
                *gap,
            ]
        return lines

    def poem(self) -> list[str]:
        lines, stanza = self._heading(), self.random.choice([2, 3, 4, 4, 6, 99])
        case = self._case(str.capitalize, str.capitalize, str)
        bare, most = self.random.random() < 0.4, self.random.randint(3, 10)
        refrain = self.random.random() < 0.2
        verses: list[str] = []
        for number in self._some(40, 3):
            verse = case(" ".join(self.random.choice(self.clauses).split()[:most]))
            if self.han:
                verse = verse[:most] + "，。"[number % 2]
            verses.append(self.random.choice(verses) if refrain and number % 3 == 2 else verse)
            lines.append(verses[-1].rstrip(".,;，。") if bare else verses[-1])
            lines += [""] * (number % stanza == stanza - 1)
        return lines

    def chat(self) -> list[str]:
        form = self.random.choice(
            ["{n}：{s}" if self.han else "{n}: {s}"] * 4
            + ["[{t}] {n}: {s}", "{t} <{n}> {s}", "{n} ({t}): {s}", "{n}\n{s}\n"]
            + ["{q}: {s}", "{u}: {s}"]
            + ["{i}\n00:{t},000 --> 00:{t},900\n{s}\n", "- {s}", "{s}"]
        )  # fmt: skip
        names = [self._name() for _ in range(self.random.randint(2, 3))]
        case = self._case(str, str, str.upper, str.lower)
        lines = self._heading()
        for turn in self._some(40, 2):
            said = self._said(
                self.random.choice(
                    [self.sentences, self.clauses, _HAN_REPLIES if self.han else _REPLIES]
                )
            )
            lines += form.format(
                n=case(names[turn % len(names)]), s=said, t=f"10:{turn + 10}", i=turn + 1,
                q="QA"[turn % 2], u=("User", "Assistant")[turn % 2],
            ).split("\n")  # fmt: skip
        return lines

    def note(self) -> list[str]:
        gap = [""] * self.random.randint(0, 1)
        said = self.random.choice([self.sentences, self.clauses, self.clauses])
        case = self._case(str.capitalize, str)
        body = [case(self._said(said)) for _ in self._some(5)]
        if self.random.random() < 0.4:
            body = [
                case(self.phrase(6)) + self.random.choice(["", ".", f" {self._number()}"])
                for _ in body
            ]
        if self.random.random() < 0.5:
            return body
        if self.han:
            return [
                f"{self._name()}：",
                *gap,
                *body,
                *gap,
                self.random.choice(["此致", "谢谢！", "祝好"]),
                self._name(),
            ]
        greeting = self.random.choice(_GREETINGS).format(self._name())
        return [greeting, *gap, *body, *gap, self.random.choice(_FAREWELLS), self._name()]

    def items(self) -> list[str]:
        form = self.random.choice(
            ["- {s}", "* {s}", "{i}. {s}", "{s}", "{n} {s}", "- [ ] {s}", "{s}: {n}"]
        )
        case, most = (
            self.random.choice([str.lower, str.capitalize]),
            self.random.choice([1, 2, 4, 8]),
        )
        intro = [self._paragraph(1)] if self.random.random() < 0.3 else self._heading()
        return intro + [
            form.format(s=case(self.phrase(most)), i=n + 1, n=self._number())
            for n in self._some(25, 2)
        ]

    def markdown(self) -> list[str]:
        name = self.random.choice(self.words).lower()
        lines = [f"# {self.random.choice([name, self.title()])}", ""]
        if self.random.random() < 0.2:
            lines += [f"[![{self.phrase(2)}](a.svg)](b)" for _ in self._some(3)] + [""]
        for number in self._some(16, 2):
            if number and self.random.random() < 0.5:
                title = self.random.choice([self.title(), self.random.choice(_SECTIONS)])
                lines += [f"{'#' * self.random.randint(2, 3)} {title}", ""]
                if title == "License":
                    lines += [self.random.choice(["MIT", "Apache-2.0", "See [LICENSE](a)."]), ""]
                    continue
            command = self.random.choice(_COMMANDS).format(name)
            lines += self.random.choice(
                [
                    *([self._paragraph(3)] for _ in range(5)),
                    [f"{self.phrase()} [{self.phrase()}](a) `{name}` {self._paragraph(1)}"],
                    [f"- {self.phrase(6)}" for _ in self._some(6, 2)],
                    [f"{n + 1}. {self.random.choice(self.clauses)}" for n in self._some(5, 2)],
                    [f"- [{self.title()}](a): {self.phrase(8)}" for _ in self._some(4)],
                    ["```", command, "```"], [f"    {command}"], [f"> {self._paragraph(1)}"],
                    [f"![{self.phrase()}](a.png)"], self.table("|")[:7], ["---"],
                ]
            )  # fmt: skip
            lines.append("")
        return lines

    def log(self) -> list[str]:
        form = self.random.choice(
            [
                "2024-03-{d} 10:{d}:{d} {level} {said}",
                "[{level}] {said}",
                "{level}:{word}:{said}",
                "2024-03-{d}T10:{d}:{d}Z {level} [{word}] {said} {word}={n}",
                "Mar {d} 10:{d}:{d} host {word}[{d}]: {said}",
                '10.0.{d}.{d} - - [{d}/Mar/2024:10:{d}:{d} +0000] "GET /{word} HTTP/1.1" 200 {n}',
            ]
        )  # fmt: skip
        return [
            form.format(
                d=10 + n % 20, level=self.random.choice(["INFO", "INFO", "WARN", "ERROR", "DEBUG"]),
                said=self.phrase(7), word=self.phrase(1).lower(), n=self._number(),
            )
            for n in self._some(60, 2)
        ]  # fmt: skip

    def settings(self) -> list[str]:
        section, entry = self.random.choice(
            [
                ("{}:", "  {}: {}"),
                ("[{}]", "{} = {}"),
                ("# {}", "{}={}"),
                ('"{}": {{', '  "{}": "{}",'),
            ]
        )
        lines = []
        for _ in self._some(6):
            lines.append(section.format(self.phrase(1).lower()))
            for _ in self._some(7):
                value = self.random.choice([self._number(), "true", self.phrase(3), "/var/data"])
                lines.append(entry.format(self.phrase(2).lower().replace(" ", "_"), value))
            lines += [""] * self.random.randint(0, 1)
        return lines

    def table(self, between: str | None = None, most: int = 30) -> list[str]:
        between = between or self.random.choice([",", ",", "\t", ";", "|", "    "])
        labels = [self._label, self._label, self._label, self._year, self._name]
        values = [self._number, self._number, self._amount, self._year, self._label, self.phrase]
        makers = [self.random.choice(labels), *self.random.choices(values, k=len(self._some(6)))]
        rows = [[self.phrase(1).capitalize() for _ in makers]]
        rows += [[make() for make in makers] for _ in self._some(most, 2)]
        if between != "|":
            return [between.join(row) for row in rows]
        rows.insert(1, ["---"] * len(makers))
        return [f"| {' | '.join(row)} |" for row in rows]

    def source(self) -> list[str]:
        lines = self.random.choice(_modules()).read_text("utf-8", "replace").split("\n")
        start = self.random.choice([0, self.random.randrange(len(lines))])
        return lines[start : start + len(self._some(120, 4))]


@cache
def _modules() -> list[Path]:
    return sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
