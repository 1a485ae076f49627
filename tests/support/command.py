"""Runs the real command in its own process."""

import os
import subprocess
import sys

PURIFY = [sys.executable, "-m", "purify"]


def run_purify(*args, env=None, **options):
    """The finished process, with `stdout` as bytes and `stderr` as text."""
    done = subprocess.run(
        [*PURIFY, *map(str, args)], capture_output=True, env=os.environ | (env or {}), **options
    )
    done.stderr = done.stderr.decode(errors="replace")
    assert "Traceback" not in done.stderr, done.stderr
    return done
