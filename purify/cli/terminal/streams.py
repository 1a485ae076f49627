"""Standard streams that are closed, or whose reader has gone."""

import io
import os
import sys
from typing import Any, TextIO


def prepare() -> None:
    """Make sure that all three are open, and that a message which cannot be shown stops nothing."""
    # Reopen them in this order, so that they get descriptors 0, 1 and 2. Otherwise the next file to
    # be opened would take one, and be written to as a standard stream.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode)  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        messages = _Messages(sys.stderr.fileno(), "w", closefd=False)
        sys.stderr = io.TextIOWrapper(
            io.BufferedWriter(messages), sys.stderr.encoding, sys.stderr.errors, line_buffering=True
        )


def silence(stream: TextIO) -> None:
    """Discard what is written to it from now on, and what Python would flush at its exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class _Messages(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)
