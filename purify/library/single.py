"""Cleans one text in the caller's thread. A program may do so for millions of short ones."""

import os
from functools import lru_cache
from typing import Any

from purify.library import sources
from purify.library.arguments import errors_in_keywords, in_keywords, read_options
from purify.library.result import Result, result_of, warn_of_html
from purify.pipelines.cleaning import purify
from purify.pipelines.core.errors import JudgeError, PurifyError
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.formats.options import corpus_options
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.corpus import CorpusOptions


def clean_one(source: sources.Text, given: dict[str, Any]) -> Result:
    sources.size_of(source)
    options, judge = _prepared(given)
    try:
        document = sources.read(source, options, "the text")
        (purified,) = purify([document], judge)
    except PurifyError as error:
        error.args = (in_keywords(str(error)),)
        raise
    finally:
        judge.close()
    if isinstance(purified, NoVerdict):
        raise JudgeError(purified.reason)
    if document.is_undeclared_html:
        warn_of_html(document.place, stacklevel=3)
    return result_of(purified)


def _prepared(given: dict[str, Any]) -> tuple[CorpusOptions, Judge]:
    """Reading the options takes longer than cleaning a short text, so the result is reused.

    A model's judge is closed after each call, and a student's file may change.
    """
    if given["model"] or given.get("student") or os.environ.get("PURIFY_MODEL"):
        return _prepare(**given)
    hashable = {name: tuple(v) if type(v) is list else v for name, v in given.items()}
    try:
        return _prepare_once(**hashable)
    except TypeError:
        return _prepare(**given)


@errors_in_keywords()
def _prepare(**given: Any) -> tuple[CorpusOptions, Judge]:
    chosen, settings = read_options(**given)
    options = corpus_options(chosen)
    sources.check_formats(options)
    return options, make_judge(settings)


_prepare_once = lru_cache(maxsize=16, typed=True)(_prepare)
