"""Makes small PDF, Word, slide, e-book and mail files."""

import io
import math
import random
import textwrap
import zipfile
from email.message import EmailMessage

_SENTENCE = (
    "the ferry leaves a harbour when tide and wind allow it while gulls follow over grey water "
    "past old piers where nets dry in rows until evening brings boats home with salt on deck"
)
WORDS = _SENTENCE.split()
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:r="{OFFICE}/relationships"'
)
PROPERTIES = (
    "<coreProperties><title>Tides</title><creator>Ann Lee; Bo Wu</creator>"
    "<created>2024-03-05T10:00:00Z</created></coreProperties>"
)


def prose(seed, words=60):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def put(text, x, y, size=10, *, font="R", angle=0, grey=0, tag=None, mode=0):
    """`y` is from the page's top. The fonts are R, B (bold) and M (monospaced)."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    text = text.replace("(", r"\(").replace(")", r"\)")
    place = f"{cos:.4f} {sin:.4f} {-sin:.4f} {cos:.4f} {x} {792 - y} Tm"
    shown = f"q {grey} g BT {mode} Tr /{font} {size} Tf {place} ({text}) Tj ET Q\n"
    return shown if tag is None else f"/Artifact <<{tag}>> BDC {shown} EMC\n"


def wrapped(text, x=72, y=100, width=95, **look):
    lines = textwrap.wrap(text, width)
    return [put(line, x, y + 12 * n, **look) for n, line in enumerate(lines)]


def pdf(*pages, trailer="", catalog="", page="", size="612 792"):
    """A page is its operators, or a list of them. The others add to those dictionaries."""
    fonts = {"R": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}
    font = "/Type /Font /Subtype /Type1 /Encoding /WinAnsiEncoding /BaseFont"
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 {size}] >>",
        f"<< /Font << {' '.join(f'/{key} << {font} /{n} >>' for key, n in fonts.items())} >> >>",
        "<< /Title (Tides) /Author (Ann Lee, Bo Wu) /CreationDate (D:20240305100000Z) >>",
    ]
    for content in map("".join, pages):
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R /Resources 3 0 R {contents} {page} >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    data, table = bytearray(b"%PDF-1.7\n"), []
    for number, each in enumerate(objects, 1):
        table.append(f"{len(data):010} 00000 n \n")
        data += f"{number} 0 obj\n{each}\nendobj\n".encode("cp1252")
    count = len(objects) + 1
    end = f"xref\n0 {count}\n0000000000 65535 f \n{''.join(table)}trailer\n"
    end += f"<< /Size {count} /Root 1 0 R /Info 4 0 R {trailer} >>\nstartxref\n{len(data)}\n%%EOF\n"
    return bytes(data) + end.encode()


def report(pages=3, paragraphs=1):
    """Page `n` has a header, `prose(n)` and its number."""
    return pdf(
        *(
            [
                put("Harbour Board Annual Report", 72, 40, 9),
                *(x for k in range(paragraphs) for x in wrapped(prose(n + k), y=100 + 60 * k)),
                put(str(n), 300, 760, 9),
            ]
            for n in range(1, pages + 1)
        )
    )


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return data.getvalue()


def relations(**targets):
    """By id, which is the relation's kind and perhaps a number."""
    rows = (
        f'<Relationship Id="{id}" Type="{OFFICE}/relationships/{id.rstrip("0123456789")}" '
        f'Target="{target}" TargetMode="{"External" if "://" in target else "Internal"}"/>'
        for id, target in targets.items()
    )
    return f"<Relationships>{''.join(rows)}</Relationships>"


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def paragraph(text, properties=""):
    return f"<p><pPr>{properties}</pPr>{text if text.startswith('<') else run(text)}</p>"


def docx(body, **parts):
    """`parts` are such as `header1` and `footnotes`."""
    listed = {name: f"{name}.xml" for name in parts}
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"<document {NAMES}><body>{body}</body></document>",
            "word/_rels/document.xml.rels": relations(**listed, hyperlink="https://example.org/"),
            "docProps/core.xml": PROPERTIES,
        }
        | {f"word/{name}.xml": f"<part {NAMES}>{xml}</part>" for name, xml in parts.items()}
    )


def shape(kind, *texts):
    holder = f'<ph type="{kind}"/>' if kind else ""
    paragraphs = "".join(map(paragraph, texts))
    return f"<sp><nvSpPr><nvPr>{holder}</nvPr></nvSpPr><txBody>{paragraphs}</txBody></sp>"


def pptx(*slides, notes=None):
    """`notes` are by slide. The parts are numbered backwards, as after slides have been moved."""
    names = {f"slide{n}": f"slides/s{len(slides) - n}.xml" for n in range(len(slides))}
    listed = "".join(f'<sldId id="1" r:id="{id}"/>' for id in names)
    members = {
        "[Content_Types].xml": "<Types/>",
        "ppt/presentation.xml": f"<deck {NAMES}><sldIdLst>{listed}</sldIdLst></deck>",
        "ppt/_rels/presentation.xml.rels": relations(**names),
    }
    for number, (path, slide) in enumerate(zip(names.values(), slides, strict=True), 1):
        members[f"ppt/{path}"] = f"<sld {NAMES}>{slide}</sld>"
        if note := (notes or {}).get(number):
            members[f"ppt/notes/n{number}.xml"] = f"<notes>{shape('body', note)}</notes>"
            listing = f"ppt/{path.replace('/', '/_rels/')}.rels"
            members[listing] = relations(notesSlide=f"../notes/n{number}.xml")
    return zipped(members)


def epub(*chapters, more=None):
    """The files lie in the zip in the opposite order."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="text/c%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    about = "<title>Tides</title><creator>Ann Lee</creator><date>2024-03-05</date>"
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
            "b/book.opf": f"<package><metadata>{about}</metadata>{items}{spine}</package>",
        }
        | {f"b/text/c {n}.xhtml": f"<html><body>{chapters[n]}" for n in reversed(numbers)}
        | (more or {})
    )


def mail(text, subject="Tides", html=None, attachments=None, **content):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Ann Lee <ann@example.org>"
    message["Date"] = "Tue, 05 Mar 2024 10:00:00 +0000"
    message.set_content(text, **content)
    if html:
        message.add_alternative(html, subtype="html")
    for name, data in (attachments or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def mbox(*mails):
    start = b"From ann@example.org Tue Mar  5 10:00:00 2024\n"
    return b"".join(start + each.replace(b"\nFrom ", b"\n>From ") + b"\n" for each in mails)
