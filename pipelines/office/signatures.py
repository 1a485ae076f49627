"""Tells these files by their first bytes."""

import re

_ZIP_NAME = re.compile(rb"PK\x03\x04.{22}(.)\0..", re.DOTALL)
_PARTS = {b"word/": "docx", b"ppt/": "pptx", b"xl/": None, b"META-INF/container.xml": "epub"}
_PACKAGE_STARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"customXml/", b"mimetype")
_HEADERS = re.compile(rb"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++\r?\n")
_MAIL_ONLY = re.compile(
    rb"^(?:mime-version|message-id|received|return-path|content-transfer-encoding):", re.I | re.M
)
_SENDER = re.compile(rb"^from:", re.IGNORECASE | re.MULTILINE)
_SAVED_PAGE = re.compile(rb"^content-type:\s*multipart/related", re.IGNORECASE | re.MULTILINE)
_RECIPIENT = re.compile(rb"^(?:to|received|message-id):", re.IGNORECASE | re.MULTILINE)
MBOX_LINE = re.compile(rb"From \S+ .{0,100}\d:\d\d.{0,50}\n(?=[!-9;-~]+:)")
"""What starts a message in an mbox file. A body may have lines that start with `From` too."""


def office_format(head: bytes) -> str | None:
    """Of a file that is no text."""
    if head[:1024].lstrip(b"\xef\xbb\xbf\0 \t\r\n").startswith(b"%PDF-"):
        return "pdf"
    if not head.startswith(b"PK\x03\x04"):
        return None
    if head[30:58] == b"mimetypeapplication/epub+zip":
        return "epub"
    names = [head[at.end() : at.end() + at[1][0]] for at in _ZIP_NAME.finditer(head)]
    if not (names and names[0].startswith((*_PACKAGE_STARTS, *_PARTS))):
        return None
    known = (format for name in names for part, format in _PARTS.items() if name.startswith(part))
    is_package = any(name.endswith((b".xml", b".rels")) for name in names)
    return next(known, None) if is_package else None


def as_sent(mail: bytes) -> bytes:
    """Without a byte order mark, and with line feeds if it has only carriage returns."""
    mail = mail.removeprefix(b"\xef\xbb\xbf")
    return mail if b"\n" in mail else mail.replace(b"\r", b"\n")


def mail_format(head: bytes) -> str | None:
    """A text that merely opens with `From:` and `Subject:` is left a text."""
    head = as_sent(head)
    if MBOX_LINE.match(head):
        return "mbox"
    if not ((headers := _HEADERS.match(head)) and _MAIL_ONLY.search(headers[0])):
        return None
    if _SAVED_PAGE.search(headers[0]) and not _RECIPIENT.search(headers[0]):
        return "mhtml"
    return "eml" if _SENDER.search(headers[0]) else None
