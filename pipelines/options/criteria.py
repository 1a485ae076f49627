"""Reads the criteria that need no model: those that name a literal, or restate the general rule.

Each sentence must match one of the forms whole. So a negation, a condition or an unquoted word
("lines that contain ads") leaves all of the criteria to a model.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

_PAIRS = ["''", '""', "``", "‘’", "“”", "「」", "『』", "＂＂"]
_QUOTED = "|".join(f"{pair[0]}[^{pair}\n]+{pair[1]}" for pair in _PAIRS)
_LITERAL = rf"(?:{_QUOTED}|[#*>@=/|$%~+-]+)"
_OR = r"(?:,? or |\s*[,，、]?\s*(?:或者|或是|或)\s*)"
_LITERALS = rf"(?P<literals>{_LITERAL}(?:(?:\s*[,，、]\s*{_LITERAL})*(?:{_OR}{_LITERAL})+)?)"
_ITEM = r"(?:[-*•] |\d[.、)] ?)?"
_END = r"[ \t]*(?:[.。;；!！\r\n]\s*|[,，]\s*(?:and |并且?|同时)?|(?<= )and |\Z)"
_TEMPLATE = re.compile(
    r"\\[dwsbnt]|\.[*+]|\w\|\w|\*\w|\w\*|^\^\w|\[\w-\w\]|\w ?(?:\.\.\.|…)"
    r"|[Xx×]{3}|[X×]{2}|某某|第[XxNn×]|(?<=\w )[XN]\b"
)
"""A quoted text that may stand for many, as in `Page N of M` or a regular expression."""

_DELETE = "(?:delete|remove|drop|strip|discard|filter out|strip out|get rid of|exclude)"
_LINES = "(?:(?:all|any|every|each) )?(?:(?:of )?the |those )?lines?"
_ENGLISH = (
    rf"(?:please )?(?:(?P<delete>{_DELETE})|(?P<only>keep only|only keep|keep just|retain only)"
    rf"|(?:always )?(?:keep|retain|preserve)) {_LINES} (?:that |which )?"
    r"(?:(?P<start>(?:starts?|starting|begins?|beginning) with)"
    r"|(?P<end>(?:ends?|ending) (?:with|in))"
    r"|contains?|containing|includes?|with|has|have)"
    rf"(?: the (?:(?P<word>words?)|string|text|phrase|character))?:? {_LITERALS}"
    r"(?: in (?:it|them))?"
)

_PLEASE = "(?:请|請)?(?:帮我|幫我)?"
_SHAN = "(?:删除|刪除|删掉|刪掉|删去|刪去|移除|去除|去掉|清除|剔除|过滤掉|過濾掉|删了)"
_ONLY = "(?:只|仅|僅)(?:保留|留下|留|要)"
_ACTION = rf"(?:(?P<delete>{_SHAN})|(?P<only>{_ONLY})|保留|留下)"
_HANG = (
    r"\s*(?:所有|全部|任何)?的?(?:包含|包含有|含有|含|带有|帶有|带|帶|有|出现|出現|以|(?P<bare>))"
    rf"\s*(?:关键词|关键字|關鍵詞|關鍵字|字符串)?\s*{_LITERALS}\s*"
    "(?:字样|字樣|二字|两个字|一词|这个词|关键[词字])?"
    r"(?:[为為]?(?:(?P<start>开头|開頭|开始|開始)|(?P<end>结尾|結尾|结束|結束))|(?(bare)(?!)))"
    r"的(?:所有|那些|整)?行"
)
_CHINESE = rf"{_PLEASE}{_ACTION}{_HANG}"
_CHINESE_OBJECT_FIRST = rf"{_PLEASE}(?:把|将|將)?{_HANG}(?:都|全部|全都)?{_ACTION}"

_MAIN = r"(?:the )?(?:main (?:content|text|body|article)|body text|article (?:text|body))"
_BODY = "(?:文章的?)?(?:正文|主要内容|主要內容|主体内容|主體內容)(?:内容|內容|部分)?"
_JUNK = (
    r"(?:all )?(?:the )?(?:junk(?: lines)?|boilerplate|clutter)"
    "|(?:所有)?(?:无关|無關|非正文|垃圾)的?(?:内容|內容|信息|行)"
)
_PART = (
    r"(?:ads|adverts|advertisements|navigation|menus|headers|footers|(?:copyright|cookie) notices"
    "|boilerplate|广告|廣告|导航栏?|導航欄?|菜单|页眉|頁眉|页脚|頁腳|版权(?:信息|声明)|版權(?:資訊|聲明))"
)
_PARTS = rf"(?:all |所有)?{_PART}(?:(?:,? and |, |[、，和及与與]){_PART})*(?:等(?:无关内容)?)?"
_KEEP_MAIN = (
    rf"(?:(?:keep|extract) (?:only |just )?|(?:only|just) keep ){_MAIN}(?: only)?"
    rf"|(?:{_ONLY}|只?提取|保留){_BODY}"
)
_DELETE_JUNK = rf"(?:{_DELETE} |{_SHAN})(?:{_JUNK})"
_GENERAL = (
    rf"(?:please )?{_PLEASE}"
    rf"(?:{_KEEP_MAIN}|{_DELETE_JUNK}|(?:{_DELETE} |{_SHAN})(?P<parts>{_PARTS}))"
)


class PlainCriteria(NamedTuple):
    keep: tuple[str, ...]
    drop: tuple[str, ...]
    """Both are regular expressions, as the options of these names take them."""
    general_rule: bool
    """Whether a judge is still to apply it."""
    meaning: str
    """How the criteria were understood, for the user."""


@lru_cache(maxsize=64)
def read_criteria(criteria: str, *, alone: bool = False) -> PlainCriteria | None:
    """None if they need a model. With `alone`, the general rule applies only if they state it."""
    keep, drop, meanings = [], [], []
    restated, parts, selections = False, 0, 0
    for sentence in _sentences(criteria.strip()):
        if sentence is None:
            return None
        if "literals" not in sentence.re.groupindex:
            restated |= not sentence["parts"]
            parts += len(re.findall(_PART, sentence["parts"] or "", re.IGNORECASE))
            continue
        if any(map(_TEMPLATE.search, _literals(sentence))):
            return None
        pattern, lines = _condition(sentence)
        if sentence["delete"]:
            drop.append(pattern)
            meanings.append(f"delete the {lines}")
        elif sentence["only"]:
            selections += 1
            drop.append(f"^(?!(?s:.*){pattern})")
            meanings.append(f"keep only the {lines}")
        else:
            keep.append(pattern)
            meanings.append(f"always keep the {lines}")
    # Naming some kinds of junk is covered by the general rule, but with `alone` it means less.
    if parts and not restated and (alone or parts == 1):
        return None
    restated |= parts > 0
    # Two "keep only" sentences could mean either "and" or "or", so leave them to a model.
    if selections + restated > 1:
        return None
    general_rule = restated or not (alone or selections)
    if not (general_rule or drop):
        return None  # Whether "keep these" alone means "and no others" is for a model to say.
    if general_rule:
        meanings.append("delete what is not the main content (the general rule)")
    return PlainCriteria(tuple(keep), tuple(drop), general_rule, "; ".join(meanings))


def _sentences(criteria: str) -> Iterator[re.Match[str] | None]:
    """Ends with None at the first one that is of no known form."""
    at = 0
    while at < len(criteria):
        found = next(filter(None, (form.match(criteria, at) for form in _forms())), None)
        yield found
        at = found.end() if found else len(criteria)


@cache
def _forms() -> list[re.Pattern[str]]:
    forms = (_ENGLISH, _CHINESE, _CHINESE_OBJECT_FIRST, _GENERAL)
    return [re.compile(f"{_ITEM}(?:{form}){_END}", re.IGNORECASE) for form in forms]


def _literals(sentence: re.Match[str]) -> list[str]:
    written = re.findall(_LITERAL, sentence["literals"])
    return [each[1:-1] if each[0] + each[-1] in _PAIRS else each for each in written]


def _condition(sentence: re.Match[str]) -> tuple[str, str]:
    """The pattern of the lines that it names, and those lines in words."""
    literals = _literals(sentence)
    pattern = f"(?:{'|'.join(map(re.escape, literals))})"
    named = " or ".join(f'"{each}"' for each in literals)
    if sentence.groupdict().get("word"):
        # Not \b, since Chinese has no spaces around its words.
        pattern, named = f"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])", f"the word {named}"
    if any(each.lower() != each.upper() for each in literals):
        named += " (case matters)"
    if sentence["start"]:
        return rf"^\s*{pattern}", f"lines that start with {named}"
    if sentence["end"]:
        return rf"{pattern}\s*$", f"lines that end with {named}"
    return pattern, f"lines that contain {named}"
