"""A student of each format gives the chances that it gave when it was written."""

import json
from pathlib import Path

import pytest

from purify.pipelines.document import Document
from purify.pipelines.local.judge import LocalJudge
from purify.pipelines.local.network import LAYOUTS
from purify.pipelines.pages import read_page

KEPT = Path(__file__).with_name("students")


@pytest.mark.parametrize("version", LAYOUTS)
def test_its_chances_have_not_moved(version):
    page = read_page((KEPT / "page.html").read_text("utf-8"))
    found = LocalJudge(str(KEPT / f"{version}.npz")).chances([page, Document(page.text)])
    expected = json.loads((KEPT / f"{version}.json").read_text())
    assert [one.tolist() for one in found] == [pytest.approx(one, abs=1e-3) for one in expected]
