"""Examples labelled by a teacher of several networks, which one network is distilled from."""

from dataclasses import replace

import numpy as np

from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.pages.features.lines import Features
from purify.pipelines.judges.builtin.pages.forward.binding import CompiledNetwork
from purify.pipelines.judges.builtin.pages.model import Model, rows_of
from purify.pipelines.judges.builtin.pages.network import to_chances
from training.curriculum.library import Library, Original
from training.curriculum.lines import Lines
from training.curriculum.stream import Curriculum
from training.labelled import to_examples
from training.network.fitting import Example
from training.network.weights import TEMPERATURE
from training.sources.reading import MANUAL


class Taught(Curriculum):
    """The teacher smooths the noisy labels of web pages. Those of manuals are exact, and stay."""

    def __init__(self, library: Library, seed: int, teacher: Model) -> None:
        super().__init__(library, seed)
        rows = rows_of(teacher.vocabulary)
        self._networks = [CompiledNetwork(weights, rows) for weights in teacher.networks]

    def _examples(self, page: Original) -> list[Example]:
        text = self.example(page)
        examples = to_examples([text])
        if page.kind == MANUAL or not text.whole_page:
            return examples
        return [replace(one, junk=self._opinion(one.features)) for one in examples]

    def _opinion(self, features: Features) -> Floats:
        chances = np.clip([each.chances(features) for each in self._networks], 1e-5, 1 - 1e-5)
        return to_chances(np.log(chances / (1 - chances)).mean(axis=0) * TEMPERATURE)

    def _with_passages(self, page: Original, lines: Lines) -> Lines:
        """Made-up passages are there to teach what an earlier model gets wrong."""
        return super()._with_passages(page, lines) if page.kind == MANUAL else lines
