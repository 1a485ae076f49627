"""What a run counts besides documents, lines and bytes.

A row here is all that a new count needs to reach the summary, the reports and a job's `counts`.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from purify.pipelines.core.outcome import Outcome


class Count(NamedTuple):
    name: str
    """Its key in a report and in a job's `counts`."""
    label: str
    one: str
    many: str
    applies: Callable[[Outcome], int] | None = None
    """What a document adds to it. Other things are added to `Rows.counts` by the code that
    reads or renders a piece, or returned by a writer's `close`."""


WARNING = "warning"
"""The label of the counts that are reported even when no summary is printed."""
UNREAD, IN_SITES = "unread", "pages_in_sites"
COUNTS = (
    Count(
        "taken_as_pages",
        "kinds",
        "text judged as a web page",
        "texts judged as web pages",
        lambda outcome: outcome.kind == "page",
    ),
    Count(
        "taken_as_documents",
        "kinds",
        "text judged as a document",
        "texts judged as documents",
        lambda outcome: outcome.kind == "document",
    ),
    Count(
        IN_SITES,
        "sites",
        "page judged with its site's template",
        "pages judged with their site's template",
        lambda outcome: outcome.site is not None,
    ),
    Count(
        UNREAD,
        WARNING,
        "document could not be read in full, as with a scan or a page that a script writes",
        "documents could not be read in full, as with scans or pages that a script writes",
        lambda outcome: outcome.unread,
    ),
    Count(
        "unread_pages",
        WARNING,
        "page or slide has no text layer, and needs OCR",
        "pages or slides have no text layer, and need OCR",
    ),
    Count(
        "unread_attachments",
        WARNING,
        "attachment or embedded file was not read",
        "attachments or embedded files were not read",
    ),
    Count(
        "undeclared_html",
        WARNING,
        "text looks like an HTML page, but was cleaned as text: set the option html (--html)",
        "texts look like HTML pages, but were cleaned as text: set the option html (--html)",
        lambda outcome: outcome.undeclared_html,
    ),
    Count(
        "nothing_selected",
        WARNING,
        "page has no text that the selection matches, and was left to the judge",
        "pages have no text that the selection matches, and were left to the judge",
        lambda outcome: "select" in outcome.unmatched,
    ),
    Count(
        "nothing_removed",
        "unmatched",
        "page has no text in the elements to remove",
        "pages have no text in the elements to remove",
        lambda outcome: "remove" in outcome.unmatched,
    ),
    Count(
        "guessed_encodings",
        WARNING,
        "file was converted from an encoding guessed from a few characters: check it, "
        "or set the option encoding (--encoding)",
        "files were converted from encodings guessed from a few characters: check them, "
        "or set the option encoding (--encoding)",
    ),
    Count(
        "lone_surrogates",
        WARNING,
        "half of a character (a lone surrogate) was written as U+FFFD, which JSON output avoids",
        "halves of characters (lone surrogates) were written as U+FFFD, which JSON output avoids",
    ),
    Count(
        "cuts",
        "cuts",
        "piece of text cut from inside a line",
        "pieces of text cut from inside lines",
        lambda outcome: outcome.cut_count,
    ),
    Count(
        "texts_with_ads",
        "ads",
        "text has ads inside its lines: to cut them, set the option trim (--trim)",
        "texts have ads inside their lines: to cut them, set the option trim (--trim)",
        lambda outcome: outcome.holds_ads,
    ),
    Count(
        "skipped",
        "skipped",
        "file that is hidden, excluded or no document, or crawl record that is not a page",
        "files that are hidden, excluded or no documents, and crawl records that are not pages",
    ),
    Count(
        "oversized_lines",
        "oversized",
        "line judged by head and tail only",
        "lines judged by head and tail only",
    ),
    Count(
        "truncated_pages",
        "truncated",
        "page of which the crawler stored only the start",
        "pages of which the crawler stored only the start",
    ),
    Count(
        "guarded_cells",
        "formulas",
        "cell begins with an added apostrophe (--exact-cells adds none)",
        "cells begin with an added apostrophe (--exact-cells adds none)",
    ),
    Count(
        "gathered_fields",
        "columns",
        "rare field is in the column other_fields",
        "rare fields are in the column other_fields",
    ),
    Count(
        "mixed_fields",
        "columns",
        "field has values of several types, and is stored as text",
        "fields have values of several types, and are stored as text",
    ),
)


def describe_counts(totals: Mapping[str, int]) -> dict[str, str]:
    """Those that are not zero, in words, by label. Counts that share a label are joined."""
    phrases: dict[str, list[str]] = {}
    for count in COUNTS:
        if number := totals.get(count.name):
            words = count.one if number == 1 else count.many
            phrases.setdefault(count.label, []).append(f"{number:,} {words}")
    return {label: ", ".join(each) for label, each in phrases.items()}
