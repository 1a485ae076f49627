"""Web addresses as ads write them, and what in one gives an ad away."""

import re
import unicodedata

_NOISE = r"[/\\|*_~^#'`+()\[\]\u200b-\u200f\u2060\ufeff\u2190-\u2bff]{0,2}"
_SPELLED_DOT = r" ?[(\[](?:\.|dot|点|點)[)\]] ?| dot | \. "
_DOT = rf"(?:[.。·•・‧∙丶点點`]|{_SPELLED_DOT})"
_LABEL = rf"[a-z0-9](?:{_NOISE}[a-z0-9-]){{0,40}}"
_USUAL_END = "|".join(_NOISE.join(end) for end in ("com", "c0m", "net", "org", "info", "example"))
# Several of these are also words, so they count only after fewer kinds of dot.
_OTHER_END = "cc|cn|co|la|me|io|tw|hk|tv|us|ws|so|biz|xyz|top|vip|pro|app|fun|club|site|online"
_SCHEME = "https?:/{1,2}"
_PATH = r"(?:/[\w/.%?=&#~-]{0,200}(?<![.?]))?"
_WWW = rf"(?:w{_NOISE}w{_NOISE}w|wap)"
_FORMS = [
    # Spelled out, letter by letter.
    r"(?<![a-z0-9])(?:[a-z0-9] ){3,40}(?:[.。·点點]|dot)(?: [a-z0-9.](?![a-z0-9'])){2,40}(?<!\.)",
    rf"(?:{_SCHEME}|(?<![a-z0-9@])|(?=www))(?:(?:{_WWW}|m|3g|read|book)(?:{_DOT}|[,、_]))?{_LABEL}"
    rf"(?:(?:{_DOT}|[,、])(?:{_USUAL_END})|(?:[.。·•点點]|{_SPELLED_DOT})(?:{_OTHER_END}))"
    rf"(?:\.(?:cn|tw|hk|uk|net|com|org))?(?![a-z]){_PATH}",
    rf"(?:{_SCHEME}|{_WWW}{_DOT})[a-z0-9-]{{1,40}}(?:\.[a-z0-9-]{{1,40}}){{1,4}}{_PATH}",
    rf"{_WWW}[ .]{{1,2}}[a-z0-9-]{{2,40}}[ .]{{1,2}}(?:{_USUAL_END})\b",
]
ADDRESS = f"(?a:{'|'.join(_FORMS)})"
"""For folded text."""
SIGN = (
    r"www|://|\. [a-z] [a-z]\b|dot\b|c\W{0,2}[o0]\W{0,2}m(?![a-z])"
    rf"|[.。·•・点點,、](?:{_USUAL_END}|{_OTHER_END})(?![a-z])"
)
"""Quicker to search for, and in nearly every address."""

_BOOKISH = re.compile(
    "novel|(?<!face)book|read(?!the|me)|fiction|(?<!hi)stor(?:y|ies)|wuxia|manga|chapter"
    "|shu|xs|biqu|bqg|txt|zw|wx|kan|wenxue|yuedu|qidian"
)
_PLAIN = re.compile(r"(?:https?://)?[\w.-]+(?:/.*)?", re.ASCII | re.IGNORECASE)
_ODD_CASE = re.compile(r"[wW]*wW|WwW|.*\.(?:c[O0][mM]|CoM|coM|NeT|nEt)")


def is_bookish(folded: str) -> bool:
    host = re.sub(r"^https?:/+|(?<=\.[a-z]{3})/.*", "", folded)
    return bool(_BOOKISH.search(re.sub("[^a-z]", "", host)))


def disguise(written: str) -> float:
    """From 0 to 1: how hard it tries to get past a filter."""
    if _PLAIN.fullmatch(written.replace(" dot ", ".")):  # A spoken "dot" is no disguise.
        return 0.75 if _ODD_CASE.match(written) else 0
    # Chinese and Japanese newspapers set whole addresses in full width.
    is_full_width = all("\uff01" <= character <= "\uff5e" for character in written)
    return 0.6 if is_full_width and _PLAIN.fullmatch(unicodedata.normalize("NFKC", written)) else 1
