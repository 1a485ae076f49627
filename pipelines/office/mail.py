"""A mail: its subject, people and date, its body, then its attachments. MHTML is a mail too."""

import quopri
import re
from collections.abc import Callable
from copy import copy
from email import message_from_bytes, policy
from email.errors import CloseBoundaryNotFoundDefect
from email.message import EmailMessage, Message
from email.utils import getaddresses, parsedate_tz
from typing import cast

from purify.pipelines.core.structure import Line
from purify.pipelines.office.draft import Draft, describe
from purify.pipelines.office.ebook import add_html
from purify.pipelines.office.signatures import as_sent
from purify.pipelines.streams.feed import Unreadable
from purify.pipelines.streams.page_encoding import decode_page

ReadAttachment = Callable[[bytes, str], Draft]
"""From its bytes and its name. Raises `Unreadable`."""

_SHOWN = ("Subject", "From", "To", "Cc", "Date")
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")
_LINE_END = re.compile(r"\r\n|\n|\r")
_SOFT_BREAK = re.compile(r"^(?!-- \r?$|>)(.*) \r?\n(?=[^\r\n>])", re.MULTILINE)
_PADDING = re.compile(rb"(?<![ \t])[ \t]++(?=\r?\n)")
_ADDRESS = re.compile(r"https?://\S+|\W")
_GBK_WORD = re.compile(r"=\?(?:gb2312|gbk)\?", re.IGNORECASE)


def parse(data: bytes) -> EmailMessage:
    return message_from_bytes(as_sent(data).lstrip(), policy=policy.default)


def read(data: bytes, encoding: str | None, read_attachment: ReadAttachment) -> Draft:
    message, draft = parse(data), Draft()
    if not message.keys():
        raise Unreadable("no mail: it does not start with headers")
    reader = _Reader(draft, encoding, read_attachment)
    reader.add_message(message)
    # Some mailers leave out the last boundary, so what is there is still read.
    draft.is_cut_off |= _is_cut_off(message)
    when = parsedate_tz(reader.header(message, "Date"))
    draft.metadata = describe(
        reader.header(message, "Subject"),
        [name or address for name, address in getaddresses([reader.header(message, "From")])],
        when and "{:04}-{:02}-{:02}".format(*when),
    )
    return draft


def saved_page(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The HTML of an MHTML file, and the address that it was saved from."""
    message = parse(data)
    pages = [part for part in message.walk() if part.get_content_type() == "text/html"]
    if not pages:
        raise Unreadable("damaged or no MHTML file: it holds no page")
    start = message.get_param("start", "")
    page = next((one for one in pages if str(one["Content-ID"]).strip() == start), pages[0])
    if _is_cut_off(message) and page is list(message.walk())[-1]:
        raise Unreadable("truncated: the saved page stops early")
    address = message["Snapshot-Content-Location"] or page["Content-Location"]
    return _text_of(page, encoding), address and str(address).strip()


class _Reader:
    def __init__(self, draft: Draft, encoding: str | None, read_attachment: ReadAttachment) -> None:
        self._draft, self._encoding, self._read_attachment = draft, encoding, read_attachment

    def add_message(self, message: EmailMessage) -> None:
        shown = [f"{name}: {text}" for name in _SHOWN if (text := self.header(message, name))]
        if shown:
            self._add_text("\n".join(shown))
        self._add_part(message)

    def header(self, message: Message, name: str) -> str:
        """Older mailers write raw bytes here, and call GB18030 by the name of a subset."""
        raw = ", ".join(text for key, text in message.raw_items() if key.lower() == name.lower())
        charset = next(filter(None, message.get_charsets()), None)
        text = decode_page(raw.encode("utf-8", "surrogateescape"), self._encoding, charset)
        text = _GBK_WORD.sub("=?gb18030?", " ".join(text.split()))
        return str(policy.default.header_factory("subject", text))

    def _add_part(self, part: EmailMessage) -> None:
        kind, subtype = part.get_content_maintype(), part.get_content_subtype()
        children = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
        if subtype in ("encrypted", "pkcs7-mime", "x-pkcs7-mime") and not self._draft.messages:
            raise Unreadable("locked: the mail is encrypted or sealed with S/MIME or PGP")
        if kind == "multipart" and subtype == "alternative" and children:
            self._add_best(children)
        elif kind == "message" and children and subtype != "delivery-status":
            for child in children:
                self.add_message(child)
        elif kind == "message" and children:
            self._add_text("\n".join(f"{k}: {v}" for each in children for k, v in each.raw_items()))
        elif children:
            for child in children:
                self._add_part(child)
        elif kind in ("text", "multipart") and not part.is_attachment():
            self._add_body(part)
        elif subtype not in _SIGNATURES:
            is_in_body = kind == "image" and part["Content-ID"] and not part.is_attachment()
            if not is_in_body:
                self._add_attachment(part)

    def _add_best(self, ways: list[EmailMessage]) -> None:
        """The HTML, for its structure, unless another form says much more."""
        best, most = Draft(), -1.0
        for way in ways:
            if way.get_content_type() == "text/calendar" and most > 0:
                continue
            draft = Draft()
            _Reader(draft, self._encoding, self._read_attachment)._add_part(way)
            size = sum(len(_ADDRESS.sub("", text)) for text in draft.texts)
            if (worth := size / (1.25 if way.get_content_type() == "text/plain" else 1)) > most:
                best, most = draft, worth
        self._part_off()
        self._draft.add_draft(best)

    def _add_body(self, part: EmailMessage) -> None:
        draft = self._draft
        self._part_off()
        first = len(draft.texts) + 1
        self._add_content(part)
        draft.messages.append((first, len(draft.texts)))

    def _add_content(self, part: EmailMessage) -> None:
        text = _text_of(part, self._encoding)
        if part.get_content_subtype() == "html":
            add_html(self._draft, text, "its HTML")
            return
        if str(part.get_param("format")).lower() == "flowed":
            space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = _SOFT_BREAK.sub(r"\1" + space, text)
        self._add_text(text)

    def _add_attachment(self, part: EmailMessage) -> None:
        draft, name = self._draft, part.get_filename() or part.get_content_type()
        self._part_off()
        try:
            if part.get_content_maintype() == "text":
                attached = Draft()
                _Reader(attached, self._encoding, self._read_attachment)._add_content(part)
            else:
                attached = self._read_attachment(_bytes_of(part), name)
        except Unreadable as error:
            draft.add(f"Attachment: {name} (not read: {error})")
            draft.unread_attachments += 1
        else:
            draft.add_heading(f"Attachment: {name}", 1)
            draft.add_draft(attached)

    def _add_text(self, text: str) -> None:
        self._part_off()
        follows_text = False
        for line in _LINE_END.split(text.rstrip().lstrip("\r\n")) if text.strip() else ():
            has_text = bool(line.strip())
            self._draft.add(line, Line(follows_break=follows_text and has_text))
            follows_text = has_text

    def _part_off(self) -> None:
        if self._draft.texts and self._draft.texts[-1]:
            self._draft.add("")


def _text_of(part: Message, encoding: str | None) -> str:
    return decode_page(_bytes_of(part), encoding, part.get_content_charset())


def _bytes_of(part: Message) -> bytes:
    """White space that was added at the ends of lines counts for nothing, by RFC 2045.

    Python's decoders do not know that.
    """
    part, name = copy(part), "Content-Transfer-Encoding"
    coding = next(iter(str(part[name]).lower().split()), "")
    is_quoted = coding == "quoted-printable"
    del part[name]
    part[name] = "binary" if is_quoted else coding
    data = cast(bytes, part.get_payload(decode=True) or b"")
    return quopri.decodestring(_PADDING.sub(b"", data)) if is_quoted else data


def _is_cut_off(message: Message) -> bool:
    return any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects)
