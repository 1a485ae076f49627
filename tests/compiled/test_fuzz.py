"""Any input gets an answer or a refusal. scripts/sanitize runs these with the sanitizers on."""

import os
import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.lines import loops, split_lines
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.documents.survey import survey_document
from purify.pipelines.judges.builtin.documents.topics import scan
from purify.pipelines.judges.builtin.kinds.classifier import page_odds
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow, read_features
from purify.pipelines.judges.builtin.pages.forward.binding import INSTRUCTION_SETS, CompiledNetwork
from purify.pipelines.judges.builtin.pages.model import load_model, rows_of
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from tests.compiled import inputs

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", sorted(ROOT.glob("pipelines/**/*.pyx")), ids=lambda p: p.stem)
def test_a_module_has_the_sanitizers_just_when_they_are_asked_for(source):
    module = import_module(".".join(("purify", *source.relative_to(ROOT).with_suffix("").parts)))
    built = Path(module.__file__).read_bytes()
    assert (b"__asan_" in built) == (b"__ubsan_" in built) == ("SANITIZED" in os.environ)


def windows(count):
    for random in inputs.cases(count):
        lines = [inputs.text(random, 30) for _ in range(random.choice([1, 2, 3, 7, 30]))]
        origin = random.choice([0, 0, 5])
        markup = inputs.markup(random, origin + len(lines)) if random.random() < 0.5 else None
        yield FeatureWindow(lines, markup, origin)


def test_any_window_has_finite_features():
    found = list(filter(None, map(read_features, windows(300))))
    assert len(found) > 200
    for features in found:
        page = features.structure
        for table in (features.numeric, *((page.lines, page.elements) if page else ())):
            assert np.isfinite(table).all()


def test_any_window_has_the_same_chances_with_any_instructions():
    model = load_model()
    best, *others = (
        CompiledNetwork(model.networks[0], rows_of(model.vocabulary), instructions)
        for instructions in INSTRUCTION_SETS
    )
    for features in filter(None, map(read_features, windows(25))):
        chances = best.chances(features)
        assert ((chances >= 0) & (chances <= 1)).all()
        for other in others:
            assert other.chances(features) == pytest.approx(chances, abs=1e-3)


def test_any_page_is_read_or_refused():
    read = 0
    for random in inputs.cases(400):
        try:
            page = read_page(inputs.html(random))
        except InputError:
            continue
        assert len(page.markup.owners) == len(page.lines)
        read += read_features(FeatureWindow(page.lines, page.markup)) is not None
    assert read > 100


def test_any_text_is_encoded_as_python_does_it():
    for random in inputs.cases(400):
        text = inputs.text(random)
        for each in (text, text.encode("latin-1", "ignore").decode("latin-1")):
            assert loops.to_utf8(each) == each.encode(errors="replace")


def test_utf8_is_told_as_python_tells_it():
    for random in inputs.cases(400):
        data = inputs.damaged(random, inputs.text(random).encode(errors="surrogatepass"))
        assert loops.is_utf8(data) == (data.decode(errors="replace").encode() == data)


def test_any_text_is_surveyed_line_for_line():
    for random in inputs.cases(400):
        text, end = inputs.text(random, 600), random.choice("\n\n\r")
        lines, scanned = split_lines(text, end), scan(text, end)
        filled = [n for n, line in enumerate(lines) if re.search(r"[^\s\ufeff\u200b]", line)]
        assert (scanned.line_count, scanned.lines()["index"].tolist()) == (len(lines), filled)
        assert np.isfinite(page_odds(scanned))
        survey = survey_document(scanned, end)
        assert {number - 1 for number in (*survey.reasons, *survey.doubtful)} <= set(filled)


@pytest.mark.parametrize("kind", ["auto", "page", "document"])
def test_any_text_only_loses_lines(kind):
    documents = [Document(inputs.text(random, 600)) for random in inputs.cases(60)]
    for random in inputs.cases(15):
        with suppress(InputError):
            documents.append(read_page(inputs.html(random)))
    judge = make_judge(JudgeSettings(judge="local", kind=kind))
    for result in purify(documents, judge):
        lines = enumerate(result.document.lines, 1)
        kept = ("\f" * line.count("\f") if n in result.deleted else line for n, line in lines)
        assert "".join(result.document.lines) == result.document.text
        assert result.text == "".join(kept)
