"""A process that we start, log and stop, and that does not outlive us."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from purify.pipelines.core.errors import ServiceError

# A shell that stops the child when its own input closes, as it does when we die, even by SIGKILL.
# Unlike a parent-death signal, this works on macOS and whichever thread started the child.
_WATCHDOG = """
read -r _
kill -s "$2" "$1" || exit
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do sleep 1; kill -s 0 "$1" || exit; done
kill -s KILL -- "-$1"
"""

_LOG_BYTES = 20_000_000


class Child:
    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        *,
        log: Path,
        pid_file: Path,
        env: Mapping[str, str] | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
    ) -> None:
        self.name = name
        self.command = command
        self.log = log
        self._pid_file = pid_file
        self._env = env
        self._stop_signal = stop_signal
        self._process: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def ending(self) -> str:
        """How the process ended, in words."""
        status = self._process.returncode if self._process else None
        if status is not None and status < 0:
            return f"was killed by {signal.Signals(-status).name}"
        return f"exited with status {status}"

    def start(self) -> None:
        self.kill()
        end_leftover(self._pid_file)
        self.log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.log, "ab") as log:
            self._log_start = log.tell()
            # In its own session, so that Ctrl-C reaches only us and we choose the order.
            self._process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._env,
                start_new_session=True,
            )
        pid = self._process.pid
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(pid), self._stop_signal.name[3:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with contextlib.suppress(psutil.NoSuchProcess):
            born = psutil.Process(pid).create_time()
            self._pid_file.write_text(f"{pid} {born} {self._stop_signal.value}\n")

    def wait_until(self, answers: Callable[[], bool], seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not answers():
            if not self.running:
                raise self.failure(f"{self.ending} as it started")
            if time.monotonic() > deadline:
                raise self.failure(f"did not answer within {seconds:.0f} s")
            time.sleep(0.05)

    def failure(self, what: str) -> ServiceError:
        with open(self.log, "rb") as log:
            log.seek(max(self._log_start, self.log.stat().st_size - 2000))
            lines = log.read().decode(errors="replace").splitlines()[-8:]
        quoted = "".join(f"\n  {line}" for line in lines)
        return ServiceError(f"{self.name} {what}. The end of {self.log}:{quoted}")

    def ask_to_stop(self) -> None:
        if self._process and self.running:
            self._process.send_signal(self._stop_signal)

    def stop(self, seconds: float = 60) -> None:
        self.ask_to_stop()
        if self._process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
        self.kill()

    def kill(self) -> None:
        """SIGKILL the process and all that it started, and wait until they are gone."""
        if self._process is None:
            return
        if self.running:
            with contextlib.suppress(psutil.NoSuchProcess):
                _kill_tree(psutil.Process(self._process.pid))
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()
        self._process.wait()
        self._process = self._watchdog = None
        self._pid_file.unlink(missing_ok=True)

    def trim_log(self) -> None:
        """Move a long log aside. It is copied and emptied, because the process holds it open."""
        with contextlib.suppress(OSError):
            if self.log.stat().st_size > _LOG_BYTES:
                shutil.copyfile(self.log, f"{self.log}.1")
                os.truncate(self.log, 0)
                self._log_start = 0


def end_leftover(pid_file: Path) -> None:
    """End the process that a killed run left behind, if its number still means that process."""
    with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
        pid, born, stop_signal = pid_file.read_text().split()
        process = psutil.Process(int(pid))
        if abs(process.create_time() - float(born)) < 1.5:
            process.send_signal(int(stop_signal))
            if not _wait_gone([process], 5):
                _kill_tree(process)
    pid_file.unlink(missing_ok=True)


def is_alive(process: psutil.Process) -> bool:
    # Nothing reaps orphans in many containers, so they stay as zombies.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _kill_tree(root: psutil.Process) -> None:
    # Frozen first, so that it starts no more. Postgres's children have sessions of their own.
    root.suspend()
    family = [*root.children(recursive=True), root]
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_gone(family, 30)


def _wait_gone(processes: list[psutil.Process], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
