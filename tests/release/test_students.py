"""A student of each format gives the chances that it gave when it was written."""

import json
from pathlib import Path

import pytest

from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.pages.network import ARCHITECTURES
from purify.pipelines.judges.builtin.pages.scorer import PageScorer

KEPT = Path(__file__).with_name("students")


@pytest.mark.parametrize("version", ARCHITECTURES)
def test_its_chances_have_not_moved(version):
    page = read_page((KEPT / "page.html").read_text("utf-8"))
    found = PageScorer(str(KEPT / f"{version}.npz")).chances([page, Document(page.text)])
    expected = json.loads((KEPT / f"{version}.json").read_text())
    assert [one.tolist() for one in found] == [pytest.approx(one, abs=1e-3) for one in expected]
