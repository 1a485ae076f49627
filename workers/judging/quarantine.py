"""Finds the document that kills its worker, and sets it aside so that the rest can finish.

A step whose lease has run out twice is suspect, and runs alone in its lane. A part that
dies then too is cleaned in small groups, and before each the step notes where it is. The next try
knows which group it died in, and splits that one further.

A worker that is killed for any cause is mostly found waiting on a model, so that proves nothing
against a document. All the rest of the work is rehearsed before it, and a death there does count.
"""

from collections.abc import Callable

from purify.pipelines.core.errors import ServiceError
from purify.pipelines.pieces import CleanedPiece, Piece
from purify.pipelines.pieces.isolation import Group, halves, set_aside
from purify.workers.scheduler.leases import Lease

SUSPECT_CRASHES = 2
_DEATHS_OF_ONE_DOCUMENT = 2
_AT_THE_MODEL, _MOST_DEATHS_THERE = "model", 30
_HALVINGS = 5

Cleaned = list[tuple[int, CleanedPiece]]
"""Each with the number of the piece that it came from."""


class Trail:
    """Records which group of documents a suspect step is working on, and where it has died."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        notes = lease.step.notes
        self.deaths: dict[str, int] = dict(notes.get("deaths", {}))
        if (place := notes.get("at")) and notes["crashes"] < lease.step.crashes:
            self.deaths[place] = self.deaths.get(place, 0) + 1

    def go(self, place: str | None) -> None:
        step = self._lease.step
        notes = step.notes | {"at": place, "crashes": step.crashes, "deaths": self.deaths}
        with self._lease.advance(notes=notes):
            step.notes = notes


class Quarantine:
    def __init__(
        self,
        lease: Lease,
        clean: Callable[[list[Piece]], list[list[CleanedPiece]]],
        rehearse: Callable[[list[Piece]], object],
    ) -> None:
        self._lease = lease
        self._clean, self._rehearse = clean, rehearse
        self._trail = Trail(lease)
        self._suspect = lease.step.crashes >= SUSPECT_CRASHES
        self._set_aside = False

    def clean(self, part: list[Piece]) -> Cleaned:
        if self._trail.deaths.get(_AT_THE_MODEL, 0) >= _MOST_DEATHS_THERE:
            raise ServiceError(
                f"its worker died {_MOST_DEATHS_THERE} times while it waited on the model: "
                "see the workers' logs and memory, then retry the job"
            )
        group = list(enumerate(part))
        deaths = self._trail.deaths.get("all", 0)
        if not deaths:
            # Most suspects did not cause their worker's death, so first try the whole part once
            # more.
            return self._try(group, "all")
        cleaned = self._split(group, "part")
        if not self._set_aside and deaths < _DEATHS_OF_ONE_DOCUMENT:
            # No document was at fault. Judge the part whole, to get the verdicts of a normal run.
            cleaned = self._try(group, "all")
        self._trail.go(None)
        return cleaned

    def _try(self, group: Group, place: str) -> Cleaned:
        pieces = [piece for _, piece in group]
        if self._suspect:
            self._trail.go(place)
            if self._lease.request.calls_model:
                self._rehearse(pieces)
                self._trail.go(_AT_THE_MODEL)
        cleaned = self._clean(pieces)
        pairs = zip(group, cleaned, strict=True)
        return [(number, done) for (number, _), shares in pairs for done in shares]

    def _split(self, group: Group, place: str) -> Cleaned:
        groups = [group]
        for _ in range(_HALVINGS):
            groups = [half for each in groups for half in self._halved(each)]
        return [
            done for n, each in enumerate(groups) for done in self._examine(each, f"{place}.{n}")
        ]

    def _examine(self, group: Group, place: str) -> Cleaned:
        deaths = self._trail.deaths.get(place, 0)
        if deaths and len(self._halved(group)) > 1:
            return self._split(group, place)
        if deaths >= _DEATHS_OF_ONE_DOCUMENT:
            return self._fail(group, "set aside: its worker died each time it was tried")
        return self._try(group, place)

    def _halved(self, group: Group) -> list[Group]:
        return halves(group, self._lease.options)

    def _fail(self, group: Group, reason: str) -> Cleaned:
        self._set_aside = True
        return [(number, set_aside(piece, reason, self._lease.options)) for number, piece in group]
