"""Whether the Markdown says what the plain output says, and keeps the page's structure.

    python -m benchmarks.pages.rendering DATA [SET...]

The Markdown is rendered by markdown-it, with tables and struck text, and stripped of its tags. An
ordered list's numbers are counted as a browser shows them.
"""

import argparse
import re
from collections import Counter

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from benchmarks.judge.data import load_pages
from purify.pipelines.cleaning import purify
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.judge import BuiltinJudge
from purify.pipelines.judges.builtin.pages.scorer import PageScorer

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
KINDS = {"pre": "pre", "table": "table"} | {f"h{level}": "heading" for level in range(1, 7)}


def words(text):
    return re.findall(r"[^\W_]+", text)


def rendered(markdown):
    tree = LexborHTMLParser(RENDERER.render(markdown))
    for numbered in tree.css("ol"):
        for number, item in enumerate(numbered.iter(), int(numbered.attrs.get("start") or 1)):
            item.insert_before(f" {number} ")
    return tree


def kept_structures(result):
    """The kind and the words of each block of code, table and heading that has a line left.

    A table counts if a kept row has text in two columns. Others only lay the page out.
    """
    markup, found = result.document.markup, {}
    for number, line in enumerate(result.document.lines, 1):
        element = markup.owners[number - 1]
        while element and markup.labels[element].partition(" ")[0] not in KINDS:
            element = markup.parents[element]
        if element and number not in result.deleted and words(line):
            kind = KINDS[markup.labels[element].partition(" ")[0]]
            if kind != "table" or "\t" in line.strip():
                found.setdefault(element, (kind, []))[1].extend(words(line))
    return found.values()


def measure(pages):
    documents = [read_page(page["html"], url=page["url"], markdown=True) for page in pages]
    right, total = Counter(), Counter()
    for page, result in zip(
        pages, purify(documents, BuiltinJudge(PageScorer(), "page")), strict=True
    ):
        tree = rendered(result.output)
        outcomes = [("pages with the same words", words(tree.body.text()) == words(result.text))]
        shown = {kind: Counter() for kind in KINDS.values()}
        for node in tree.css(", ".join(KINDS)):
            # A heading that opens a numbered item has the item's number before it.
            before = node.parent.prev if node.parent.tag == "li" else None
            number = before.text() if before and before.is_text_node else ""
            shown[KINDS[node.tag]].update(words(f"{number} {node.text()}"))
        for kind, its_words in kept_structures(result):
            outcomes.append((kind, Counter(its_words) <= shown[kind]))
            shown[kind] -= Counter(its_words)
        for name, holds in outcomes:
            right[name] += holds
            total[name] += 1
            if not holds:
                print(f"  {page['id']}: {name}")
    return {name: f"{right[name]} of {total[name]}" for name in total}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("sets", nargs="*", default=["web-dev", "world-dev"])
    arguments = parser.parse_args()
    for name in arguments.sets:
        print(name, measure(load_pages(arguments.data, name)))


if __name__ == "__main__":
    main()
