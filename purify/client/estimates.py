"""Prices files that have not been uploaded. Only the texts of a sample are sent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from purify.client.replies import Estimate
from purify.pipelines.core.errors import InputError
from purify.pipelines.options.model import OPTIONS, Options


def of_files(name: str, fields: dict[str, Any], ask: Callable[[dict[str, Any]], Any]) -> Estimate:
    from purify.pipelines.formats.options import corpus_options
    from purify.pipelines.runner.plan import readable_sources
    from purify.pipelines.sampling.pricing import count_documents, sample_to_price

    given = {each.name: fields[each.name] for each in OPTIONS if each.name in fields}
    options = corpus_options(Options(**given))
    files = readable_sources([name], options)
    sample = sample_to_price(files, options)
    problems = [failure.message for failure in sample.failures[:10]]
    if problems and not sample.documents:
        raise InputError(problems[0])
    groups = [
        {"texts": [_as_json(each.text) for each in group.documents], "scale": group.scale}
        for group in sample.groups
    ]
    found = Estimate.from_json(ask(fields | {"sample": groups}))
    return replace(found, files=len(files), documents=count_documents(sample), problems=problems)


def _as_json(text: str) -> str:
    return text.encode(errors="replace").decode()
