"""What a run removed, in bounded memory. Stats of any pieces of a run add up to the run's."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any

from purify.pipelines.core.merge import Purified
from purify.pipelines.core.outcome import Failure, Outcome, utf8_size
from purify.pipelines.core.verdict import FREE, Usage
from purify.pipelines.stats.counts import COUNTS, IN_SITES, UNREAD
from purify.pipelines.stats.excerpt import Line, excerpt

BINS = 10
_TOP_LINES = 50
_HELD_LINES, _HELD_SITES = 5000, 250
_WORST = _UNREAD = _FAILURES = 20
_SAMPLE_LINES = 60
_LINE_CHARACTERS, _CUT_LINE_CHARACTERS = 300, 3000
_SUMMED = {
    name: attrgetter(name)
    for name in ("lines_in", "lines_out", "bytes_in", "bytes_out", "emptied", "dropped")
} | {"oversized_lines": attrgetter("oversized")}


@dataclass
class Stats:
    totals: Counter[str] = field(default_factory=Counter)
    usage: Usage = FREE
    deleted_by: Counter[str] = field(default_factory=Counter)
    histogram: list[int] = field(default_factory=lambda: [0] * BINS)
    lines: Counter[str] = field(default_factory=Counter)
    """In how many documents each line was deleted. Rare lines are forgotten as it fills."""
    worst: list[dict[str, Any]] = field(default_factory=list)
    samples: list[dict[str, Any]] = field(default_factory=list)
    unread: list[dict[str, Any]] = field(default_factory=list)
    """The first few texts that the judge could not read."""
    sites: Counter[str] = field(default_factory=Counter)
    """How many pages each site's template was used on. Small sites are forgotten as it fills."""
    failures: list[str] = field(default_factory=list)
    """The messages of the first few."""

    def add(self, results: Iterable[Outcome | Failure]) -> None:
        """Add finished documents."""
        totals, finished = self.totals, list(results)
        outcomes = [result for result in finished if isinstance(result, Outcome)]
        self.usage = sum((each.usage for each in finished if each.usage is not FREE), self.usage)
        if len(outcomes) < len(finished):
            failed = [result.message for result in finished if isinstance(result, Failure)]
            self.failures = (self.failures + failed)[:_FAILURES]
        totals["documents_in"] += len(finished)
        totals["failed"] += len(finished) - len(outcomes)
        totals["documents_out"] += sum(not outcome.dropped for outcome in outcomes)
        for name, value_of in _SUMMED.items():
            totals[name] += sum(map(value_of, outcomes))
        for count in COUNTS:
            if count.applies and (number := sum(map(count.applies, outcomes))):
                totals[count.name] += number
        if totals[UNREAD] and len(self.unread) < _UNREAD:
            unread = [each for each in outcomes if each.unread]
            self.unread += [{"name": each.name, "row": each.row, "id": each.id} for each in unread]
            del self.unread[_UNREAD:]
        if totals[IN_SITES]:
            self._add_sites(Counter(each.site for each in outcomes if each.site))
        changed = [
            outcome
            for outcome in outcomes
            if outcome.lines_out < outcome.lines_in or outcome.emptied or outcome.cut_count
        ]
        self.histogram[0] += len(outcomes) - len(changed)
        for outcome in changed:
            self._add_loss(outcome)

    def _add_sites(self, sites: Counter[str]) -> None:
        self.sites.update(sites)
        if len(self.sites) > 4 * _HELD_SITES:
            self.sites = Counter(dict(self.sites.most_common(_HELD_SITES)))

    def _add_loss(self, outcome: Outcome) -> None:
        for first, last, by in outcome.deletions:
            self.deleted_by[by] += last - first + 1
        if outcome.unlisted:
            self.deleted_by.update(outcome.unlisted)
        harm = _harm(outcome.bytes_in, outcome.bytes_out, outcome.emptied)
        self.histogram[min(int(harm[0] * BINS), BINS - 1)] += 1
        if _ranks(self.worst, harm):
            sizes = {"lines_in": outcome.lines_in, "lines_out": outcome.lines_out}
            entry = {"name": outcome.name, "row": outcome.row, "id": outcome.id, "harm": harm}
            self.worst = _top([*self.worst, entry | sizes | {"emptied": outcome.emptied}])

    def see(self, purified: Purified) -> None:
        """Add what only the text can tell. Without this a report has no lines and no samples."""
        if not purified.is_changed:
            return
        document = purified.document
        self.see_lines(document.lines[n - 1] for n in sorted(purified.deleted))
        harm = _harm(utf8_size(document.text), utf8_size(purified.text), purified.emptied)
        if document.section:
            if document.section.first_line > 1:
                return
            harm = [2.0, 0]  # How the whole text ranks is not known yet.
        if _ranks(self.samples, harm, 2 * _WORST):
            lines = [_sample_line(line) for line in excerpt(purified)[:_SAMPLE_LINES]]
            sample = {"name": document.name, "row": document.row, "harm": harm, "lines": lines}
            self.samples = _top([*self.samples, sample], 2 * _WORST)

    def see_lines(self, deleted: Iterable[str]) -> None:
        """Add the lines that one document lost."""
        gone = (shortened(line.strip()) for line in deleted)
        self.lines.update(dict.fromkeys(filter(None, gone), 1))
        self._forget_rare_lines()

    def merge(self, other: "Stats") -> None:
        self.totals.update(other.totals)
        self.usage += other.usage
        self.deleted_by.update(other.deleted_by)
        self.histogram = [a + b for a, b in zip(self.histogram, other.histogram, strict=True)]
        self.lines.update(other.lines)
        self._forget_rare_lines()
        self._add_sites(other.sites)
        self.unread = (self.unread + other.unread)[:_UNREAD]
        self.failures = (self.failures + other.failures)[:_FAILURES]
        if other.worst:
            self.worst = _top(self.worst + other.worst)
        if other.samples:
            self.samples = _top(self.samples + other.samples, 2 * _WORST)

    def report(self) -> dict[str, Any]:
        """The documented form, for people and their programs."""
        names = (
            *("documents_in", "documents_out", "lines_in", "lines_out", "bytes_in", "bytes_out"),
            *("emptied", "dropped", "failed", *(count.name for count in COUNTS)),
        )
        samples = {(sample["name"], sample["row"]): sample["lines"] for sample in self.samples}
        return {
            "version": 1,
            "summary": {name: self.totals[name] for name in names},
            "usage": asdict(self.usage),
            "lines_deleted_by": dict(sorted(self.deleted_by.items())),
            "unread": self.unread,
            "sites": [{"site": x, "pages": n} for x, n in self.sites.most_common(_TOP_LINES)],
            "failures": self.failures,
            "histogram": [
                {"from": index / BINS, "to": (index + 1) / BINS, "documents": documents}
                for index, documents in enumerate(self.histogram)
            ],
            "most_deleted_lines": [
                {"text": text, "documents": documents}
                for text, documents in self.lines.most_common(_TOP_LINES)
            ],
            "worst_documents": [
                {key: value for key, value in entry.items() if key != "harm"}
                | {
                    "share_removed": round(entry["harm"][0], 4),
                    "sample": samples.get((entry["name"], entry["row"]), []),
                }
                for entry in self.worst
            ],
        }

    def job_counts(self) -> Counter[str]:
        """The totals under the names that the service gives them."""
        counts = self.totals.copy()
        counts["documents"] = counts.pop("documents_out", 0) + counts.pop("dropped", 0)
        counts["oversized"] = counts.pop("oversized_lines", 0)
        del counts["documents_in"], counts["unreadable_files"]
        return +counts

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"usage": vars(self.usage)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Stats":
        names = ("totals", "deleted_by", "lines", "sites")  # A part of an old job has no sites.
        counters = {name: Counter[str](fields.get(name)) for name in names}
        fields = fields | counters | {"usage": Usage(**fields["usage"])}
        return cls(**fields)

    def _forget_rare_lines(self) -> None:
        if len(self.lines) > 4 * _HELD_LINES:
            self.lines = Counter(dict(self.lines.most_common(_HELD_LINES)))


def _sample_line(line: Line) -> dict[str, Any]:
    if line.cuts:
        # The end of a paragraph is where most ads are.
        return line._replace(text=line.text[:_CUT_LINE_CHARACTERS])._asdict()
    fields = line._replace(text=shortened(line.text))._asdict()
    del fields["cuts"]
    return fields


def shortened(line: str, most: int = _LINE_CHARACTERS) -> str:
    return line if len(line) <= most else line[: most - 1] + "…"


def _harm(bytes_in: int, bytes_out: int, emptied: bool) -> list[float]:
    """The share of the bytes that went and, to break ties, their number."""
    return [1.0 if emptied else 1 - bytes_out / bytes_in if bytes_in else 0.0, bytes_in - bytes_out]


def _ranks(entries: list[dict[str, Any]], harm: list[float], size: int = _WORST) -> bool:
    return len(entries) < size or harm > entries[-1]["harm"]


def _top(entries: list[dict[str, Any]], size: int = _WORST) -> list[dict[str, Any]]:
    return heapq.nlargest(size, entries, key=lambda entry: entry["harm"])
