import numpy as np
import pytest

from purify.pipelines.local.arrays import decayed_sums
from purify.pipelines.local.habits import count_habits
from purify.pipelines.local.tokens import tokenise


@pytest.mark.parametrize("count", [0, 1, 2, 3, 64, 200, 201, 202, 1001])
def test_decayed_sums_are_those_of_a_loop(count):
    random = np.random.default_rng(count)
    rows, kept = random.normal(size=(count, 4)), random.random((count, 4)) ** 0.05
    expected = rows.copy()
    for n in range(1, count):
        expected[n] += kept[n] * expected[n - 1]
    decayed_sums(rows, kept)
    assert rows == pytest.approx(expected)


def test_each_habit_is_counted_in_its_own_line():
    lines = [
        *("yes. but", "yes,but", "yes , 5", "yes!!", "yes..", "10:30", "1/2", 'yes,"', 'yes",'),
        *("Ann Lee", "homeAbout", "Photo:", ":)", "3 hours", "plain words", "end.", "start"),
    ]
    tokens = tokenise(lines)
    counts = count_habits(tokens, np.arange(len(lines)).repeat(np.diff(tokens.edges)))
    assert (counts > 0).tolist() == np.eye(len(lines), len(lines) - 2, dtype=bool).tolist()
