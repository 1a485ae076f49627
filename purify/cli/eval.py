"""`purify eval`: how well a judge does on documents whose right answer is known."""

import json
import sys
from typing import Any

import click

from purify.cli.options.flags import judge_options
from purify.cli.terminal.progress import printable
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.teaching.evaluation.gold import read_gold
from purify.pipelines.teaching.evaluation.measuring import evaluate, summarise, with_inputs


@click.command("eval")
@click.argument("gold")
@click.option(
    "--input", "inputs", metavar="FILE", help="Clean this JSONL's records instead, matched by id."
)
@click.option(
    "--worst",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    metavar="N",
    help="Pages to list.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@judge_options
def command(
    gold: str, inputs: str | None, worst: int, as_json: bool, settings: JudgeSettings
) -> None:
    """Measure a judge by word precision, recall and F1, averaged over pages.

    GOLD is JSONL. A row has `text` or `html`, and either `reference`, the text that should remain,
    or `junk`, the numbers of the lines that should go. `id`, `url` and `group` are optional.
    """
    judge = make_judge(settings)
    try:
        pages = list(read_gold(gold))  # A bad row is found before anything is paid for.
        summary = summarise(evaluate(with_inputs(pages, inputs) if inputs else pages, judge), worst)
    finally:
        judge.close()
        if spent := judge.spent:
            tokens = spent.prompt_tokens + spent.completion_tokens
            click.echo(f"LLM: {spent.requests:,} requests, {tokens:,} tokens", err=True)
    click.echo(json.dumps(summary, indent=2) if as_json else _table(summary))
    for failure in summary["failed"]:
        click.echo(printable(f"purify: {gold}, {failure['id']}: {failure['reason']}"), err=True)
    sys.exit(1 if summary["failed"] else 0)


def _table(summary: dict[str, Any]) -> str:
    width = max([14, *map(len, summary["groups"])])
    rows = [f"{'':{width}} pages  precision  recall  gutted     F1"]
    for name, group in [*summary["groups"].items(), ("all", summary["all"])]:
        rows.append(
            f"{name:{width}} {group['pages']:5} {group['precision']:10.3f} {group['recall']:7.3f}"
            f" {group['gutted']:7.1%} {group['f1']:6.3f}"
        )
    if summary["worst"]:
        rows += ["", "Worst pages", "   F1  precision  recall"]
    for page in summary["worst"]:
        about = "  ".join(page[key] for key in ("id", "group", "url") if page[key])
        rows.append(f"{page['f1']:.3f} {page['precision']:10.3f} {page['recall']:7.3f}  {about}")
    return "\n".join(map(printable, rows))
