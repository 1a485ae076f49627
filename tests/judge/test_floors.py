"""A gate on real text: `scripts/test --data=DATA` fails if a dev set falls under its floor."""

import pytest

from tests.support.dev_sets import measure

FLOORS = {
    "web": {"f1": 0.863},
    "web.html": {"f1": 0.881},
    "news": {"f1": 0.941},
    "news.html": {"f1": 0.947},
    "world": {"f1": 0.953},
    "world.html": {"f1": 0.971},
    "boards": {"f1": 0.815},
    "boards.html": {"f1": 0.816},
    "blogs": {"f1": 0.925},
    "blogs.html": {"f1": 0.939},
    "sites": {"f1": 0.883},
    "sites.html": {"f1": 0.944},
    "exports": {"f1": 0.960},
    "exports.html": {"f1": 0.974},
    "markdown": {"f1": 0.847},
    "model-labelled": {"f1": 0.906},
    "books": {"junk_gone": 0.99, "content_kept": 0.9999},
    "pdfs": {"junk_gone": 0.96, "content_kept": 0.993},
    "novels": {"junk_gone": 0.99, "content_kept": 0.9999},
    "mixed": {"junk_gone": 0.82, "content_kept": 0.96},
    "posts": {"junk_gone": 0.08, "content_kept": 0.985},
    "glued": {"junk_gone": 0.31, "content_kept": 0.9999},
    "clean": {"content_kept": 0.9999},
}


@pytest.mark.parametrize("name", FLOORS)
def test_a_dev_set_stays_above_its_floor(name, pytestconfig):
    if not (data := pytestconfig.getoption("data")):
        pytest.skip("no --data folder was given")
    found = measure(data, name)
    assert all(found[figure] >= floor for figure, floor in FLOORS[name].items()), found
