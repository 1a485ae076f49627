"""Web addresses as ads write them, and what in one gives an ad away."""

import re
import unicodedata

_NOISE = r"[/\\|*_~^#'`+()\[\]\u200b-\u200f\u2060\ufeff\u2190-\u2bff]"
_DOT = r"(?:[.。·•・‧∙丶点點]| ?[(\[](?:\.|dot|点|點)[)\]] ?| dot | \. ?)"
_LABEL = rf"[a-z0-9](?:{_NOISE}{{0,2}}[a-z0-9-]){{0,40}}"
_USUAL_END = "|".join(f"{_NOISE}{{0,2}}".join(end) for end in ("com", "c0m", "net", "org", "info"))
# Several of these are also words, so they count only after a dot with no space.
_OTHER_END = "cc|cn|co|la|me|io|tw|hk|tv|us|ws|so|biz|xyz|top|vip|pro|app|fun|club|site|example"
_SCHEME = "(?:https?:/{1,2})"
_PATH = r"(?:/[\w/.%?=&#~-]{0,200}(?<![.?]))?"
_WWW = rf"(?:w{_NOISE}{{0,2}}w{_NOISE}{{0,2}}w|wap)"

ADDRESS = "(?a:{})".format(
    "|".join(
        [
            # Spelled out, letter by letter.
            r"(?<![a-z0-9])(?=(?:w\W{1,3}){3}|(?:[a-z0-9]\W{1,3}){3,40}(?:c\W+o\W+m|n\W+e\W+t)\b)"
            r"(?:[a-z0-9][ -/~^_|·。]{1,3}){5,40}?(?:c\W{0,3}[o0]\W{0,3}m|n\W{0,3}e\W{0,3}t"
            r"|o\W{0,3}r\W{0,3}g|c\W{0,3}[cn]|l\W{0,3}a)\b",
            rf"(?:{_SCHEME}|(?<![a-z0-9@])|(?=www))(?:(?:{_WWW}|m|3g|read|book)(?:{_DOT}|[,、_]))?"
            rf"{_LABEL}(?:(?:{_DOT}|[,、])(?:{_USUAL_END})|[.。·•点點](?:{_OTHER_END}))"
            rf"(?:\.(?:cn|tw|hk|uk|net|com|org))?(?![a-z]){_PATH}",
            rf"(?:{_SCHEME}|{_WWW}{_DOT})[a-z0-9-]{{1,40}}(?:\.[a-z0-9-]{{1,40}}){{1,4}}{_PATH}",
            rf"{_WWW}[ .]{{1,2}}[a-z0-9-]{{2,40}}[ .]{{1,2}}(?:{_USUAL_END})\b",
        ]
    )
)
"""For folded text."""
SIGN = rf"www|w\Ww\Ww|://|c\W{{0,3}}[o0]\W{{0,3}}m\b|[.。·•点點)\] ](?:net|org|info)\b|[.。·•点點](?:{_OTHER_END})(?![a-z])"  # fmt: skip  # noqa: E501
"""Quicker to search for, and in nearly every address."""

_BOOKISH = re.compile(
    "novel|(?<!face)book|read(?!the|me)|fiction|(?<!hi)stor(?:y|ies)|wuxia|manga|chapter"
    "|shu|xs|biqu|bqg|txt|zw|wx|kan|wenxue|yuedu|qidian"
)
_PLAIN = re.compile(r"(?:https?://)?[\w.-]+(?:/.*)?", re.ASCII | re.IGNORECASE)
_ODD_CASE = re.compile("[wW]*(?:wW|WwW)|.*\\.(?:c[O0][mM]|CoM|coM|NeT|nEt)")


def is_bookish(folded: str) -> bool:
    host = re.sub("^https?:/+|(?<=\\.[a-z]{3})/.*", "", folded)
    return bool(_BOOKISH.search(re.sub("[^a-z]", "", host)))


def disguise(written: str) -> float:
    """From 0 to 1: how hard it tries to get past a filter."""
    if _PLAIN.fullmatch(written):
        return 0.75 if _ODD_CASE.match(written) else 0
    # Chinese and Japanese newspapers set whole addresses in full width.
    is_full_width = all("\uff01" <= character <= "\uff5e" for character in written)
    return 0.6 if is_full_width and _PLAIN.fullmatch(unicodedata.normalize("NFKC", written)) else 1
