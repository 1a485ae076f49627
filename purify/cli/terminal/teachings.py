"""Follows a teaching in a terminal, and runs its file or batch again."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from purify.cli.terminal.following import plain, warn
from purify.client import Client
from purify.client.client import follow
from purify.client.replies import Batch, Job, Teaching
from purify.pipelines.core.errors import Paused
from purify.pipelines.core.money import in_dollars


def start(client: Client, work: Job | Batch, **settings: Any) -> Teaching:
    if isinstance(work, Batch):
        return client.teach(batch_id=work.batch_id, **settings)
    return client.teach(job_id=work.job_id, **settings)


def wait(client: Client, teaching: Teaching) -> Teaching:
    click.echo(f"teaching {teaching.teaching_id}", err=True)
    told: set[str | None] = {None}

    def look() -> Teaching:
        if (seen := client.teaching(teaching.teaching_id)).stage not in told:
            told.add(seen.stage)
            click.echo(seen.stage, err=True)
        return seen

    return follow(look)


def report(teaching: Teaching) -> None:
    """Exits unless it has a student."""
    if teaching.status == "paused":
        how = f"purify teach {teaching.teaching_id} [--budget USD] [--again]"
        raise Paused(f"{teaching.error}. Go on with `{how}`")
    for note in teaching.notes:
        warn(note)
    if not teaching.student:
        gone = "the student has been deleted" if teaching.status == "done" else teaching.status
        warn(teaching.error or gone)
        sys.exit(1)
    lines = [f"student {teaching.student[:12]}  {plain(teaching.name or '')}"]
    if (cost := teaching.cost)["requests"]:
        dollars = "" if cost["dollars"] is None else f", {in_dollars(cost['dollars'])}"
        lines.append(f"LLM: {cost['requests']:,} requests{dollars}")
    if teaching.before and teaching.after:
        lines.append(f"Agreement on {teaching.after['documents']:,} held-out documents")
        before = "earlier student" if teaching.base else "built-in judge"
        for name, found in ((before, teaching.before), ("student", teaching.after)):
            lines.append(f"  {name:15}{found['words']:7.1%} of words{found['lines']:8.1%} of lines")
    click.echo("\n".join(lines), err=True)
    if teaching.caution:
        warn(teaching.caution)


def teach_and_run_again(
    client: Client, works: Iterable[Job | Batch], criteria: str, budget: float | None
) -> Iterator[Job | Batch]:
    """Teach from each job or batch, and run it again with the student, all under one budget.

    One that has nothing to teach from is yielded unchanged.
    """
    for sent in works:
        work = (
            client.wait(sent.job_id) if isinstance(sent, Job) else client.wait_batch(sent.batch_id)
        )
        if work.status not in ("done", "incomplete"):
            yield work
            continue
        report(teaching := wait(client, start(client, work, criteria=criteria, budget=budget)))
        if teaching.budget is not None:
            budget = max(teaching.budget - (teaching.cost["dollars"] or 0), 0)
        yield run_again(client, teaching)


def run_again(client: Client, teaching: Teaching) -> Job | Batch:
    if teaching.batch_id:
        return client.purify_batch_again(teaching.batch_id, student=teaching.student)
    return client.purify_again(client.job(str(teaching.job_id)).file_id, student=teaching.student)
