"""Word, slides and e-books."""

import io
import zipfile

import pytest

import purify
from tests.support.office import NAMES, docx, epub, paragraph, pptx, relations, run, shape, zipped

STYLES = (
    '<style styleId="H"><name val="heading 2"/></style>'
    '<style styleId="Mine"><basedOn val="H"/></style>'
)
LISTS = {1: ("bullet", "•"), 2: ("decimal", "%1."), 3: ("lowerLetter", "(%1)")}
NUMBERING = "".join(
    f'<abstractNum abstractNumId="{id}"><lvl ilvl="0"><numFmt val="{kind}"/>'
    f'<lvlText val="{text}"/></lvl></abstractNum>'
    f'<num numId="{id}"><abstractNumId val="{id}"/></num>'
    for id, (kind, text) in LISTS.items()
)


def item(text, id):
    return paragraph(text, f'<numPr><ilvl val="0"/><numId val="{id}"/></numPr>')


def table(*rows):
    cells = ("".join(f"<tc>{paragraph(text)}</tc>" for text in row) for row in rows)
    return f"<tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl>"


def test_word_as_markdown():
    body = [
        paragraph("Tides", '<pStyle val="Mine"/>'),
        paragraph(
            run("High ")
            + run("water", "<b/>")
            + '<r><footnoteReference id="7"/><tab/></r>'
            + f'<hyperlink r:id="hyperlink">{run("chart")}</hyperlink>'
        ),
        *(item(text, id) for id in LISTS for text in ("Rope", "Tar")),
        table(("Port", "", "Depth"), ("Leith", "a|b", "9 m")),
    ]
    note = f'<footnote id="7">{paragraph(" At noon.")}</footnote>'
    data = docx("".join(body), styles=STYLES, numbering=NUMBERING, footnotes=note)
    result = purify.clean(data, markdown=True, metadata=True)
    assert result.text == (
        "## Tides\n\nHigh **water**[^1] [chart](https://example.org/)\n\n"
        "- Rope\n- Tar\n\n1. Rope\n2. Tar\n\n(a) Rope\n\n(b) Tar\n\n"
        "| Port |  | Depth |\n| --- | --- | --- |\n| Leith | a\\|b | 9 m |\n\n[^1]: At noon.\n"
    )
    assert (result.metadata["authors"], result.metadata["date"]) == (
        ["Ann Lee", "Bo Wu"],
        "2024-03-05",
    )
    assert set(result.pages) == {None}


def test_word_keeps_insertions_boxes_and_comments_and_judges_its_margins():
    box = f"<txbxContent>{paragraph('In a box')}</txbxContent>"
    body = [
        paragraph(f"<ins>{run('Added')}</ins><del>{run('Struck')}</del>"),
        paragraph(
            f"<r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback>"
            "</AlternateContent><instrText>PAGEREF x</instrText></r>"
        ),
        f"<sdt><sdtContent>{paragraph('In a control')}</sdtContent></sdt>",
        paragraph(run("10") + run("3", '<vertAlign val="superscript"/>')),
        paragraph(f"<oMath><f><num>{run('a')}</num><den>{run('b')}</den></f></oMath>"),
    ]
    data = docx(
        "".join(body),
        header1=paragraph("Port Trust")
        + paragraph('<r><pict><textpath string="DRAFT"/></pict></r>'),
        footer1=paragraph("Form 7"),
        comments=f'<comment author="Bo">{paragraph("Is it so?")}</comment>',
    )
    result = purify.clean(data)
    assert result.text.splitlines() == [
        *("Added", "In a box", "In a control", "10^3", r"$\frac{a}{b}$"),
        "Comment (Bo): Is it so?",
    ]
    assert {result.lines[n - 1]: why for n, why in result.reasons.items()} == {
        "Port Trust\n": "running header",
        "DRAFT\n": "watermark",
        "Form 7\n": "running footer",
    }


def test_a_web_page_wrapped_as_word_is_read():
    members = {
        "word/document.xml": f'<document {NAMES}><altChunk r:id="aFChunk"/></document>',
        "word/_rels/document.xml.rels": relations(aFChunk="/page.html"),
        "page.html": "<h1>Tides</h1>",
    }
    assert purify.clean(zipped(members), markdown=True).text == "# Tides\n"


def test_slides_come_in_their_order_with_notes():
    first = shape("body", "Rope", "Tar") + shape("title", "Stores") + shape("ftr", "Port Trust")
    second = f"<grpSp>{shape('', 'Grouped')}</grpSp>{table('ab', 'cd')}{shape('sldNum', '2')}"
    data = pptx(
        first, second, "<pic><blip/></pic>" + shape("ftr", "Port Trust"), notes={1: "Speak up."}
    )
    result = purify.clean(data, markdown=True)
    assert result.text == (
        "<!-- page 1 -->\n\n## Stores\n\n- Rope\n- Tar\n\nNotes: Speak up.\n\n"
        "<!-- page 2 -->\n\nGrouped\n\n| a | b |\n| --- | --- |\n| c | d |\n"
    )
    assert [(result.pages[n - 1], why) for n, why in result.reasons.items()] == [
        (1, "running footer"),
        (2, "page number"),
        (3, "running footer"),
    ]
    assert result.unread


def test_a_footer_that_only_one_slide_has_is_its_footnote():
    source = shape("ftr", "Harbour survey, 2024")
    data = pptx(shape("title", "Tonnage") + source, shape("title", "Plans"))
    assert purify.clean(data).deleted == []


def test_a_book_that_was_zipped_with_its_folder_is_read(tmp_path):
    with zipfile.ZipFile(io.BytesIO(epub("<p>Rope"))) as book:
        members = {f"Tides/{name}": book.read(name) for name in book.namelist()}
    (tmp_path / "a.epub").write_bytes(zipped(members))
    assert purify.clean(tmp_path / "a.epub").text == "Rope\n"


def test_a_book_is_one_document_in_the_order_of_its_spine():
    chapters = "<h1>One</h1><ul><li>Rope</ul>", '<ul><li><a href="c.xhtml#n">Tar</a></ul><p>潮汐'
    result = purify.clean(epub(*chapters), markdown=True, metadata=True)
    assert result.text == "# One\n\n- Rope\n\n- Tar\n\n潮汐\n"
    assert (result.metadata["title"], result.kind) == ("Tides", "document")


def test_a_chapter_is_xml_without_a_declaration():
    book = epub("<p>A <i/>knot</p><pre><![CDATA[if a < b > c]]></pre>")
    assert purify.clean(book, markdown=True).text == "A knot\n\n```\nif a < b > c\n```\n"


DRM = {"META-INF/encryption.xml": '<e><CipherReference URI="b/text/c%200.xhtml"/></e>'}
OLE = b"\xd0\xcf\x11\xe0"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.docx", docx(paragraph("Tides"))[:-40], "truncated"),
        ("a.docx", docx("<p>"), "damaged: word/document.xml"),
        ("a.docx", zipped({"notes.txt": "x"}), "lacks word/document.xml"),
        ("a.docx", docx("<p/>" * 3_000_000), "--max-expansion"),
        ("a.docx", docx("<sdt>" * 5000 + "</sdt>" * 5000), "nested too deeply"),
        ("a.docx", zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "entities"),
        ("a.docx", OLE + "EncryptedPackage".encode("utf-16-le"), "locked"),
        ("a.pptx", OLE, "save it as PPTX"),
        ("a.pptx", pptx("<pic><blip/></pic>"), "OCR"),
        ("a.docx", docx(paragraph("<r><blip/></r>"), footer1=paragraph("1")), "OCR"),
        ("a.epub", epub('<img src="1.png">'), "OCR"),
        ("a.epub", epub("<p>x", more=DRM), "DRM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_fails_by_name(name, data, cause, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(purify.InputError, match=f"{name}: .*{cause}"):
        purify.clean(tmp_path / name)
