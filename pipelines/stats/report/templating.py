"""The Jinja environment of the report and the web pages. Every value is escaped."""

import re
from collections.abc import Mapping
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from purify.pipelines.core.cuts import parts
from purify.pipelines.options.model import OPTIONS
from purify.pipelines.stats.counts import describe_counts

TEMPLATES = "purify.pipelines.stats.report.templates"

_DECIDERS = {
    "local": "built-in",
    "llm": "model",
    "rule": "rule",
    "selector": "selector",
    "repeated": "repeated",
    "trim": "glued ad",
    "blank": "extra blank",
    "user": "you",
}
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_SCRIPTS = {
    "han": re.compile("[\u3400-\u9fff]"),
    "kana": re.compile("[\u3041-\u30fa]"),
    "hangul": re.compile("[\uac00-\ud7a3]"),
    "simplified": re.compile("[这个们来时为说国会对发学过后现经开关网闻页]"),
    "traditional": re.compile("[這個們來時為說國會對發學過後現經開關網聞頁]"),
}


def make_environment(*more_packages: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name, "") for name in (*more_packages, TEMPLATES)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        number="{:,}".format,
        counted=counted,
        further_counts=lambda counts: describe_counts(dict(counts)),
        percent=percent,
        size=size,
        dollars=dollars,
        decider=decider,
        settings=settings,
        language=language,
        parts=parts,
    )
    return environment


def to_text(page: str) -> str:
    """Without what UTF-8 or HTML cannot carry."""
    return _UNWRITABLE.sub("\ufffd", page)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Only none and all are written as 0% and 100%."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.{int(unit != 'B' and count < 9.95)}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def dollars(amount: float | None, about: str = "") -> str:
    """In whole cents. `about` goes before an amount that is neither nothing nor less than one."""
    if amount is None:
        return "Unknown"
    words = "under $0.01" if 0 < amount < 0.01 else f"{about if amount else ''}${amount:,.2f}"
    return Markup('<data value="{}">{}</data>').format(amount, words)


def decider(by: str, is_taught: object = False) -> str:
    """A student's deletions are stored under the name of the judge that it amends."""
    return "student" if is_taught and by == "local" else _DECIDERS.get(by, by)


def settings(values: Mapping[str, Any]) -> dict[str, str]:
    """The options that are not at their defaults, in words, by their labels."""
    found = {}
    for option in OPTIONS:
        value = values.get(option.name)
        if value is None or value == option.default or value in ("", [], ()):
            continue
        if option.is_switch:
            value = "Yes" if value else "No"
        words = "\n".join(value) if option.repeatable else str(value)
        found[option.label] = (option.choices or {}).get(words, words)
    return found


def language(text: str) -> str:
    """The tag that picks the right glyphs for Chinese, Japanese or Korean; else "", for unknown."""
    start = text[:4000]
    if start.isascii():
        return ""
    found = {name: len(script.findall(start)) for name, script in _SCRIPTS.items()}
    if 20 * (found["han"] + found["kana"] + found["hangul"]) < len(start):
        return ""
    if found["hangul"] > found["han"]:
        return "ko"
    if 5 * found["kana"] > found["han"]:
        return "ja"
    return "zh-Hant" if found["traditional"] > found["simplified"] else "zh-Hans"
