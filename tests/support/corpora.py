"""Made-up pages with junk around a story, in any number."""

import json
import random

_WORDS = """
    the council harbour library river market evening teachers report winter bridge families opened
    agreed measured repaired visited because although after before while several older quiet
    northern public small new and of in with for a their
"""


def page(seed, paragraphs=5):
    pick = random.Random(seed)

    def sentence():
        return " ".join(pick.choices(_WORDS.split(), k=pick.randint(10, 20))).capitalize() + "."

    story = [" ".join(sentence() for _ in range(3)) for _ in range(paragraphs)]
    top = ["Skip to content", "Home", "News", "Sport", "Sign in", "Subscribe JUNK", ""]
    bottom = ["", "Share this", "Privacy Policy", "Terms of Use", "© 2026 All rights reserved JUNK"]
    return "\n".join([*top, *story, *bottom]) + "\n"


def without_junk(text):
    return "".join(line for line in text.splitlines(keepends=True) if "JUNK" not in line)


def jsonl(count, seed=0, paragraphs=5):
    rows = ({"id": f"d{n}", "text": page(f"{seed}-{n}", paragraphs)} for n in range(count))
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
