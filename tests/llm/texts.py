"""Texts whose right verdict is plain to see."""


def page(name, lines=10):
    return "".join(
        f"JUNK offer {n} on {name}\n"
        if n % 3 == 0
        else f"Sentence {n} of the story about {name}.\n"
        for n in range(1, lines + 1)
    )


def pages(count, lines=10):
    return [page(f"subject {n}", lines) for n in range(count)]


def junk(text):
    return {n: "llm" for n, line in enumerate(text.split("\n"), 1) if "JUNK" in line}


def assert_right(verdicts, texts):
    assert [getattr(verdict, "deleted", verdict) for verdict in verdicts] == list(map(junk, texts))
