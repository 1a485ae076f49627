import inspect
import json
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import purify
from purify.pipelines.core.document import Document, Section
from purify.pipelines.core.merge import merge
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.copies import favour_one_copy
from purify.pipelines.judges.builtin.pages.model import BUILT_IN
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from tests.judge.texts import CLEAN, DIRTY, ENTRIES, junk_of, unmarked

ENGLISH = unmarked(DIRTY["english"])
PROSE = "The tide came in over the flats, and the birds moved up the shore ahead of it.\n"


def verdict_on(document, **settings):
    scorer = PageScorer(**settings)
    return scorer.decide(document, scorer.chances([document])[0])


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_text_comes_through(kind):
    assert purify.clean(CLEAN[kind]).text == CLEAN[kind]


@pytest.mark.parametrize("kind", ENTRIES)
@pytest.mark.parametrize("count", [200, 1400])
def test_long_clean_text_comes_through(kind, count):
    head, entry = ENTRIES[kind]
    text = head + "".join(entry.format(n=n, m=n * 37 % 101) for n in range(1, count + 1))
    assert purify.clean(text).deleted == []


@pytest.mark.parametrize("kind", DIRTY)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_short_text_loses_its_clutter(kind, line_end):
    assert purify.clean(unmarked(DIRTY[kind]).replace("\n", line_end)).deleted == junk_of(
        DIRTY[kind]
    )


def test_markup_tells_the_article_from_what_surrounds_it():
    story = [
        "The harbour will be dredged this winter for the first time in thirty years, it said.",
        "Silt has halved the depth of the harbour's channel, so larger boats now land elsewhere.",
        "The work takes four months. Fishermen have asked that it stop during the herring run.",
    ]
    page = read_page(
        "<nav><a href=/>Home</a><br><a href=/w>World</a></nav><article>"
        + "".join(f"<p>{line}</p>" for line in story)
        + "</article><aside class=related><p><a href=/x>Ten walks along the coast this spring"
        "</a></aside><footer><p>Coast Courier is owned by a trust, and is free to read.</footer>"
    )
    assert merge(page, verdict_on(page)).text.splitlines() == story


@pytest.mark.parametrize("module", [json.decoder, inspect, zipfile, pickle])
def test_source_code_is_known_by_its_content(module):
    source = inspect.getsource(module)
    assert purify.clean(source).text == source


def test_fences_and_front_matter_are_not_cut():
    front = "---\ntitle: Home | About\nrights: All rights reserved\n---\n"
    fenced = "```\nHome | About | Contact\n\n\n© 2020 Acme. All rights reserved.\n```\n"
    text = front + PROSE + fenced + PROSE
    assert purify.clean(text + "© 2020 Acme. All rights reserved.\n", kind="page").text == text


def test_a_section_knows_that_it_starts_inside_a_fence():
    section = Section(first_line=900, fence="```")
    assert verdict_on(Document(ENGLISH, section=section)).deleted == {}
    assert list(verdict_on(Document(ENGLISH, section=Section(900))).deleted) == [1, 3, 5]


def test_blank_runs_shrink_in_prose_but_not_in_the_code_within_it():
    code = "import os\n\n\ndef name():\n    return os.name\n"
    result = purify.clean(PROSE * 3 + "\n\n\n" + PROSE * 3 + code)
    assert result.text == PROSE * 3 + "\n" + PROSE * 3 + code


def test_a_doubtful_page_is_not_gutted_unless_a_threshold_is_given():
    document, chances = Document(PROSE * 4), np.array([0.7, 0.7, 0.99, 0.7], np.float32)
    assert list(PageScorer().decide(document, chances).deleted) == [3]
    assert list(PageScorer(threshold=0.6).decide(document, chances).deleted) == [1, 2, 3, 4]


def test_of_doubtful_copies_one_stays_and_of_sure_ones_all():
    slide, refrain = "Our bread is baked at dawn.\n", "And the river runs on and on.\n"
    lines = [slide, refrain, "Add to cart\n", "  " + slide, refrain, "Add to cart\n", slide]
    given = [0.5, 0.02, 0.5, 0.4, 0.02, 0.5, 0.5]

    def favoured(lines, given):
        favour_one_copy(lines, chances := np.array(given, np.float32))
        return pytest.approx(chances.tolist(), abs=1e-4)

    expected = [0.875, 0.0102, 0.5, 0.3, 0.0588, 0.5, 0.875, 1]
    assert favoured([*lines, "Log in\n"], [*given, 1]) == expected
    # Without junk it is no web page, and many copies are meant.
    assert favoured(lines, given) == given
    assert favoured([slide] * 7 + ["Log in\n"], [0.5] * 7 + [1]) == [0.5] * 7 + [1]


def test_the_threshold_trades_precision_for_recall():
    counts = [len(verdict_on(Document(ENGLISH), threshold=t).deleted) for t in (0, None, 1)]
    assert counts == [5, 3, 0]
    assert PageScorer(threshold=0.9).fingerprint != PageScorer().fingerprint


def test_a_verdict_depends_on_neither_the_batch_nor_the_threads():
    texts = [*CLEAN.values(), "", " \n\t\n", ENGLISH * 150, *map(unmarked, DIRTY.values())]
    documents = [*map(Document, texts), read_page("<div class=a><p>One<p>Two</div>" * 40)]
    judge = PageScorer()
    alone = [judge.chances([document])[0].tobytes() for document in documents]
    with threadpool_limits(2), ThreadPoolExecutor(3) as threads:
        before = threadpool_info()
        together = list(threads.map(judge.chances, [documents, documents[::-1], documents * 2]))
        assert threadpool_info() == before
    assert [[chances.tobytes() for chances in run] for run in together] == [
        alone,
        alone[::-1],
        alone * 2,
    ]


def test_a_long_document_is_judged_to_its_last_line():
    text = PROSE * 7000 + "word " * 100_000 + "\n© 2020 Acme. All rights reserved.\n"
    document = Document(text)
    assert (PageScorer().chances([document])[0] > 0).all()
    assert verdict_on(document).oversized == 1


@given(
    st.lists(
        st.text(st.characters(exclude_categories=()) | st.sampled_from("\n\n\r\t a]()")), max_size=4
    )
)
def test_any_text_gets_a_chance_for_each_line(texts):
    documents = list(map(Document, texts))
    for document, chances in zip(documents, PageScorer().chances(documents), strict=True):
        assert len(chances) == len(document.lines)
        assert not ((chances < 0) | (chances > 1)).any()


def test_the_model_is_small():
    assert BUILT_IN.stat().st_size < 20_000_000
