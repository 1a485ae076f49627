"""EPUB: one document, in the order of its spine."""

from purify.pipelines.core.errors import InputError
from purify.pipelines.core.structure import Line
from purify.pipelines.html import read_page
from purify.pipelines.office.draft import Draft, describe
from purify.pipelines.office.package import Package
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.streams.feed import Unreadable
from purify.pipelines.streams.page_encoding import decode_page

_LOCKS = "META-INF/encryption.xml"


def read(data: bytes, options: CorpusOptions) -> Draft:
    package, draft = Package(data, options.limits, "EPUB"), Draft()
    rootfile = package.xml("META-INF/container.xml").find(".//rootfile[@full-path]")
    if rootfile is None:
        raise Unreadable("damaged: META-INF/container.xml names no book")
    path = package.resolve("", rootfile.attrib["full-path"])
    book = package.xml(path)
    items = {item.get("id"): item for item in book.iter("item")}
    # Fonts alone are often scrambled, in books that anyone may read.
    locks = package.xml(_LOCKS).iter("CipherReference") if _LOCKS in package else ()
    locked = {package.resolve("", lock.get("URI", "")) for lock in locks}
    for number, listed in enumerate(book.iter("itemref"), 1):
        if (item := items.get(listed.get("idref"))) is None:
            raise Unreadable(f"damaged: its spine names {listed.get('idref')}, which it lacks")
        chapter = package.resolve(path, item.get("href", ""))
        if chapter in locked:
            raise Unreadable("locked with DRM: use a copy without it")
        if item.get("media-type", "").startswith("image/") and not chapter.endswith(".svg"):
            draft.unread_pages.append(number)
        else:
            # A chapter is XML even if it does not say so, and HTML would drop its CDATA sections.
            add_html(draft, f"<?xml?>{decode_page(package.read(chapter), None)}", chapter)
    if not draft.texts:  # Each of its pages is a picture.
        draft.unread_pages.append(1)
    get = book.findtext
    authors = [each.text for each in book.iter("creator")]
    draft.metadata = describe(get(".//title"), authors, get(".//date"), get(".//language"))
    return draft


def add_html(draft: Draft, html: str, name: str) -> None:
    """Its visible text. Links and images that lead into the file itself would lead nowhere."""
    try:
        page = read_page(html, name=name, markdown=True)
    except InputError as error:
        raise Unreadable(str(error)) from None
    if page.structure:
        draft.add_lines(page.lines, map(_with_outward_links, page.structure.lines))


def _with_outward_links(line: Line) -> Line:
    def outward(address: str) -> str:
        return address if address.startswith(("http:", "https:", "mailto:")) else ""

    spans = [
        span._replace(link=outward(span.link))
        for span in line.spans
        if not span.image or outward(span.image[0])
    ]
    return line._replace(spans=spans)
