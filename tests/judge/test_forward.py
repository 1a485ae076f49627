"""The compiled forward pass against the one in numpy, with each set of instructions."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.features.lines import (
    FeatureWindow,
    read_features,
    read_window,
)
from purify.pipelines.judges.builtin.pages.forward.binding import INSTRUCTION_SETS, CompiledNetwork
from purify.pipelines.judges.builtin.pages.model import load_model, rows_of
from purify.pipelines.judges.builtin.pages.network import (
    to_chances,
)
from training.network.batch import Batch
from training.network.forward import Pass

STUDENTS = Path(__file__).parents[1] / "release" / "students"
PAGE = read_page((STUDENTS / "page.html").read_text("utf-8"))
WINDOWS = [
    *(FeatureWindow(PAGE.lines[:count], PAGE.markup) for count in range(1, len(PAGE.lines) + 1)),
    FeatureWindow(PAGE.lines),
    FeatureWindow(PAGE.lines * 30),
    FeatureWindow(["雨下了一整天。\n", "\n", "首页 | 登录\n"]),
]


def compiled(model, weights=None, *instructions):
    return CompiledNetwork(weights or model.networks[0], rows_of(model.vocabulary), *instructions)


def numpy_odds(model, weights, features):
    row_of = rows_of(model.vocabulary)
    batch = Batch([features], lambda window, buckets, of_markup: row_of[buckets])
    return Pass(weights, batch).odds


@pytest.mark.parametrize("instructions", INSTRUCTION_SETS)
def test_the_compiled_pass_is_that_of_numpy_but_for_rounding(instructions):
    model = load_model()
    weights = model.networks[-1]
    network = compiled(model, weights, instructions)
    errors = np.concatenate(
        [
            network.chances(features) - to_chances(numpy_odds(model, weights, features))
            for features in map(read_features, WINDOWS)
        ]
    )
    assert np.abs(errors).max() < 0.01
    assert np.abs(errors).mean() < 0.001


def test_a_reading_and_its_arrays_give_the_very_same_chances():
    network = load_model().compiled
    for window in WINDOWS:
        direct, copied = (network.chances(read(window)) for read in (read_window, read_features))
        assert direct.tobytes() == copied.tobytes()


def test_threads_and_copies_give_the_very_same_chances():
    network = compiled(load_model())

    def chances(window, network=network):
        return network.chances(read_features(window)).tobytes()

    alone = [chances(window) for window in WINDOWS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(chances, WINDOWS * 4)) == alone * 4
    assert chances(WINDOWS[-2], pickle.loads(pickle.dumps(network))) == alone[-2]


@pytest.mark.parametrize("name", ["grams", "ends", "starts", "spans"])
@pytest.mark.parametrize("value", [-1, 1 << 20])
def test_an_index_out_of_range_is_refused(name, value):
    features = read_features(FeatureWindow(PAGE.lines))
    getattr(features, name).flat[-1] = value
    with pytest.raises(ValueError, match="out of range"):
        load_model().compiled.chances(features)


def test_weights_of_another_shape_are_refused():
    model = load_model()
    short = {**model.networks[0], "round2": model.networks[0]["round2"][1:]}
    with pytest.raises(ValueError, match="shape"):
        compiled(model, short)
