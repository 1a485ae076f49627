"""Trains the built-in networks further, for rules that no single word or place gives away."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from purify.pipelines.judges.builtin.pages.model import MAX_WORDS, Model
from purify.pipelines.teaching.fitting import Example, Schedule, fit
from purify.pipelines.teaching.vocabulary import common_buckets

_PASSES, _MOST_WINDOWS = 4, 20_000
_SCHEDULE = Schedule(
    0, batch=8, rate=2e-3, muon=2, word_rate=0.005, word_dropout=0.4, wordless=0.2, word_decay=1
)


def tuned(model: Model, examples: Sequence[Example]) -> Model:
    met = common_buckets([[each.features] for each in examples], len(examples) // 50 + 2, MAX_WORDS)
    new = met[~np.isin(met, model.vocabulary)][: MAX_WORDS - len(model.vocabulary)]
    model = replace(model, vocabulary=np.concatenate([model.vocabulary, new]))
    # What a cue explains, the networks need not.
    examples = [replace(e, weights=e.weights * (model.cues(e.features) == 0)) for e in examples]
    random = np.random.default_rng(0)
    stream = (examples[n] for _ in count() for n in random.permutation(len(examples)))
    schedule = replace(_SCHEDULE, windows=min(_PASSES * len(examples), _MOST_WINDOWS))
    networks = []
    for weights in model.networks:
        start = {**weights, "embeddings": np.pad(weights["embeddings"], ((0, len(new)), (0, 0)))}
        networks.append(fit(start, model.row_of, stream, schedule, random))
    return replace(model, networks=networks)
