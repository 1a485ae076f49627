"""Novels as sites serve them, with lines in the story itself that use a site's words."""

import unicodedata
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
    forms, language = written("serials"), body.language
    own = {name: body.filled(f"{{{name}}}", random) for name in ("site", "url", "book")}
    is_scraped, hides = random.random() < 0.75, random.random() < 0.5

    def some(sort: str, *counts: int) -> list[str]:
        return random.sample(forms[sort], random.choice(counts) * is_scraped)

    def filled(form: str) -> str:
        url = disguised(own["url"], random) if hides else own["url"]
        return body.filled(form, random, own | {"url": url})

    links, notices = f"links {language}", f"notice {language}"
    remnants = some("remnant", 0, 0, 1, 2) * (chapters > 2)
    above = some(notices, 0, 0, 1) + some(links, 0, 0, 0, 3) + remnants[: random.randint(0, 1)]
    below = some(notices, 0, 1, 1, 2) + some(links, 0, 0, 1, 3) + remnants
    roving = some(notices, 0, 0, 1, 1, 4, 12)
    roving += [line for line in remnants if line.startswith("&") and random.random() < 0.5]
    story = forms[f"story {language}"]
    refrains = random.sample(forms[f"refrain {language}"], random.randint(0, 4))
    formulas = random.sample(forms[f"refrain {language}"], 3)
    closing = random.choice(
        [[], [], formulas, [*formulas, random.choice(story)], ["-" * 12], ["***"]]
    )
    if not is_scraped and random.random() < 0.4:  # A report or a manual, with its sources.
        story = [form for form in forms["cited"] if form.isascii() == (language == "en")]
        refrains, closing = random.sample(story, 1), []
        if random.random() < 0.4:  # Letters or posts, each signed with the same address.
            refrains, closing = [], [body.filled(form, random) for form in ("{name}", "{url}")]
    heading = random.choice(
        ["第{}章 ", "第{}回 ", "第{}章 ", "第{}节 ", ""]
        if language == "zh"
        else ["Chapter {} ", "Chapter {}: ", "CHAPTER {}. ", "Chapter {} - ", ""]
    )
    heading = heading if story is forms[f"story {language}"] else ""
    if not heading and language == "en":  # With no chapters, a bare address may be a signature.
        above, below, roving = (
            [x for x in each if x != "{url}"] for each in (above, below, roving)
        )
    width, gap = random.choice([0, 0, 0, 0, 60, 60, 76]), [("", CONTENT)] * random.randint(0, 1)
    lines: list[Line] = []
    long = [form for form in forms[notices] if is_scraped and len(wrapped(form, width)) > 1]
    once = random.sample(story, len(story))
    often = {form: random.choice([0.3, 0.95, 1, 1]) for form in below}
    for chapter in range(chapters):
        share = len(body.paragraphs) / chapters
        text = content(body.paragraphs[round(chapter * share) : round((chapter + 1) * share)])
        extra = content(body.filled(x, random) for x in (*refrains, *once[2 * chapter :][:2]))
        extra += [
            (filled(random.choice(roving)), JUNK) for _ in range(random.randint(0, 2)) if roving
        ]
        if long and random.random() < 0.3:
            extra.append((filled(random.choice(long)), JUNK))
        for line in extra:
            text.insert(random.randint(0, len(text)), line)
        at = random.randrange(len(text))
        if roving and not width and text[at][1] == CONTENT and len(text[at][0]) > 25:
            text[at] = (text[at][0] + filled(random.choice(roving)), CONTENT)
        lines += content([heading.format(chapter + 1) + body.title(random, 3)])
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
