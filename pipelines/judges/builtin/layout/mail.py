"""Finds what servers and lists add below a mail: disclaimers and list footers."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

_ITSELF = re.compile(
    r"th(?:is|e) (?:electronic )?(?:e-?mail|message|communication|transmission|transmittal)"
    r"|[本此该這这]封?(?:电子|電子)?[邮郵]件"
    r"|diese (?:e-?mail|nachricht)|ce (?:message|courriel|mail)"
    r"|este (?:mensaje|correo|e-?mail)|esta mensagem"
)
_LEGAL = [
    re.compile(each)
    for each in (
        r"intended (?:solely |only |exclusively )?(?:recipient|for the|addressee)|addressee"
        r"|sole use|[仅僅][限供]|指定的?收件人|adressat|destinat",
        r"in error|by mistake|[误誤错錯]收|irrtümlich|par erreur|por (?:error|engano)",
        r"(?:notify|contact|inform|advise) (?:the sender|us\b|the system)|通知[发發寄]件人|absender"
        r"|expéditeur|remitente",
        r"(?:accepts?|assumes?) no (?:liab|respons)|not (?:accept|be) (?:any )?liab|viruses",
        r"views (?:or opinions|expressed)|not necessarily (?:represent|reflect)",
        r"(?:any|its) attachments|及其附件",
        r"confidential|privileged|proprietary|[保机機]密|vertraulich|confiden[tc]i",
        r"prohibited|unauthori[sz]ed|unlawful|禁止|不得|[严嚴]禁|nicht gestattet|interdit|prohibid",
        r"(?:delete|destroy) (?:it|this|the|all)|[删刪]除|vernichten|détruire",
    )
]
_LEAST_LEGAL, _EVERYDAY = 3, 3
"""A disclaimer needs _LEAST_LEGAL of these phrases. The last _EVERYDAY also occur in plain mail."""
_PERSONAL = re.compile(r"\b(?:i|i'm|i've|my)\b|我(?![们們司])|[?？]\s*$")
_TITLE = re.compile(
    r"\W*(?:confidentiality|legal|important|免责|保密)? ?(?:notice|disclaimer|声明)\W*"
)
_LIST = re.compile(
    r"\W*(?:you(?: have| are|'re|'ve)? receiv\w+ this (?:\w+ ){0,2}because you\b"
    r".{0,60}(?:subscri|sign|regist|join|opt|member|mention|watch|follow)"
    r"|to unsubscribe(?:$|[,:]| (?:from|send|click|please|e-?mail|visit|go|or|reply|follow)\b)"
    r"|unsubscribe(?:$| from| here| at|:| ?[|<])|(?:click here|if you .{0,60}) to unsubscribe"
    r"|for (?:more options, visit .*group|additional commands)|to stop receiving"
    r"|to (?:view this discussion|post to this group)|this (?:e-?mail|message) was sent to \S+@"
    r"|(?=.*(?:[邮郵]件|[订訂][阅閱]|[点點][击擊此]|回[复覆])).{0,30}[请請点].{0,12}退[订訂]"
    r"|[\w.-]+ mailing list(?: -- \S+@\S+)?$|https?://\S+/listinfo/\S+$)"
)
_ADDRESS = re.compile(r"<?(?:https?://\S+|\S+@\S+?)>?\.?")
_RULE = re.compile(r"[-_=*~]{2,} ?")
_QUOTING = re.compile(r"^[>\s]+")
_NEXT_MAIL = re.compile(r"-+ ?(?:original|forwarded) message|from: |发件人[:：]|on .* wrote:$")
_MOST_FOOTER_LINES, _WRAPPED = 8, range(45, 101)


def find_mail_footers(lines: Sequence[str], first: int, last: int) -> dict[int, str]:
    """Going up from the end of the body, and of each mail quoted in it, until its own words."""
    texts = {n: _QUOTING.sub("", lines[n - 1]).strip().lower() for n in range(first, last + 1)}
    paragraphs = list(_paragraphs(texts))
    found: dict[int, str] = {}
    is_end, below = True, None
    for above, numbers in reversed(list(pairwise(paragraphs))):
        own = [texts[number] for number in numbers]
        text = " ".join(own)
        # What the sender introduces with a colon is quoted, and so is content.
        lead = texts[above[-1]]
        is_end &= not lead.endswith((":", "：")) or bool(_TITLE.fullmatch(lead))
        if below and (_RULE.fullmatch(text) or _TITLE.fullmatch(text)):
            reason = below
        elif is_end and _is_disclaimer(text):
            reason = "disclaimer"
        elif is_end and _is_list_footer(own):
            reason = "list footer"
        else:
            is_brief = is_end and not below and len(text) < 80 and numbers is paragraphs[-1]
            is_end = is_brief or bool(_NEXT_MAIL.match(text) or (is_end and _RULE.fullmatch(text)))
            below = None
            continue
        found |= dict.fromkeys(numbers, reason)
        below = reason
    return found


def _paragraphs(texts: dict[int, str]) -> Iterator[list[int]]:
    """A line of HTML mail is a paragraph, while plain text is wrapped."""
    numbers: list[int] = []
    for number, text in texts.items():
        above = texts.get(number - 1, "")
        is_footer = numbers and _LIST.match(texts[numbers[0]])
        is_wrapped = (
            len(above) in _WRAPPED and len(text) <= _WRAPPED[-1] and not _starts(text, above)
        )
        goes_on = is_wrapped or (is_footer and (_ADDRESS.fullmatch(text) or _LIST.match(text)))
        if numbers and (not text or not goes_on or _RULE.fullmatch(text) or _RULE.fullmatch(above)):
            yield numbers
            numbers = []
        numbers += [number] if text else []
    if numbers:
        yield numbers


def _starts(text: str, above: str) -> bool:
    """Whether a footer starts here, with no blank line between it and the sender's last words."""
    is_opening = _ITSELF.match(text) or _LIST.match(text) or _NEXT_MAIL.match(text)
    return bool(is_opening) and not _ITSELF.search(above)


def _is_disclaimer(text: str) -> bool:
    signs = [bool(pattern.search(text)) for pattern in _LEGAL]
    is_legal = sum(signs) >= _LEAST_LEGAL and any(signs[:-_EVERYDAY])
    return is_legal and bool(_ITSELF.search(text[:300])) and not _PERSONAL.search(text)


def _is_list_footer(lines: list[str]) -> bool:
    text = " ".join(lines)
    is_short = len(lines) <= _MOST_FOOTER_LINES and len(text) < 600
    return is_short and bool(_LIST.match(lines[0])) and not _PERSONAL.search(text)
