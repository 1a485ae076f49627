"""The zip of XML files that a DOCX, a PPTX and an EPUB each are."""

import io
import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from purify.pipelines.core.markup import Metadata
from purify.pipelines.office.draft import describe
from purify.pipelines.options.corpus import MB, Limits
from purify.pipelines.streams.archive import ZIP_ERRORS
from purify.pipelines.streams.feed import Unreadable

_GRACE = 8 * MB
"""Far less than an archive's, since parsed XML takes twenty times its size."""
_INDEXES = ("meta-inf/container.xml", "[content_types].xml")
_OLE = b"\xd0\xcf\x11\xe0"


class Relation(NamedTuple):
    kind: str
    """The last word of its type, such as `slide` or `hyperlink`."""
    target: str
    """A path in the package, or an address outside it."""


class Package:
    def __init__(self, data: bytes, limits: Limits, what: str) -> None:
        """`what` is the format's name in a message."""
        if data.startswith(_OLE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise Unreadable("locked with a password: save a copy without one")
            raise Unreadable(f"an old binary Office file: save it as {what} first")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (*ZIP_ERRORS, NotImplementedError) as error:
            raise Unreadable(f"truncated, damaged or no {what} file: {error}") from None
        members = {info.filename.replace("\\", "/").lower(): info for info in self._zip.infolist()}
        # One that was zipped by hand may lie in a folder.
        roots = (name.removesuffix(each) for name in members for each in _INDEXES if each in name)
        root = min(roots, key=len, default="")
        self._members = {name.removeprefix(root): info for name, info in members.items()}
        self._limits, self._what = limits, what
        self._size = self._packed = 0

    def __contains__(self, path: str) -> bool:
        return path.lower() in self._members

    def read(self, path: str) -> bytes:
        """The limits are on all that is read, so pictures do not count."""
        if not (info := self._members.get(path.lower())):
            raise Unreadable(f"damaged or no {self._what} file: it lacks {path}")
        if info.flag_bits & 1:
            raise Unreadable("locked with a password: save a copy without one")
        self._size += info.file_size
        self._packed += info.compress_size
        if self._size > _GRACE + self._limits.expansion * self._packed:
            raise Unreadable(f"{path} {self._limits.expansion_refusal()}")
        if self._size > self._limits.record_mb * MB:
            raise Unreadable(f"unpacked, it is {self._limits.record_refusal()}")
        try:
            with self._zip.open(info) as member:
                # The limit holds even if the stated size is false.
                return member.read(info.file_size)
        except (*ZIP_ERRORS, NotImplementedError) as error:
            raise Unreadable(f"damaged: {path} cannot be unpacked: {error}") from None

    def xml(self, path: str) -> Element:
        """Names lose their namespaces, which differ between strict and transitional files.

        An attribute that refers to a relation keeps the prefix `r:`.
        """
        data = self.read(path)
        if b"<!ENTITY" in data.replace(b"\0", b""):
            raise Unreadable(f"{path} declares XML entities, which could expand without end")
        try:
            root = fromstring(data.lstrip())
        except (ParseError, ValueError, LookupError) as error:
            raise Unreadable(f"damaged: {path} is not well-formed XML: {error}") from None
        names = _ShortNames()
        for element in root.iter():
            element.tag = names[element.tag]
            if pairs := element.items():
                element.attrib = {names[name]: value for name, value in pairs}
        return root

    def relations(self, path: str) -> dict[str, Relation]:
        """By id. Those of the package itself have the path ""."""
        folder, name = posixpath.split(path)
        listing = posixpath.join(folder, "_rels", name + ".rels")
        found = {}
        for each in self.xml(listing) if listing in self else ():
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = self.resolve(path, target)
            found[each.get("Id", "")] = Relation(each.get("Type", "").rpartition("/")[2], target)
        return found

    def resolve(self, source: str, target: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source), target)).lstrip("/")
        return path if path in self else unquote(path)

    def main_part(self, usual: str) -> str:
        return next(iter(targets(self.relations(""), "officeDocument")), usual)

    def properties(self) -> Metadata:
        if "docProps/core.xml" not in self:
            return describe()
        get = self.xml("docProps/core.xml").findtext
        authors, when = get("creator", "").split(";"), get("created") or get("modified")
        return describe(get("title"), authors, when, get("language"), get("description"))


def targets(relations: dict[str, Relation], kind: str) -> list[str]:
    return [each.target for each in relations.values() if each.kind == kind]


def whole_number(text: str | None, default: int = 0) -> int:
    try:
        return int(text or "")
    except ValueError:
        return default


class _ShortNames(dict[str, str]):
    def __missing__(self, name: str) -> str:
        space, _, local = name.rpartition("}")
        is_relation = "officeDocument" in space and space.endswith("/relationships")
        return self.setdefault(name, "r:" + local if is_relation else local)
