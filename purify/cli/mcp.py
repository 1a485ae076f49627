"""`purify mcp`"""

import asyncio
from pathlib import Path

import click

from purify.cli.options.client import url_option
from purify.pipelines.options.llm import LlmSettings


@click.command("mcp")
@click.argument(
    "folders",
    nargs=-1,
    metavar="[FOLDER]...",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
@click.option(
    "--wait",
    type=click.FloatRange(min=1),
    default=45,
    show_default=True,
    metavar="SECONDS",
    help="Answer a call after this long, even if its work goes on. Most clients give up at 60.",
)
@url_option
def command(folders: tuple[Path, ...], wait: float, url: str | None) -> None:
    """Offer the assistant's tools to an MCP client, on standard input and output.

    Files in the FOLDERs can be purified with no service, and downloads are saved in the first. The
    default is the current folder, unless that is or holds your home folder.
    """
    from purify.mcp.server import Tools

    if not folders and not Path.home().resolve().is_relative_to(Path.cwd()):
        folders = (Path.cwd(),)
    asyncio.run(Tools(url, folders, LlmSettings.from_environment(), wait).serve())
