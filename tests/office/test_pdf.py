"""PDFs are read whole and in order, and lose only what stands in their margins."""

import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import purify
from tests.support.office import PICTURE, pdf, prose, put, report, wrapped


def gone(result):
    return [(result.lines[n - 1].strip(), why) for n, why in result.reasons.items()]


def with_body(*extras):
    """A page for each of the extras, which are drawn after its text."""
    return pdf(*([*wrapped(prose(n, 300), y=130), *extra] for n, extra in enumerate(extras)))


def test_margins_are_lines_that_go_with_a_reason_and_a_page():
    result = purify.clean(report(), metadata=True)
    assert result.text == "\f".join(prose(n) + "\n" for n in (1, 2, 3))
    assert gone(result)[:2] == [
        ("Harbour Board Annual Report", "running header"),
        ("1", "page number"),
    ]
    assert result.pages == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    about = result.metadata
    assert (about["title"], about["authors"]) == ("Tides", ["Ann Lee", "Bo Wu"])
    assert about["date"] == "2024-03-05"
    assert purify.clean(report(), judge="rules", drop="^$").deleted == []
    assert purify.clean(report(), keep="Annual").text.count("Annual Report") == 3


def test_markdown_has_pages_headings_lists_tables_and_code():
    cells = [("Port", "Depth"), ("Leith", "9 m"), ("Oban", "7 m")]
    page = [
        put("Soundings", 72, 110, 18),
        *wrapped(prose(1), y=140),
        *(put("•", 72, y) + put(text, 90, y) for y, text in ((220, "Rope"), (232, "Tar"))),
        *(put(a, 72, 270 + 14 * n) + put(b, 200, 270 + 14 * n) for n, (a, b) in enumerate(cells)),
        put("if low:", 72, 350, font="M") + put("wait()", 96, 362, font="M"),
    ]
    assert purify.clean(pdf("", page), markdown=True).text == (
        f"<!-- page 2 -->\n\n# Soundings\n\n{prose(1)}\n\n- Rope\n- Tar\n\n"
        "| Port | Depth |\n| --- | --- |\n| Leith | 9 m |\n| Oban | 7 m |\n\n"
        "```\nif low:\n    wait()\n```\n"
    )
    assert purify.clean(pdf("", page)).text.startswith("\fSoundings\n")


@pytest.mark.parametrize("drawn", ["in order", "right first", "across"])
@pytest.mark.parametrize("rotate", [0, 90])
def test_columns_come_in_reading_order(drawn, rotate):
    texts = prose(1, 120), prose(2, 120)
    left, right = (wrapped(text, x, 130, 45) for text, x in zip(texts, (72, 320), strict=True))
    lines = {
        "in order": left + right,
        "right first": right + left,
        "across": sorted(left + right, key=lambda line: -float(line.split(" Tm")[0].split()[-1])),
    }[drawn]
    text = purify.clean(pdf(lines, page=f"/Rotate {rotate}")).text
    assert text.split() == " ".join(texts).split()


def test_a_tables_wrapped_cells_stay_in_their_rows():
    rows = [
        ("Port", "Note", "Depth"),
        ("Leith", "dries at low water", "9 m"),
        ("Oban", "safe", "7"),
    ]
    page = [
        line
        for n, row in enumerate(rows)
        for column, text in enumerate(row)
        for line in wrapped(text, 72 + 100 * column, 300 + 28 * n, width=12)
    ]
    assert purify.clean(pdf(page)).text.splitlines() == list(map("\t".join, rows))


def test_wrapped_lines_are_joined_and_short_ones_are_not():
    lines = [
        "The pilots of the outer harbour keep a deep-water chart and a long exam-",
        "ple of soundings for each berth, so that any captain who needs a deep-",
        "water mooring can find one.",
    ]
    verse = ["The tide comes in,", "The tide goes out to sea again,", "And we wait."]
    page = [put(text, 72, 200 + 12 * n) for n, text in enumerate(lines)]
    page += [put(text, 72, 300 + 12 * n) for n, text in enumerate(verse)]
    page.append(put("10", 72, 400) + put("3", 83.2, 396, 7))
    paragraph, *rest = purify.clean(pdf(page)).text.splitlines()
    assert "a long example of" in paragraph
    assert paragraph.endswith("needs a deep-water mooring can find one.")
    assert rest == [*verse, "10^3"]


@pytest.mark.parametrize(
    ("extra", "text", "reason"),
    [
        (put("DRAFT COPY", 150, 400, 60, angle=45, grey=0.8), "DRAFT COPY", "watermark"),
        (put("Sample", 200, 300, 30, grey=0.8, tag=""), "Sample", "watermark"),
        (put("Port Trust", 72, 45, tag="/Type /Pagination"), "Port Trust", "running header"),
        (put("arXiv:2401.01234v1", 30, 500, 20, angle=90), "arXiv:2401.01234v1", "stamp"),
        (put("Page 4 of 9", 280, 760), "Page 4 of 9", "page number"),
        (put("On Tides", 72, 80, 9) + put("17", 520, 80, 9), "On Tides\t17", "running header"),
        (put("Depth in metres", 90, 600, angle=90), "Depth in metres", None),
        (put("January", 200, 600, angle=45), "January", None),
        (put("Tagged by mistake", 72, 500, tag="/Type /Layout"), "Tagged by mistake", None),
        (put("1 See page 3 of the log.", 72, 740, 8), "1 See page 3 of the log.", None),
        (put("Tides of the North", 72, 60, 20), "Tides of the North", None),
        (put("2024", 290, 740), "2024", None),
    ],
)
def test_one_page_alone(extra, text, reason):
    result = purify.clean(with_body([extra]))
    assert gone(result) == ([(text, reason)] if reason else [])
    assert text + "\n" in result.lines
    assert " ".join(prose(0, 300).split()) in " ".join(result.text.split())


@pytest.mark.parametrize(("number", "deleted"), [("17", 2), ("1", 1)])
def test_a_lone_pages_top_line_is_a_header_unless_it_is_the_first_page(number, deleted):
    result = purify.clean(with_body([put("On Tides", 72, 45, 9), put(number, 300, 760)]))
    assert len(result.deleted) == deleted


def test_headers_that_change_by_chapter_go():
    titles = ["Tides", "Tides", "Tides", "Winds", "Ropes", "Ropes"]
    data = with_body(*(put(title, 72, 50, 9) for title in titles))
    assert gone(purify.clean(data)) == [(title, "running header") for title in titles]


@pytest.mark.parametrize(
    "extra",
    [
        lambda n: put(f"Exercise {n}", 72, 100, 11, font="B"),
        lambda n: put(f"Invoice {1000 + 7 * n}", 72, 100),
        lambda n: put("Port", 72, 114) + put("Depth", 200, 114) + put("Berths", 300, 114),
        lambda n: put(f"{n} Harbour log, vol. {9 - 2 * n}.", 72, 720, 8),
        lambda n: put("Source: the harbour log", 72, 740, 8),
    ],
)
def test_content_that_recurs_near_an_edge_stays(extra):
    assert purify.clean(with_body(*map(extra, range(1, 5)))).deleted == []


def test_slides_keep_a_repeated_title_and_lose_their_footer():
    slide = put("Results", 40, 230, 28) + put("Port Trust 2024", 40, 775, 9)
    pages = ([slide, *wrapped(prose(n), 40, 400, size=11)] for n in range(4))
    result = purify.clean(pdf(*pages, size="792 612"))
    assert gone(result) == [("Port Trust 2024", "running footer")] * 4


def test_a_manuscripts_line_numbers_do_not_break_its_sentences():
    lines = wrapped(prose(1, 400))
    result = purify.clean(pdf([put(str(n + 1), 40, 100 + 12 * n) + x for n, x in enumerate(lines)]))
    assert result.text.split() == prose(1, 400).split()
    assert list(result.reasons.values()) == ["line numbers"]


def test_what_was_filled_in_or_noted_is_content():
    field = "<< /Subtype /Widget /FT /Tx /T (Ship) /V (Heron) /Rect [72 500 200 520] >>"
    note = "<< /Subtype /Text /Contents (Check this) /Rect [9 9 20 20] >>"
    data = pdf(
        wrapped(prose(1)),
        page=f"/Annots [{field} {note}]",
        catalog="/AcroForm << /Fields [] >>",
    )
    assert purify.clean(data).text.endswith(".\nShip: Heron\nComment: Check this\n")


def test_a_page_without_text_is_counted_and_a_blank_one_is_not(tmp_path):
    ocr = [PICTURE, *wrapped(prose(2), mode=3, font="M", width=70)]
    (tmp_path / "a.pdf").write_bytes(pdf(wrapped(prose(1)), PICTURE, "", ocr))
    with pytest.warns(UserWarning, match="1 page or slide has no text layer"):
        summary = purify.clean_file(tmp_path / "a.pdf", tmp_path / "a.txt")
    assert (summary["unread"], summary["unread_pages"]) == (1, 1)
    assert (tmp_path / "a.txt").read_text() == f"{prose(1)}\n\f\f\f{prose(2)}\n"
    assert purify.clean(tmp_path / "a.pdf").unread


LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(PICTURE, PICTURE), "OCR"),
        (pdf(PICTURE + put("Scanned with ScanApp", 400, 780)), "OCR"),
        (pdf(""), "OCR"),
        (pdf(put("Secret", 72, 100), trailer=f"{LOCK} /ID [<00> <00>]"), "locked"),
        (report()[:-700], "truncated"),
        (b"%PDF-1.7\nrubbish", "damaged"),
        (b"<html>404 Not Found</html>", "no PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_fails_by_name(data, cause, tmp_path):
    (tmp_path / "a.pdf").write_bytes(data)
    with pytest.raises(purify.InputError, match=rf"a\.pdf: .*{cause}"):
        purify.clean(tmp_path / "a.pdf")


def test_a_bomb_is_refused_before_it_is_parsed():
    packed = zlib.compress(bytes(65 << 20), 1)
    data = pdf("HERE").replace(b">>\nstream\nHERE", b"/Filter /FlateDecode >>\nstream\n" + packed)
    with pytest.raises(purify.InputError, match=r"unpacked, .* 64 MB"):
        purify.clean(data)


def test_threads_may_read_at_once():
    files = [report(pages) for pages in (3, 4, 5, 6)] * 6
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(purify.clean, files)) == list(map(purify.clean, files[:4])) * 6


def test_a_header_with_many_numbers_goes():
    header = "Integrator information v2.9.0-1+git20230208.f1270d6ed7, 28 Jun 2026, leaf {}"
    pages = [[put(header.format(n), 72, 40), *wrapped(prose(n))] for n in range(1, 5)]
    assert list(purify.clean(pdf(*pages)).reasons.values()) == ["running header"] * 4


@pytest.mark.parametrize("numbers", [(7, 8), (1, 1)])
def test_the_same_footnote_on_two_pages_in_a_row_stays(numbers):
    pages = [wrapped(prose(n)) for n in range(8)]
    for page, number in zip(pages[3:], numbers, strict=False):
        page.append(put(f"{number} Ibid., note by the translator.", 72, 745, 8))
    assert purify.clean(pdf(*pages)).deleted == []
