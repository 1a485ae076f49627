"""Markdown: another rendering of a document's lines, with the same verdicts."""

from purify.pipelines.core.markdown.blocks import render

__all__ = ["render"]
