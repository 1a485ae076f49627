"""Keeps processes running, and stops them in order."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from purify.pipelines.core.errors import ServiceError
from purify.workers.stack.child import Child
from purify.workers.stack.server import Server

DRAIN_SECONDS = 60
_LONGEST_PAUSE = 30
# A process that lasted this long was healthy, so its next restart is prompt again.
_STEADY_SECONDS = 30


@dataclass
class _Watch:
    member: Child | Server
    started: float = field(default_factory=time.monotonic)
    pause: float = 0
    restart_at: float | None = None

    @property
    def child(self) -> Child | None:
        return self.member.child if isinstance(self.member, Server) else self.member


class Supervisor:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._watches: list[_Watch] = []
        self.stopping = False
        self.hurry = False

    def start(self, member: Child | Server) -> None:
        self._watches.append(_Watch(member))
        member.start()

    def check_started(self) -> None:
        """While the service starts, a death is an error: it would only be repeated."""
        for watch in self._watches:
            if watch.child and not watch.child.running:
                raise watch.child.failure(f"{watch.child.ending} as it started")

    def watch(self) -> None:
        """Restart whatever dies, for ever."""
        while True:
            for watch in self._watches:
                self._tend(watch)
            time.sleep(0.25)

    def stop(self) -> None:
        """Let our processes finish their work, and only then stop the servers that they need."""
        self.stopping = True
        members = [watch.member for watch in reversed(self._watches)]
        children = [member for member in members if isinstance(member, Child)]
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + DRAIN_SECONDS
        while any(c.running for c in children) and not self.hurry and time.monotonic() < deadline:
            time.sleep(0.05)
        for child in children:
            child.kill()
        for member in members:
            member.stop()

    def _tend(self, watch: _Watch) -> None:
        child, now = watch.child, time.monotonic()
        if child and child.running:
            child.trim_log()
        elif watch.restart_at is None:
            steady = now - watch.started > _STEADY_SECONDS
            watch.pause = 0.5 if steady else min(max(2 * watch.pause, 0.5), _LONGEST_PAUSE)
            watch.restart_at = now + watch.pause
            if child and child.pid:
                self._say(f"{child.name} {child.ending}; restarting it. See {child.log}")
                child.kill()
        elif now >= watch.restart_at:
            watch.started, watch.restart_at = now, None
            try:
                watch.member.start()
            except (ServiceError, OSError) as error:
                self._say(f"{watch.member.name} did not restart; trying again. {error}")
