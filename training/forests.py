"""Fits boosted trees with scikit-learn, and stores them for pipelines/judges/builtin/forest.pyx."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

Arrays = dict[str, NDArray[Any]]
_DEPTH, _LEVELS = 5, 48


def fit_forest(
    names: Sequence[str],
    table: NDArray[np.float32],
    labels: NDArray[Any],
    weights: NDArray[Any],
    *,
    trends: Mapping[str, int],
    trees: int = 150,
) -> Arrays:
    """`trends` has 1 for a sign that may only raise the odds, and -1 for the opposite.

    They, and showing each split only some of the signs, keep the trees from learning the
    accidents of made-up examples.
    """
    model = HistGradientBoostingClassifier(
        learning_rate=18 / trees,
        max_iter=trees,
        max_depth=_DEPTH,
        max_bins=2 * _LEVELS,
        max_features=0.3,
        min_samples_leaf=30,
        l2_regularization=3,
        monotonic_cst=[trends.get(name, 0) for name in names],
        early_stopping=False,
        random_state=0,
    ).fit(
        np.column_stack([_rounded(sign) for sign in table.T]),
        labels,
        sample_weight=weights / weights.mean(),
    )
    nodes = 2**_DEPTH - 1
    tested, limits = np.zeros((trees, nodes), np.uint8), np.zeros((trees, nodes), np.float32)
    leaves = np.zeros((trees, nodes + 1), np.float32)
    for tree, (predictor,) in enumerate(model._predictors):
        # An early leaf stands for both its children, so that the tree is full.
        full = [predictor.nodes[0]]
        for at in range(nodes):
            node = full[at]
            tested[tree, at], limits[tree, at] = node["feature_idx"], node["num_threshold"]
            full += [
                node if node["is_leaf"] else predictor.nodes[node[side]]
                for side in ("left", "right")
            ]
        leaves[tree] = [node["value"] for node in full[nodes:]]
    leaves[0] += model._baseline_prediction.item()
    return {"names": np.array(names), "tested": tested, "limits": limits, "leaves": leaves}


def _rounded(sign: NDArray[np.float32]) -> NDArray[np.float32]:
    """scikit-learn bins by quantiles, which would lump all values of a sign that is seldom set."""
    shares = np.linspace(0, 1, _LEVELS)
    spread = [np.quantile(values, shares, method="nearest") for values in (sign, np.unique(sign))]
    levels = np.unique(spread)
    return levels.take(np.searchsorted((levels[1:] + levels[:-1]) / 2, sign))


def save_forest(path: Path, name: str, forest: Arrays) -> None:
    """The file's other forests stay."""
    arrays: dict[str, Any] = dict(np.load(path)) if path.exists() else {}
    arrays.update({f"{name}.{part}": array for part, array in forest.items()})
    np.savez_compressed(path, **arrays)
