"""The Markdown writer takes a `Structure` from any reader, and from a stored job."""

from urllib.parse import urljoin

import orjson
import pytest

from purify.pipelines.core.addresses import absolute
from purify.pipelines.core.markdown import render
from purify.pipelines.core.structure import Container, Figure, Line, Span, Structure
from tests.compiled import inputs

ADDRESS = [*"//..##??;:@%_ (é", "../", "./", "a", "b.html", "q=1&amp;", "[::1"]


def address(random):
    return "".join(random.choices(ADDRESS, k=random.randint(0, 6)))


def span(random):
    image = (address(random), inputs.text(random, 4), True) if random.random() < 0.1 else None
    style, link = random.choice([0, 1, 2, 3, 4, 8, 16, 32, 63]), random.choice(["", "", "a", "b)"])
    return Span(inputs.text(random, 6), style, link, random.choice([0, 0, 0, 1, 120]), image)


def containers(random):
    ids = random.choices(range(4), k=random.randint(0, 3))
    return tuple(Container(n, n % 3, random.choice([None, n, -1, 10**12])) for n in ids)


def line(random):
    kind = random.choice(["paragraph", "heading", "code", "row"])
    spans = [span(random) for _ in range(random.randint(0, 5))]
    flags = random.random() < 0.5, random.randint(1, 6), "c", random.random() < 0.5
    return Line(kind, random.choice([None, 1, 2]), containers(random), spans, *flags)


def test_any_structure_is_written_and_its_deleted_lines_leave_no_trace():
    for random in inputs.cases(300):
        count = random.randint(1, 12)
        texts = [f"{inputs.text(random, 8)}\n" for _ in range(count)]
        lines = [line(random) for _ in texts]
        places = (sorted(random.choices(range(count + 1), k=3)) for _ in range(count // 3))
        figures = [
            Figure(at, first, end, containers(random), Span("", image=("i.png", "", False)))
            for first, at, end in places
        ]
        gone = random.randrange(count)
        texts[gone], lines[gone] = "secret\n", lines[gone]._replace(spans=[Span("secret")])
        assert "secret" not in render(texts, Structure(lines, figures, "http://a.b/"), {gone + 1})


@pytest.mark.parametrize("spans", [[[None]], [["a", "bold"]], [["a", 0, 7]], [["a", 0, "", -9]]])
def test_a_damaged_structure_raises(spans):
    stored = orjson.dumps(["paragraph", None, [], spans]).decode()
    with pytest.raises((TypeError, IndexError)):
        render(["a\n"], Structure.from_json([[stored], [], None]), ())


def test_a_relative_address_is_joined_as_the_library_would():
    bases = "https://a.example", "http://a.example/b//c/../d;e?f#g", "https://a.example/b/?"
    for random in inputs.cases(3000):
        href, base = address(random).lstrip(), random.choice(bases)
        if found := absolute(href, base):
            assert found == urljoin(base, href)
    assert absolute("../x/y.html#z", bases[2]) == "https://a.example/x/y.html#z"
