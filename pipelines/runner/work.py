"""What is done to a batch of parts, in a worker process or in this one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from purify.pipelines.cleaning import purify
from purify.pipelines.excerpt import excerpt
from purify.pipelines.formats.part import pack, unpack
from purify.pipelines.formats.parts import CleanedPart, CorpusOptions, Part
from purify.pipelines.formats.rendering import OpenPart
from purify.pipelines.merge import Purified
from purify.pipelines.settings import JudgeSettings
from purify.pipelines.tally import Tally
from purify.pipelines.verdict import Judge


@dataclass(frozen=True)
class Result:
    cleaned: CleanedPart
    seen: dict[str, Any] | None = None
    """A tally of the deleted lines, if a report is wanted."""
    diffs: list[Any] = field(default_factory=list)
    """The place and the excerpt of each changed document, if a diff is wanted."""

    def to_bytes(self) -> bytes:
        """These can be joined, as they are for a part that had to be done in halves."""
        cleaned = self.cleaned.to_bytes()
        return pack([self.seen, self.diffs, len(cleaned)], cleaned)

    @classmethod
    def all_in(cls, data: bytes) -> list["Result"]:
        results = []
        while data:
            (seen, diffs, size), data = unpack(data)
            results.append(cls(CleanedPart.from_bytes(data[:size]), seen, diffs))
            data = data[size:]
        return results


@dataclass(frozen=True, kw_only=True)
class Work:
    settings: JudgeSettings
    options: CorpusOptions
    report: bool = False
    diff: bool = False
    repeated: str | None = None
    """The file that lists the repeated lines."""

    async def clean(self, parts: Sequence[Part], judge: Judge) -> list[bytes]:
        """One call to the judge for all the parts, as tiny files are cheaper together."""
        if self.repeated:
            from purify.pipelines.runner.repeated import RepeatedJudge

            judge = RepeatedJudge(judge, self.repeated)
        opened = [OpenPart(part, self.options) for part in parts]
        documents = [document for part in opened for document in part.documents]
        answers = iter(await purify(documents, judge) if documents else [])
        results = []
        for part in opened:
            own = [next(answers) for _ in part.documents]
            changed = [each for each in own if isinstance(each, Purified) and each.deleted]
            seen = None
            if self.report:
                tally = Tally()
                for purified in changed:
                    tally.see(purified)
                seen = tally.to_json()
            diffs = [[each.document.place, excerpt(each)] for each in changed if self.diff]
            results.append(Result(part.finish(own), seen, diffs).to_bytes())
        return results

    async def count(self, parts: Sequence[Part], judge: Judge) -> list[bytes]:
        """For each part, the hashes of its lines, once a document."""
        from purify.pipelines.runner.repeated import line_hashes

        return [
            b"".join(
                b"".join(set(line_hashes(document).values()))
                for document in OpenPart(part, self.options).documents
            )
            for part in parts
        ]
