import numpy as np
import pytest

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
    suspects = Suspects(np.arange(4), {"rest_of_notice": np.array([0, 0.3, 0, 0.3])})
    spare_loose_ends(suspects, chances := np.array([0.2, 0.9, 0.9, 0.9], np.float32), 0.7)
    assert (chances > 0.7).tolist() == [False, False, True, True]
