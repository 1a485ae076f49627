"""`purify search`"""

import json
import textwrap
from dataclasses import asdict

import click

from purify.cli.options.client import with_client
from purify.cli.terminal.following import plain, warn
from purify.client import Client
from purify.client.replies import Hit


@click.command("search")
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@click.option("-k", "--top-k", type=click.IntRange(1, 100), default=3, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON objects.")
@with_client
def command(client: Client, words: tuple[str, ...], top_k: int, as_json: bool) -> None:
    """Find uploads by file name, keywords or meaning."""
    query = plain(" ".join(words)).strip()
    if not query:
        raise click.UsageError("the query is empty")
    hits = client.search(query, top_k)
    for hit in hits:
        click.echo(json.dumps(asdict(hit)) if as_json else plain(_shown(hit)))
    if not hits:
        click.echo("Nothing found.", err=True)
    if hits.notice:
        warn(hits.notice)


def _shown(hit: Hit) -> str:
    place = [hit.name]
    if hit.row:
        place.append(f"row {hit.row}")
    if hit.id:
        place.append(f"id {hit.id}")
    if hit.page:
        place.append(f"page {hit.page}")
    if hit.lines:
        first, last = hit.lines
        place.append(f"line {first}" if first == last else f"lines {first}-{last}")
    text = textwrap.indent(hit.text.replace("\r", "\n"), "    ")
    return f"{', '.join(place)}  (score {hit.score:.2f}, file {hit.file_id})\n{text}".strip() + "\n"
