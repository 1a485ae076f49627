"""`purify clean`: files in, the same files with fewer lines out."""

import logging
import os
import signal
import sys
import time

import click

from purify.cli.options.flags import limit_options, llm_options, run_options
from purify.cli.terminal.progress import Progress, printable
from purify.cli.terminal.summary import counted, describe_changes, describe_run, describe_size
from purify.pipelines.core.errors import Paused
from purify.pipelines.formats.options import corpus_options
from purify.pipelines.judges.base import Judge
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.corpus import Limits
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from purify.pipelines.options.model import Options
from purify.pipelines.runner.dry_run import dry_run
from purify.pipelines.runner.plan import Plan, make_plan
from purify.pipelines.runner.report import check_report_path, write_report
from purify.pipelines.runner.run import Run
from purify.pipelines.runner.work import Work
from purify.pipelines.stats.counts import WARNING, describe_counts


@click.command("clean")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "-o", "--output", metavar="OUT", help="A file, folder or URL.  [default: standard output]"
)
@run_options
@click.option(
    "--sync", is_flag=True, help="Remove the outputs that Purify wrote for inputs that are gone."
)
@click.option("--diff", is_flag=True, help="Print the deleted lines in context, not the result.")
@click.option("--report", metavar="FILE", help="Write what was removed to FILE.json or FILE.html.")
@click.option(
    "--failed", metavar="FILE", help="Where failed documents go.  [default: OUT.failed.jsonl]"
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes for the built-in judge.  [default: one a core]",
)
@click.option(
    "--dry-run", "only_estimate", is_flag=True, help="Say what a run would cost, and stop."
)
@click.option("-q", "--quiet", is_flag=True, help="No progress and no summary.")
@limit_options
@llm_options
def command(
    *,
    inputs: tuple[str, ...],
    output: str | None,
    options: Options,
    sync: bool,
    diff: bool,
    report: str | None,
    failed: str | None,
    jobs: int | None,
    only_estimate: bool,
    quiet: bool,
    limits: Limits,
    llm: LlmSettings,
) -> None:
    """Delete the junk lines of files, folders, globs, URLs, or - for standard input.

    The output has the input's format and folder shape. Run the same command again to resume.

    Exit status: 0 all done; 1 some documents failed, and the rest are written; 2 a wrong call, or
    no input could be read; 3 stopped at the budget.
    """
    started = time.monotonic()
    # The work is spread over processes, and a thread a core in each would only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    settings = options.judge_settings(llm=llm)
    settings.chosen_judge()
    if report:
        check_report_path(report)
    if only_diff := diff and output in (None, "-"):
        output = os.devnull
    plan = make_plan(
        inputs, output, corpus_options(options, limits), failed_list=failed, report=report
    )
    judge = make_judge(settings)
    progress = Progress(
        lambda: judge.spent,
        # A bar would break up text that goes to the same screen.
        quiet=quiet or (not plan.output and not only_estimate and sys.stdout.isatty()),
        all_failures=only_estimate or not plan.failed_list,
        only_diff=only_diff,
    )
    logger, context = logging.getLogger("purify"), click.get_current_context()
    logger.addHandler(progress)
    context.call_on_close(lambda: logger.removeHandler(progress))
    if not quiet and (plain := settings.plain_criteria):
        progress.say(f"the criteria mean: {plain.meaning}")
    if only_estimate:
        sys.exit(_estimate(plan, judge, settings, progress))
    run = Run(
        plan=plan,
        work=Work(settings=settings, options=plan.options, report=bool(report), diff=diff),
        judge=judge,
        watcher=progress,
        # With one job there is no worker process, so a document that crashes would end the run.
        jobs=jobs or max(_cores(), 2),
        drop_repeated=options.drop_repeated,
        sync=sync,
    )
    on_term = signal.signal(signal.SIGTERM, signal.default_int_handler)
    context.call_on_close(lambda: signal.signal(signal.SIGTERM, on_term))
    try:
        run.execute()
    except KeyboardInterrupt:
        progress.say("interrupted" + (": run the same command to resume" if plan.output else ""))
        sys.exit(130)
    except Paused:
        _summarise(run, progress, started, quiet)
        raise
    finally:
        progress.finish()
    totals = run.stats.totals
    nothing_read = totals["unreadable_files"] == len(plan.sources)
    if report and not nothing_read:
        write_report(report, run, inputs, options)
    _summarise(run, progress, started, quiet or nothing_read)
    sys.exit(2 if nothing_read else 1 if totals["failed"] else 0)


def _summarise(run: Run, progress: Progress, started: float, quiet: bool) -> None:
    progress.finish()
    if quiet:
        if warning := describe_counts(run.stats.totals).get(WARNING):
            progress.say(warning)
        return
    lines = describe_run(run.stats, time.monotonic() - started, run.judge.spent)
    if run.resumed_files or run.resumed_pieces:
        done = {"file": run.resumed_files, "piece": run.resumed_pieces}
        amounts = " and ".join(counted(number, noun) for noun, number in done.items() if number)
        lines.append(f"resumed    {amounts} done by an earlier run")
    if (changes := run.changes) and (run.resumed_files or changes.removed or changes.stale):
        counts = {change: len(files) for change, files in vars(changes).items()}
        lines.append(f"files      {describe_changes(counts)}")
    if run.stats.totals["failed"] and run.plan.failed_list:
        lines.append(f"failures   listed in {run.plan.failed_list}")
    click.echo("\n".join(map(printable, lines)), err=True)


def _estimate(plan: Plan, judge: Judge, settings: JudgeSettings, progress: Progress) -> int:
    try:
        estimate = dry_run(plan, judge, progress)
    finally:
        progress.finish()
        judge.close()
    if estimate.failed and not estimate.documents:
        return 2
    amounts = (counted(estimate.documents, "document"), counted(estimate.lines, "line"))
    click.echo(f"{', '.join(amounts)}, {describe_size(estimate.size)} of text")
    if judge.calls_model:
        click.echo(estimate.cost.describe(settings.llm))
    else:
        click.echo("The built-in judge calls no model, and costs nothing.")
    return 1 if estimate.failed else 0


def _cores() -> int:
    """Those that this process may use, which in a container are fewer than the machine has."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    try:
        with open("/sys/fs/cgroup/cpu.max") as limit:
            quota, period = map(int, limit.read().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))
