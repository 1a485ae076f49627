"""`purify chat`"""

import sys
from contextlib import closing
from pathlib import Path

import click

from purify.cli.chat.commands import COMMAND, HELP, Commands
from purify.cli.chat.screen import Screen
from purify.cli.chat.talk import Talk
from purify.cli.options.client import transport_option, with_client
from purify.client import Client
from purify.client.assistant import assistant_of
from purify.client.client import UploadTransport
from purify.pipelines.core.errors import PurifyError


@click.command("chat", epilog=f"\b\n{HELP}")
@transport_option("How messages and uploads travel.")
@click.option("--conversation", metavar="ID", help="Go on with an earlier conversation.")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="Where offered files are saved, never over another.  [default: the current folder]",
)
@with_client
def command(
    client: Client, transport: UploadTransport, conversation: str | None, folder: Path
) -> None:
    """Talk to the assistant, which finds, cleans and delivers your files.

    Each line is a message or a command, from a terminal or a pipe. Answers go to standard output.
    When the assistant asks for approval, only a next line of y or yes gives it.
    """
    screen = Screen()
    with closing(assistant_of(client, transport)) as assistant:
        models = assistant.recent()["models"]
        talk = Talk(assistant, screen, folder)
        commands = Commands(talk, client, transport)
        if screen.interactive:
            screen.remark(f"Purify at {assistant.connection.url}. /help lists the commands.")
            if not models:
                screen.remark("It has no model to chat with: see `purify up --model`.", "yellow")
        if conversation:
            commands.switch(conversation)
        _converse(talk, commands)
    if talk.failed and not screen.interactive:
        sys.exit(1)


def _converse(talk: Talk, commands: Commands) -> None:
    while (line := talk.screen.read("[y/N] " if talk.question else "> ")) is not None:
        try:
            if not (called := COMMAND.fullmatch(line)):
                talk.take(line)
            elif called[1] in ("quit", "exit"):
                break
            else:
                commands.run(called[1], called[2])
        except PurifyError as error:
            talk.fail(error)
        except KeyboardInterrupt:
            if not talk.screen.interactive:
                raise
            talk.screen.remark("Stopped.")
    if talk.question:
        talk.screen.remark(
            f"Not approved. To answer: purify chat --conversation {talk.conversation}"
        )
        talk.failed = True
