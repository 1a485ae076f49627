"""One huge page to Markdown: the time and the memory, at a tenth of the size and at the whole.

    python -m benchmarks.pages.manual FOLDER... [--megabytes 50]

The page is made of the bodies of the HTML files in the folders, over and over. Debian's manuals of
Node.js and Valgrind serve: /usr/share/doc/{nodejs,valgrind}.
"""

import argparse
import re
import tempfile
from itertools import cycle
from pathlib import Path

from benchmarks.corpora import measure

_BODY = re.compile(r"<body[^>]*>(.*)</body>", re.S | re.I)
_CHAPTER_BYTES = 1_000_000
"""A larger file is a whole manual on one page, and would repeat the others."""


def chapters(folders):
    """Ordered by name alone, so that the manuals are mixed from the start."""
    paths = sorted((path.name, path) for folder in folders for path in folder.rglob("*.html"))
    sources = (path.read_text("utf-8", "replace") for _, path in paths if is_chapter(path))
    return [body[1].encode() for body in map(_BODY.search, sources) if body]


def is_chapter(path):
    return path.is_file() and path.stat().st_size < _CHAPTER_BYTES


def write_manual(path, bodies, megabytes):
    with open(path, "wb") as file:
        file.write(b'<!doctype html><meta charset="utf-8"><title>The whole manual</title><body>')
        for body in cycle(bodies):
            if file.tell() >= megabytes * 1e6:
                return path
            file.write(b"<section>%b</section>" % body)
    raise SystemExit("those folders hold no HTML pages")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--megabytes", type=float, default=50)
    arguments = parser.parse_args()
    bodies = chapters(arguments.folders)
    with tempfile.TemporaryDirectory() as folder:
        for size in (arguments.megabytes / 10, arguments.megabytes):
            page = write_manual(Path(folder, f"{size}.html"), bodies, size)
            output = page.with_suffix(".md")
            cost = measure(folder, page, "-o", output, "--metadata")
            print(f"{size:g} MB to {output.stat().st_size / 1e6:.1f} MB of Markdown: {cost}")


if __name__ == "__main__":
    main()
