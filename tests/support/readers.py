"""The HTML reader of some later release."""

import pytest


@pytest.fixture
def change_reader(monkeypatch):
    """Once called, pages gain a line, lose one, have others split, and give other Markdown."""
    from purify.pipelines import html

    def read_page(source, real=html.read_page, **options):
        source = source if isinstance(source, str) else source.decode()
        for old, new in {
            "<nav>": "<p>A line that no earlier reader saw<nav>",
            "<li>Pay at the pier, or": "<li>Pay at the pier,<p>or",
            "<blockquote>": "<blockquote hidden>",
            "<b>port</b>": "<i>port</i>",
            "Ann Lee": "A. Lee",
        }.items():
            source = source.replace(old, new)
        return real(source, **options)

    return lambda: monkeypatch.setattr(html, "read_page", read_page)
