"""A gate on real text: `scripts/test --data=DATA` fails if a dev set falls under its floor."""

import pytest

from tests.support.dev_sets import measure

FLOORS = {
    "web": {"f1": 0.863},
    "web.html": {"f1": 0.884},
    "news": {"f1": 0.941},
    "news.html": {"f1": 0.947},
    "world": {"f1": 0.959},
    "world.html": {"f1": 0.974},
    "boards": {"f1": 0.816},
    "boards.html": {"f1": 0.824},
    "blogs": {"f1": 0.925},
    "blogs.html": {"f1": 0.945},
    "sites": {"f1": 0.926},
    "sites.html": {"f1": 0.976, "unharmed": 0.96},
    "exports": {"f1": 0.964},
    "exports.html": {"f1": 0.983},
    "markdown": {"f1": 0.853},
    "model-labelled": {"f1": 0.906},
    "books": {"junk_gone": 0.99, "content_kept": 0.9999},
    "pdfs": {"junk_gone": 0.97, "content_kept": 0.993},
    "novels": {"junk_gone": 0.99, "content_kept": 0.9999},
    "mixed": {"junk_gone": 0.90, "content_kept": 0.999},
    "posts": {"junk_gone": 0.8, "content_kept": 0.998},
    "glued": {"junk_gone": 0.9, "content_kept": 0.9999},
    "clean": {"content_kept": 0.9999},
}


@pytest.mark.parametrize("name", FLOORS)
def test_a_dev_set_stays_above_its_floor(name, pytestconfig):
    if not (data := pytestconfig.getoption("data")):
        pytest.skip("no --data folder was given")
    found = measure(data, name)
    assert all(found[figure] >= floor for figure, floor in FLOORS[name].items()), found
