"""What a run would read and cost, worked out from all of its documents or from a sample."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from purify.pipelines.core.document import Document
from purify.pipelines.core.outcome import utf8_size
from purify.pipelines.core.parts import parts_of
from purify.pipelines.judges.base import Judge
from purify.pipelines.stats.cost import Estimate


@dataclass
class RunEstimate:
    documents: int = 0
    lines: int = 0
    size: int = 0
    failed: int = 0
    cost: Estimate = field(default_factory=Estimate)

    def add(self, documents: Sequence[Document], judge: Judge, scale: float = 1) -> None:
        """Documents that the judge would get together. Each stands for `scale` of its kind."""
        starts = sum(not each.section or each.section.first_line == 1 for each in documents)
        self.documents += round(scale * starts)
        self.lines += round(scale * sum(len(document.lines) for document in documents))
        self.size += round(scale * sum(utf8_size(document.text) for document in documents))
        if estimate := judge.estimate(parts_of(documents)):
            self.cost += _scaled(estimate, scale)


def _scaled(estimate: Estimate, factor: float) -> Estimate:
    counts = {name: round(n * factor) for name, n in asdict(estimate).items() if name != "dollars"}
    return Estimate(**counts, dollars=estimate.dollars and estimate.dollars * factor)
