"""`purify check`: how well a run goes on data that has no labels."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from purify.cli.options.client import url_option
from purify.cli.options.flags import limit_options, llm_options, run_options
from purify.cli.terminal.checks import describe_check
from purify.pipelines.core.errors import Paused, ServiceError, SettingsError
from purify.pipelines.core.verdict import Usage
from purify.pipelines.options.corpus import Limits
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.model import OPTIONS, Options

_ID = re.compile(r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}")


@click.command("check")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...|ID")
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    metavar="N",
    help="Documents for the LLM to judge.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Another draws another sample.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@url_option
@run_options
@limit_options
@llm_options
def command(
    *,
    inputs: tuple[str, ...],
    sample: int,
    seed: int,
    as_json: bool,
    url: str | None,
    options: Options,
    limits: Limits,
    llm: LlmSettings,
) -> None:
    """Have the LLM named by --model judge a random sample, and say how far a run agrees with it.

    The run is that of `purify clean INPUT` with the same options and no model. Or it is the
    service's job, file or batch with this ID, which the service checks with its own model.
    """
    if len(inputs) == 1 and _ID.fullmatch(inputs[0]) and not os.path.lexists(inputs[0]):
        found = _check_in_service(url, inputs[0], options, llm, sample=sample, seed=seed)
    else:
        found = _check_files(inputs, sample, seed, options, limits, llm)
    click.echo(json.dumps(found, indent=2) if as_json else describe_check(found))
    sys.exit(1 if found["failed"] else 0)


def _check_in_service(
    url: str | None, some_id: str, options: Options, llm: LlmSettings, **settings: Any
) -> dict[str, Any]:
    from purify.cli.terminal import following
    from purify.client import Client
    from purify.client.replies import Batch

    for each in OPTIONS:
        if each.name != "criteria" and getattr(options, each.name) != each.default:
            raise click.UsageError(f"a run is checked with its own settings: leave out {each.flag}")
    if click.get_current_context().get_parameter_source("model") is ParameterSource.COMMANDLINE:
        settings["model"] = llm.model
    with Client(url) as client:
        work = following.find(client, some_id)
        source = {"batch_id": work.batch_id} if isinstance(work, Batch) else {"job_id": work.job_id}
        check = client.check(**source, **settings, criteria=options.criteria, budget=llm.budget)
        try:
            check = client.wait_check(check.check_id)
        finally:
            # A new check pays only for the verdicts that this one had not got.
            if check.status in ("queued", "running", "paused"):
                with suppress(ServiceError):
                    client.cancel_check(check.check_id)
    if check.status == "paused":
        raise Paused(f"{check.error}. Check again with a larger --budget")
    if not check.report:
        raise ServiceError(check.error or f"the check was {check.status}")
    return {"model": check.model, "caveat": check.caveat, **check.report, "cost": check.cost}


def _check_files(
    inputs: tuple[str, ...],
    size: int,
    seed: int,
    options: Options,
    limits: Limits,
    llm: LlmSettings,
) -> dict[str, Any]:
    from purify.pipelines.formats.options import corpus_options
    from purify.pipelines.judges.base import Judge
    from purify.pipelines.judges.llm.judge import LlmJudge
    from purify.pipelines.judges.registry import make_judge
    from purify.pipelines.judges.rules import NoJudge
    from purify.pipelines.options.judge import JudgeSettings
    from purify.pipelines.runner.engines import Engine
    from purify.pipelines.runner.plan import readable_sources
    from purify.pipelines.runner.sites import RunSites
    from purify.pipelines.runner.work import Work
    from purify.pipelines.sampling.files import File, Prepared, sample_files
    from purify.pipelines.sampling.first_pass import with_first_pass
    from purify.pipelines.teaching.checking import comparing
    from purify.pipelines.teaching.checking.report import CAVEAT, SAME_MODEL

    if options.judge == "llm":
        raise SettingsError("the llm judge would be compared with itself: leave out --judge")
    llm = replace(llm, batch=False)  # A provider's batch would answer in hours.
    settings = options.judge_settings(judge=options.judge or "local", llm=llm)
    if settings.plain_criteria:
        settings = settings.with_criteria_as_rules()
    else:  # Only the model gets these criteria, to show how far the built-in judge is from them.
        settings = replace(settings, criteria=None, only_criteria=False)
    settings.chosen_judge()
    criteria = options.criteria
    if options.student and not criteria:
        from purify.pipelines.judges.builtin.student.file import load_student

        criteria = load_student(options.student).criteria
    # Abridging uses the built-in judge, which is what we are checking, so send the whole text.
    whole, alone = replace(llm, abridge=False), options.only_criteria
    with ExitStack() as stack:
        referee = LlmJudge(whole, criteria=criteria, only_criteria=alone, kind=options.kind)
        stack.enter_context(closing(referee))
        reading = corpus_options(options, limits)
        sources = readable_sources(inputs, reading)
        files: Sequence[File] = sources
        if settings.learns_sites(settings.chosen_judge()):
            work = Work(settings=settings, options=reading)
            sites = RunSites(sources, Engine(NoJudge()), work, lambda: None)
            files = [Prepared(source, partial(sites.pieces, source)) for source in sources]
        sample = sample_files(files, reading, size, seed=seed)
        judges: list[Judge] = [referee]

        def run(settings: JudgeSettings) -> comparing.Deleting:
            judges.append(judge := stack.enter_context(closing(make_judge(settings))))
            return comparing.deleting(with_first_pass(judge, sample, options))

        others = {name: run(each) for name, each in comparing.other_settings(settings).items()}
        report = comparing.check(sample, size, run(settings), others, referee, seed)
    if options.judge == "cascade":
        report.notes.append(SAME_MODEL)
    cost = asdict(sum(filter(None, (judge.spent for judge in judges)), Usage()))
    return {"model": llm.model, "caveat": CAVEAT, **asdict(report), "cost": cost}
