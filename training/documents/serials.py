"""Novels as sites serve them, with lines in the story itself that use a site's words."""

import re
import unicodedata
from itertools import count
from random import Random

from training.documents.material import (
    CONTENT,
    JUNK,
    Bodies,
    Labelled,
    Line,
    content,
    wrapped,
    written,
)

_COMMON = ("notice", "links", "remnant", "address", "refrain", "opening")
_LOOKALIKES = dict(zip("aceomnpwx", "асеοмηрωх", strict=True))


def disguised(address: str, random: Random) -> str:
    style = random.randrange(12)
    host, _, ending = address.rpartition(".")
    forms = [
        "".join(chr(ord(letter) + 0xFEE0) for letter in address),
        "".join(chr(ord(x) + 0x1D41A - 97) if x.isalpha() else x for x in address),
        "".join(
            unicodedata.lookup(f"CIRCLED LATIN SMALL LETTER {x}") if x.isalpha() else x
            for x in address
        ),
        "".join(_LOOKALIKES.get(x, x) if random.random() < 0.5 else x for x in address),
        "".join(x + "/" * (random.random() < 0.2) for x in host) + "[.]" + ending,
        host.replace("o", "0").replace("i", "1") + random.choice([".", "(.)", "。"]) + ending,
        random.choice(" ~").join(host) + "." + ending,
        host + random.choice(["点", " dot "]) + ending,
    ]
    return forms[style] if style < len(forms) else address


def serial(bodies: Bodies, random: Random) -> Labelled:
    chapters, size = random.choice([1, 1, 2, 3, 4, 6, 9, 14]), random.choice([1200, 2500, 5000])
    body = bodies.long(
        chapters * size, "books", "books", "clean", "pages zh", "pages zh", "clean zh"
    )
    forms = {
        sort: bodies.written("serials", sort, is_common=sort.startswith(_COMMON))
        for sort in written("serials")
    }
    language = body.language
    own = {name: body.filled(f"{{{name}}}", random) for name in ("site", "url", "book")}
    is_scraped, hides = random.random() < 0.75, random.random() < 0.5

    def fixed(form: str) -> str:
        """Most sites word a notice in the same way each time."""
        fields = {name: f"<{name}>" for name in ("url", "n")}
        line = body.filled(form, random, own | fields) if random.random() < 0.8 else form
        return line.replace("<url>", "{url}").replace("<n>", "{n}")

    noise = ["", random.choice("~*^/|#@&_") * (hides and random.random() < 0.3)]

    def some(sort: str, *counts: int) -> list[str]:
        chosen = random.choices(forms[sort], k=random.choice(counts) * is_scraped)
        stop = "。" * (sort == "notice zh" and random.random() < 0.4)
        return [fixed(form) + stop * (form[-1] not in "。！】）』]") for form in chosen]

    def filled(form: str) -> str:
        url = disguised(own["url"], random) if hides else own["url"]
        line = body.filled(form, random, own | {"url": url})
        return re.sub(r"(?<=[\u4e00-\u9fff])(?=\w)", lambda _: random.choice(noise), line)

    links, notices = f"links {language}", f"notice {language}"
    remnants = some("remnant", 0, 0, 1, 2) * (chapters > 2)
    above = some(notices, 0, 0, 1) + some(links, 0, 0, 0, 3) + remnants[: random.randint(0, 1)]
    pager = some(links, 0, 0, 1, 2, 3)
    pager[1:1] = some(f"label {language}", 0, 1) * (len(pager) > 1)
    below = some(notices, 0, 1, 1, 2) + pager + remnants
    roving = some(notices, 0, 0, 1, 1, 4, 12)
    roving += [line for line in remnants if line.startswith("&") and random.random() < 0.5]
    if random.random() < 0.3:  # Many sites add one line and no more.
        above, below, roving = [], some(notices, 1), []
    addresses = some("address", 0, 0, 1)
    story = forms[f"story {language}"]
    recurring = [fixed(form) for form in random.sample(forms[f"refrain {language}"], 7)]
    formulas, refrains = recurring[:3], recurring[3 : random.randint(3, 7)]
    sentence = re.split(r"(?<=[。.])", random.choice(body.paragraphs))[0][:90].replace("{", "")
    closing = random.choice([*[[]] * 4, [sentence], [sentence], formulas, ["-" * 12], ["***"]])
    if not is_scraped and random.random() < 0.4:  # A report or a manual, with its sources.
        story = [form for form in forms["cited"] if form.isascii() == (language == "en")]
        refrains, closing = random.sample(story, min(1, len(story))), []
        if random.random() < 0.4:  # Letters or posts, each signed with the same address.
            refrains, closing = [], [body.filled(form, random) for form in ("{name}", "{url}")]
    heading = random.choice(
        ["第{}章 ", "第{}回 ", "第{}章 ", "第{}节 ", ""]
        if language == "zh"
        else ["Chapter {} ", "Chapter {}: ", "CHAPTER {}. ", "Chapter {} - ", ""]
    )
    if story is not forms[f"story {language}"]:  # A manual with chapters repeats no address.
        heading *= random.random() < 0.5
        refrains, closing = ([], []) if heading else (refrains, closing)
    if heading or language == "zh":  # Otherwise a bare address may be a signature.
        random.choice([above, below, below, roving]).extend(addresses)
    width, gap = random.choice([0, 0, 0, 0, 60, 60, 76]), [("", CONTENT)] * random.randint(0, 1)
    lines: list[Line] = []
    long = [form for form in forms[notices] if roving and len(wrapped(form, width)) > 1]
    # Few stories are about sites and readers, but those that are speak of them often.
    rate = random.choice([0.2, 0.5, 0.5, 2]) if story is forms[f"story {language}"] else 2
    telling = (random.sample(story, min(len(story), int(rate + random.random()))) for _ in count())
    opening = random.sample(forms[f"opening {language}"], not is_scraped and random.random() < 0.15)
    often = {form: random.choice([0.3, 0.95, 1, 1]) for form in below}
    for chapter in range(chapters):
        share = len(body.paragraphs) / chapters
        text = content(body.paragraphs[round(chapter * share) : round((chapter + 1) * share)])
        extra = content(body.filled(x, random) for x in (*refrains, *next(telling)))
        extra += [
            (filled(random.choice(roving)), JUNK) for _ in range(random.randint(0, 2)) if roving
        ]
        if long and random.random() < 0.3:
            extra.append((filled(random.choice(long)), JUNK))
        for line in extra:
            text.insert(random.randint(0, len(text)), line)
        own_lines = [at for at, (x, label) in enumerate(text) if label == CONTENT and len(x) > 8]
        if roving and own_lines and not width:
            at, glued = random.choice(own_lines), filled(random.choice(roving))
            text[at] = (
                random.choice(["{0}{1}", "{0}{1}", "{1}{0}"]).format(text[at][0], glued),
                CONTENT,
            )
        odd = "卷之{} " if language == "zh" else "Letter {}. "
        own_heading = odd if heading and random.random() < 0.1 else heading
        lines += content([own_heading.format(chapter + 1) + body.title(random, 7), *opening])
        lines += (
            [(filled(form), JUNK) for form in above]
            + text
            + content(body.filled(x, random) for x in closing)
        )
        lines += [
            (filled(form), JUNK) for form in below if chapters < 4 or random.random() < often[form]
        ]
    indent = random.choice(["", "\u3000\u3000"]) * (language == "zh")
    return Labelled(
        [
            x
            for line, label in lines
            for x in (*((part, label) for part in wrapped(indent + line, width)), *gap)
        ],
        "serial" if is_scraped else "story",
        body.origin,
    )
