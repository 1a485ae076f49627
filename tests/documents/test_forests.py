from itertools import pairwise, product
from math import prod

import numpy as np
import pytest

from purify.pipelines.judges.builtin.documents.edges import forward_backward
from purify.pipelines.judges.builtin.documents.measured import Suspects
from purify.pipelines.judges.builtin.documents.notices import spare_loose_ends
from purify.pipelines.judges.builtin.forest import load_forest


def test_a_stored_forest_gives_the_chances_that_it_was_fitted_to(tmp_path):
    pytest.importorskip("sklearn")
    from training.forests import fit_forest, save_forest

    table = np.random.default_rng(0).random((600, 2), np.float32)
    labels = (table[:, 0] > 0.5) & (table[:, 1] < 0.5)
    trees = fit_forest(["a", "b"], table, labels, np.ones(600), trends={"a": 1}, trees=40)
    save_forest(tmp_path / "trees.npz", "corner", trees)
    forest = load_forest(tmp_path / "trees.npz", "corner")
    chances = forest.chances({"a": [0.9, 0.9, 0.1], "b": [0.1, 0.9, 0.1]}, 3)
    assert chances.tolist() == pytest.approx([1, 0, 0], abs=0.05)
    with pytest.raises(ValueError, match="other signs"):
        forest.chances({"b": 0, "a": 0}, 1)


def test_the_rest_of_a_wrapped_line_goes_only_if_its_start_does():
    suspects = Suspects(np.arange(4), {"goes_on": np.array([0, 1, 0, 1], bool), "count": 1})
    spare_loose_ends(suspects, chances := np.array([0.2, 0.9, 0.9, 0.9], np.float32), 0.7)
    assert (chances > 0.7).tolist() == [False, False, True, True]


def test_a_parts_chance_is_the_share_of_all_chains_that_pass_through_it():
    random = np.random.default_rng(0)
    fits, moves, wanted = random.random((4, 3)), random.random((3, 3)), np.zeros((4, 3))
    for chain in product(range(3), repeat=4):
        steps = prod(moves[step] for step in pairwise([0, *chain]))
        wanted[range(4), chain] += steps * fits[range(4), chain].prod()
    ahead, behind, scales = forward_backward(fits, moves)
    assert ahead * behind * scales.prod() == pytest.approx(wanted)
