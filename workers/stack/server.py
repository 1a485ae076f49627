"""What Postgres and Redis share: a folder, a password and a port that are kept between runs."""

import abc
from pathlib import Path
from typing import Self

from purify.pipelines.core.errors import ServiceError
from purify.workers.stack.child import Child, end_leftover
from purify.workers.stack.ports import free_port, is_free
from purify.workers.stack.private import kept_password, write_private


class Server(abc.ABC):
    name: str

    def __init__(self, programs: Path, folder: Path, *, log: Path | None = None) -> None:
        self.programs = programs
        self.folder = folder.absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o711)
        self.log = log or self.folder / f"{self.name}.log"
        self.password = kept_password(self.folder / "password")
        self.port = 0
        self.child: Child | None = None
        self._pid_file = self.folder / "pid"

    @abc.abstractmethod
    def answers(self) -> bool: ...

    @abc.abstractmethod
    def _prepare(self) -> Child:
        """Lay out what the server needs to listen on `self.port`."""

    def start(self) -> None:
        """Return once it answers. After the first start, the port never changes."""
        if self.port:
            self._launch()
            return
        end_leftover(self._pid_file)
        port_file = self.folder / "port"
        last = port_file.read_text().strip() if port_file.exists() else ""
        self.port = free_port(int(last) if last.isdecimal() else None)
        try:
            self._launch()
        except ServiceError:
            if is_free(self.port):
                raise
            # Another program took the port between our look and our start.
            self.port = free_port()
            self._launch()
        write_private(port_file, str(self.port))

    def stop(self) -> None:
        if self.child:
            self.child.stop()

    def kill(self) -> None:
        if self.child:
            self.child.kill()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _launch(self) -> None:
        self.kill()
        self.child = self._prepare()
        try:
            self.child.start()
            self.child.wait_until(self.answers)
        except BaseException:
            self.child.kill()
            raise
