from dataclasses import replace

import numpy as np
import pytest

from purify.pipelines.core.markup import Markup
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.features.binding import (
    ELEMENT_NAMES,
    MARKUP_NAMES,
    NAMES,
)
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow, read_features


def test_each_pattern_is_counted_in_its_own_line():
    lines = [
        *("yes. but", "yes,but", "yes , 5", "yes!!", "yes..", "10:30", "1/2", 'yes,"', 'yes",'),
        *("Ann Lee", "homeAbout", "Photo:", ":)", "3 hours", "plain words", "end.", "start"),
    ]
    counts = read_features(FeatureWindow(lines)).numeric[:, NAMES.index("lower_after_stop") : 130]
    assert (counts > 0).tolist() == np.eye(len(lines), len(lines) - 2, dtype=bool).tolist()


def test_each_column_has_a_name_of_its_own():
    page = read_page("<main><p>It rained.<p>Then not.</main>")
    features = read_features(FeatureWindow(page.lines, page.markup))
    tables = (features.numeric, features.structure.lines, features.structure.elements)
    for table, names in zip(tables, (NAMES, MARKUP_NAMES, ELEMENT_NAMES), strict=True):
        assert table.shape[1] == len(set(names))


def named(lines, name):
    return read_features(FeatureWindow(lines)).numeric[:, NAMES.index(name)].tolist()


def test_each_kind_of_token_has_the_name_of_its_characters():
    tokens = ["é", "Éa", *"٣中。?;：«|—(]=€…©", "\tx", "](a(b)c)", "😀", "ABc"]
    kinds = "lower upper digit han stop cry comma colon quote bar dash bracket square operator"
    kinds += " currency ellipsis sign tab link symbol shout"
    for number, kind in enumerate(kinds.split()):
        assert np.flatnonzero(named(tokens, f"starts_with_{kind}")).tolist() == [number], kind


def test_features_say_what_their_names_say():
    lines = ["Home\n", "\n", "  In 2020 it rained\n", " \t\n", "\n", "Home\n"]
    assert read_features(FeatureWindow(lines)).places.tolist() == [0, 2, 5]
    assert named(lines, "indented") == named(lines, "has_year") == [0, 1, 0]
    assert named(lines, "blanks_above") == named(lines, "copy_above") == [0, 0, 1]
    assert named(lines, "blank_below") == [1, 1, 0]
    assert named(lines, "position") == pytest.approx([-2 / 3, 0, 2 / 3])
    assert read_features(FeatureWindow([" \t\n", "\u200b", ""])) is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"owners": [1, 9]}, "no element"),
        ({"owners": [1, -1]}, "no element"),
        ({"parents": [0, 2, 0]}, "before its parent"),
        ({"linked": [0]}, "are needed"),
    ],
)
def test_markup_that_does_not_fit_its_lines_is_refused(change, cause):
    columns = {name: [1, 2] for name in ("owners", "linked", "pieces", "flags")}
    markup = Markup(labels=["body", "p", "p"], parents=[0, 0, 0], **columns)
    page = read_features(FeatureWindow(["a", "b"], markup)).structure
    assert page.bounds.tolist() == [
        [0, 0, 1],
        [2, 1, 2],
    ]
    with pytest.raises(ValueError, match=cause):
        read_features(FeatureWindow(["a", "b"], replace(markup, **change)))


def test_a_later_window_of_a_page_reads_only_its_own_elements():
    class Unsliced(list):
        def __getitem__(self, index):
            assert not isinstance(index, slice)
            return super().__getitem__(index)

    tail = "<main><p>It rained.<ul><li>All day<li><a href=/>More</a></ul></main>"
    page, alone = read_page("<nav><p>Home<p>Shop</nav>" + tail), read_page(tail)
    markup = replace(page.markup, labels=Unsliced(page.markup.labels))
    found = read_features(FeatureWindow(page.lines[2:], markup, origin=2)).structure
    expected = read_features(FeatureWindow(alone.lines, alone.markup)).structure
    for name in ("lines", "elements", "bounds", "labels", "grams"):
        assert getattr(found, name).tolist() == getattr(expected, name).tolist(), name


def test_the_strict_run_stops_at_what_the_loose_run_crosses():
    prose = [f"{'A sentence, of some length, number ' * 6}{word}." for word in ("a", "b", "c")]
    lines = ["[Home](/) x", *prose[:2], "Ann", "Reply", "Bo", prose[2], "Terms"]
    assert named(lines, "markdown_links") == [0.75] + [0] * 7
    assert named(lines, "in_loose_run") == [0, 1, 1, 1, 1, 1, 1, 0]
    assert named(lines, "in_strict_run") == [0, 1, 1, 0, 0, 0, 0, 0]


def test_comments_begin_after_prose_and_posts_under_the_headline():
    said = "word " * 30
    page = read_page(
        "<title>Tides of the bay</title><h1>Site</h1><h1>Tides of the bay</h1>"
        f"<div class=story><p>{said}<p>{said}</div><div><div><p>{said}<p>{said}"
    )
    rows = read_features(FeatureWindow(page.lines, page.markup)).structure.lines
    assert np.flatnonzero(rows[:, MARKUP_NAMES.index("is_headline")]).tolist() == [1]
    assert np.flatnonzero(rows[:, MARKUP_NAMES.index("prose_before_path")]).tolist() == [4, 5]
