"""Shows a run of `purify clean` as it goes: the bar, failures, notices and the diff."""

import logging
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import click

from purify.cli.terminal.streams import silence
from purify.cli.terminal.summary import describe_size, describe_usage
from purify.pipelines.core.cuts import Cut, parts
from purify.pipelines.core.verdict import Usage

_SHOWN_FAILURES = 20
_LOG_SECONDS = 30
# A page must not be able to send commands to the terminal.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _with_cuts_marked(text: str, cuts: Sequence[Cut]) -> str:
    """As `git diff --word-diff` does it."""
    return "".join(
        click.style(f"[-{printable(part)}-]", fg="red") if by else printable(part)
        for part, by in parts(text, cuts)
    )


class Progress(logging.Handler):
    """A bar on a terminal, and elsewhere a line now and then."""

    def __init__(
        self,
        spent: Callable[[], Usage | None],
        *,
        quiet: bool,
        all_failures: bool,
        only_diff: bool = False,
    ) -> None:
        """`only_diff` says that the run has no other output."""
        super().__init__(logging.WARNING)
        self._spent = spent
        self._quiet = quiet
        self._all_failures = all_failures
        self._only_diff = only_diff
        self._bar = False
        self._failures = 0
        self._diffed = ""
        self.stage("", None)

    def stage(self, name: str, total: int | None) -> None:
        self.finish()
        self._name, self._total = name, total
        self._done = self._earlier = self._documents = 0
        self._started = self._shown = time.monotonic()

    def advance(self, size: int, documents: int = 0, *, earlier: bool = False) -> None:
        self._done += size
        self._earlier += size if earlier else 0
        self._documents += documents
        now = time.monotonic()
        on_terminal = sys.stderr.isatty()
        if self._quiet or now - self._shown < (0.2 if on_terminal else _LOG_SECONDS):
            return
        self._shown = now
        line = self._meter(now - self._started, on_terminal)
        click.echo(f"\r{line}\x1b[K" if on_terminal else line, err=True, nl=not on_terminal)
        self._bar = on_terminal

    def failure(self, message: str) -> None:
        self._failures += 1
        if self._all_failures or self._failures <= _SHOWN_FAILURES:
            self.say(message)
        elif self._failures == _SHOWN_FAILURES + 1:
            self.say("further failures are listed only in the file")

    def diff(self, place: str, lines: Sequence[Any]) -> None:
        self.finish()
        shown = []
        if place != self._diffed:
            shown.append(click.style(f"--- {printable(place)}", bold=True))
        self._diffed = place
        previous = None
        for number, text, by, reason, cuts in lines:
            if previous and number != previous + 1:
                shown.append(click.style("     ...", dim=True))
            previous = number
            line = f"{'-' if by else ' '}{number:>7} {by or '':<8} {printable(text)}".rstrip()
            if cuts:
                line = f"~{number:>7} {cuts[0][3]:<8} {_with_cuts_marked(text, cuts)}"
            line += f"  [{reason}]" if reason else ""
            shown.append(click.style(line, fg="red") if by else line)
        color = os.environ.get("FORCE_COLOR") or sys.stdout.isatty()
        color = color and not os.environ.get("NO_COLOR")
        # As bytes, since the locale's encoding may not have the text's characters.
        text = "\n".join(shown)
        try:
            click.echo((text if color else click.unstyle(text)).encode())
        except BrokenPipeError:
            if self._only_diff:
                raise
            silence(sys.stdout)  # As after `| head`. The output is still wanted.

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())

    def say(self, message: str) -> None:
        self.finish()
        click.echo(f"purify: {printable(message)}", err=True)

    def finish(self) -> None:
        """Take the bar off the screen."""
        if self._bar:
            click.echo("\r\x1b[K", err=True, nl=False)
            self._bar = False

    def _meter(self, elapsed: float, on_terminal: bool) -> str:
        from tqdm import tqdm

        facts = [f"{self._documents:,} documents"] if self._documents else []
        if spent := self._spent():
            facts.append(describe_usage(spent, brief=True))
        rate = (self._done - self._earlier) / elapsed
        speed = f"{describe_size(rate)}/s"
        if self._total:
            layout = (
                f"{{desc}} {{percentage:3.0f}}% |{{bar}}| {speed}, {{remaining}} left{{postfix}}"
            )
        else:
            layout = f"{{desc}} {describe_size(self._done)}, {speed}{{postfix}}"
        width = os.get_terminal_size(sys.stderr.fileno()).columns if on_terminal else 0
        return tqdm.format_meter(
            min(self._done, self._total or self._done),
            self._total or 0,
            elapsed,
            ncols=(width or 101) - 1,
            prefix=self._name,
            ascii=not on_terminal,
            rate=rate,
            bar_format=layout,
            postfix=", ".join(facts),
        )
