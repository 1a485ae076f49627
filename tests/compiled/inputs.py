"""Seeded inputs for the compiled code: made of the pieces that it looks for, then damaged."""

import os
from pathlib import Path
from random import Random

from purify.pipelines.core.markup import Markup

SEED = int(os.getenv("FUZZ_SEED", "0"))
SCALE = int(os.getenv("FUZZ_SCALE", "1"))
PAGE = (Path(__file__).parents[1] / "release/students/page.html").read_text("utf-8")

TEXT = [
    *' \t\n\r\f\0.,:!"()[]|-#*`\\©\x85\xa0\u200b\ufeff\ue000\uffff\ud800😀İßก中。한٣²',
    *("](", "](http://a.b/c)", "\n\n", "\r\n", "```", "2020", "12", "9" * 30, "10:30", "ABC"),
    *("\n# ", "\n===\n", "\n|---|\n", "\n1. ", "\n- "),
    *("Word", "the ", "It rained all day, and then it stopped. ", "Page 3 of 9", "- 14 -", "xiv"),
    *(
        "Copyright",
        "All rights reserved",
        "www.example.com",
        "第一章",
        "请记住本书首发域名",
        "Home",
    ),
]
_TAGS = (
    "a article aside b blockquote body br button caption code dd details dialog div dl dt figure"
    " form frameset h1 h2 head hr html i iframe img input li main math mfrac mi msup nav noscript"
    " ol option p plaintext pre rt ruby script select slot span style sub summary sup svg table"
    " tbody td template textarea th title tr ul x-y xmp"
)
_ATTRIBUTES = [
    *("", "", "", " hidden", " class", ' class="a-b  Cd 中"', " id=x", ' role="dialog"', " open"),
    *(' href="#"', ' href=""', ' href="http://a.b/(c)"', ' src="a.png" alt="b"', " width=1"),
    *(' style="display:none"', ' style="visibility : hidden;white-space:pre"', ' style="display:'),
    *(" colspan=99999999999", " rowspan=-1", " start=9999999999999999999", ' aria-hidden="true"'),
    *(' shadowrootmode="open"', ' slot="a"', ' name="a"', ' class="katex"', ' type="math/tex"'),
    *(' type="application/ld+json"', ' class="' + "long " * 90 + '"', "/", " a='", " = ="),
]
_OTHERS = ["<", "</", ">", "<!--", "-->", "<![CDATA[", "<!", "<?", "&", "&#0;", "&nbsp;", "&#x"]


def cases(count):
    """A generator of random numbers for each case, so that one can be run again alone."""
    return (Random(f"{SEED}:{number}") for number in range(count * SCALE))


def _size(random, most):
    """Mostly small, so that ends and empty things come often."""
    return int((most + 2) ** random.random()) - 1


def _repeated(random, piece):
    return piece * (_size(random, 1200) if random.random() < 0.01 else 1)


def text(random, most=300):
    pieces = random.sample(TEXT, random.randint(1, len(TEXT)))
    return "".join(_repeated(random, random.choice(pieces)) for _ in range(_size(random, most)))


def damaged(random, source):
    """With runs cut out, copied elsewhere, or cut short."""
    for _ in range(_size(random, 8)):
        start, place = (random.randint(0, len(source)) for _ in range(2))
        end = start + _size(random, 400)
        source = random.choice(
            [source[:start] + source[end:], source[:place] + source[start:end] + source[place:]]
        )
    return source[: random.randint(0, len(source))] if random.random() < 0.2 else source


def html(random):
    tags = random.sample(_TAGS.split(), random.randint(1, 20))
    makers = [
        lambda: f"<{random.choice(tags)}{random.choice(_ATTRIBUTES)}>",
        lambda: f"</{random.choice(tags)}>",
        lambda: text(random, 6),
        lambda: random.choice(_OTHERS),
    ]
    chosen = random.choices(makers, (8, 4, 8, 1), k=_size(random, 300))
    soup = "".join(_repeated(random, make()) for make in chosen)
    place = random.randint(0, len(PAGE))
    return damaged(random, PAGE[:place] + soup + PAGE[place:] if random.random() < 0.1 else soup)


def markup(random, lines):
    """Any tree, however deep, whose lines need not be in its order."""
    count, reach = 1 + _size(random, 300), random.choice([1, 2, 300])

    def column(low, high):
        return [random.randint(low, high) for _ in range(lines)]

    return Markup(
        code=frozenset(column(0, lines)[::3]),
        title=text(random, 20),
        labels=[random.choice(["h1", "h", "div", text(random, 30)]) for _ in range(count)],
        parents=[max(0, n - random.randint(1, reach)) for n in range(count)],
        owners=column(0, count - 1),
        linked=column(-1, random.choice([9, 2**31 - 1])),
        pieces=column(-1, random.choice([9, 2**31 - 1])),
        flags=column(-(2**31), 2**31 - 1),
    )
