"""Splits a line into the words that ads are made of, and the rest."""

import re
from enum import Enum
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from purify.pipelines.core.lookalikes import fold
from purify.pipelines.judges.trimming import addresses

HAN = "\u3400-\u9fff"
_SIMPLIFIED = str.maketrans(
    "節無彈窓廣錯盜純閱讀費線機網體驗暢繼續說熱發獨備書來記鐘請簽戶動電腦關註眾號營現紅點擊頁誤錄內報舉薦訂賞載換轉傳製採碼這學庫閣館訪問瀏覽陸優質佈戶歡連儘盡為與歡們時間後獲觀輸開謝溫選別對’",
    "节无弹窗广错盗纯阅读费线机网体验畅继续说热发独备书来记钟请签户动电脑关注众号营现红点击页误录内报举荐订赏载换转传制采码这学库阁馆访问浏览陆优质布户欢连尽尽为与欢们时间后获观输开谢温选别对'",
)
_NOISE = r"[^\w\s,。!?:;“”「」…]{0,2}"
"""What a site puts between the characters of a slogan."""
_SYMBOLS = r"[#@$%^&*|/\\_=\u2500-\u27bf]{1,3}"
_GARBLED = "|".join(
    [
        rf"{_SYMBOLS}(?:[{HAN}]{_SYMBOLS}){{2,30}}",
        rf"(?<![a-z0-9])(?:[a-z]{_SYMBOLS}){{2}}(?:[a-z0-9](?:{_SYMBOLS}|[.-])){{2,40}}[a-z0-9]+",
        r"(?:&#x?[0-9a-f]{2,6};){3,}|&nbsp;|&[l1]t;/?[a-z]{1,6} ?/?(?:>|&gt;)",
    ]
)


class Kind(Enum):
    ADDRESS = "address"
    SLOGAN = "slogan"
    SITE = "site"
    GARBLED = "garbled"
    """Letters with symbols between them, or what is left of a page's HTML."""
    TOPIC = "topic"
    FILLER = "filler"
    OTHER = "other"


TELLING = (Kind.ADDRESS, Kind.SLOGAN, Kind.SITE, Kind.GARBLED)


class Word(NamedTuple):
    start: int
    end: int
    kind: Kind


def simplify(text: str) -> str:
    """The form that the patterns are written for. Each character keeps its place."""
    return fold(text) if text.isascii() else fold(text).translate(_SIMPLIFIED)


def words_of(line: str, simple: str) -> list[Word]:
    words = []
    for found in _word().finditer(simple):
        kind, written = Kind(found.lastgroup), line[found.start() : found.end()]
        if found[0].isascii() and not written.isascii() and _is_native(line, found):
            kind = Kind.OTHER
        elif kind is not Kind.ADDRESS and _is_disguised_name(found[0], written):
            kind = Kind.ADDRESS
        words.append(Word(found.start(), found.end(), kind))
    return words


@cache
def sign() -> re.Pattern[str]:
    """A line without this holds no telling word."""
    telling = "|".join(_listed()[kind] for kind in ("slogan", "site"))
    return re.compile(f"{addresses.SIGN}|n\\W?[o0]\\W?v\\W?[e3]\\W?l|{telling}|{_GARBLED}")


def _is_disguised_name(simple: str, written: str) -> bool:
    """Such as a site's name in script letters, with no ending."""
    letters = re.sub("[^a-z]", "", simple.replace("0", "o").replace("3", "e"))
    return "novel" in letters and len(letters) > 6 and not re.fullmatch("[A-Za-zÀ-ÿ'’]+", written)


def _is_native(line: str, found: re.Match[str]) -> bool:
    """Whether it is real Russian or Greek, which folding garbles."""
    around = line[: found.start()][-20:] + line[found.end() :][:20]
    return len(re.findall("[\u0370-\u04ff]", around)) > 5


@cache
def _word() -> re.Pattern[str]:
    listed = _listed()
    broken_name = r"(?=\S{0,30}?n\W?[o0]\W?v\W?[e3]\W?l)[a-z0-9]+(?:[/()|*_~\\]{1,2}[a-z0-9]+)+"
    return re.compile(
        f"(?P<address>{addresses.ADDRESS})|(?P<slogan>{listed['slogan']})"
        f"|(?P<site>{listed['site']})|(?P<garbled>{_GARBLED})"
        f"|(?P<topic>{listed['topic']})|(?P<filler>{listed['filler']})"
        # A word gives way to an address that is glued to its end.
        f"|(?P<other>{broken_name}|[a-z0-9](?:(?!www|https?:)[a-z0-9]|'[a-z])*|[^\\W_])"
    )


@cache
def _listed() -> dict[str, str]:
    """A pattern for each heading of wording.md."""
    patterns = {}
    for section in files(__package__).joinpath("wording.md").read_text("utf-8").split("\n# ")[1:]:
        name, _, listing = section.split("\n\n", 2)
        entries = sorted(re.split(", |\n", listing.strip()), key=len, reverse=True)
        latin = "|".join(each for each in entries if each.isascii())
        han = [each for each in entries if not each.isascii()]
        if name in ("slogan", "site"):
            han = [_NOISE.join(each) if each.isalpha() else each for each in han]
        patterns[name] = "|".join(han + [f"(?<![a-z0-9])(?:{latin})(?![a-z0-9'])"] * bool(latin))
    return patterns
