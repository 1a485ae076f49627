"""`purify check`: how well a run goes on data that has no labels."""

import json
import sys
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from typing import Any

import click

from purify.cli.options.flags import limit_options, llm_options, run_options
from purify.cli.terminal.checks import describe_check
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.core.verdict import Usage
from purify.pipelines.options.corpus import Limits
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.model import Options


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
@run_options
@limit_options
@llm_options
def command(
    *,
    inputs: tuple[str, ...],
    sample: int,
    seed: int,
    as_json: bool,
    options: Options,
    limits: Limits,
    llm: LlmSettings,
) -> None:
    """Have the LLM named by --model judge a random sample, and say how far a run agrees with it.

    The run is that of `purify clean INPUT` with the same options and no model.
    """
    found = _check_files(inputs, sample, seed, options, limits, llm)
    click.echo(json.dumps(found, indent=2) if as_json else describe_check(found))
    sys.exit(1 if found["failed"] else 0)


def _check_files(
    inputs: tuple[str, ...],
    size: int,
    seed: int,
    options: Options,
    limits: Limits,
    llm: LlmSettings,
) -> dict[str, Any]:
    from purify.pipelines.formats.options import corpus_options
    from purify.pipelines.judges.llm.judge import LlmJudge
    from purify.pipelines.judges.registry import make_judge
    from purify.pipelines.options.judge import JudgeSettings
    from purify.pipelines.runner.plan import readable_sources
    from purify.pipelines.sampling.files import sample_files
    from purify.pipelines.sampling.first_pass import with_first_pass
    from purify.pipelines.teaching.checking import comparing
    from purify.pipelines.teaching.checking.report import CAVEAT

    if options.judge in ("llm", "cascade"):
        raise SettingsError(
            f"the {options.judge} judge would be compared with its own model: leave out --judge"
        )
    # Criteria are for the model, so a check can show how far the built-in judge is from them.
    settings = options.judge_settings(criteria=None, judge=options.judge or "local", llm=llm)
    settings.chosen_judge()
    criteria = options.criteria
    if options.student and not criteria:
        from purify.pipelines.judges.builtin.student.file import load_student

        criteria = load_student(options.student).criteria
    with ExitStack() as stack:
        now = replace(llm, batch=False)
        referee = stack.enter_context(closing(LlmJudge(now, criteria=criteria, kind=options.kind)))
        reading = corpus_options(options, limits)
        sample = sample_files(readable_sources(inputs), reading, size, seed=seed)

        def run(settings: JudgeSettings) -> comparing.Deleting:
            judge = stack.enter_context(closing(make_judge(settings)))
            return comparing.deleting(with_first_pass(judge, sample, options))

        others = {name: run(each) for name, each in comparing.other_settings(settings).items()}
        report = comparing.check(sample, size, run(settings), others, referee, seed)
    cost = asdict(referee.spent or Usage())
    return {"model": llm.model, "caveat": CAVEAT, **asdict(report), "cost": cost}
