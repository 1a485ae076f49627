"""A student of each released format gives the chances that it gave when it was written."""

import json
from pathlib import Path

import pytest

import purify
from purify.pipelines.core.document import Document
from purify.pipelines.html import read_page
from purify.pipelines.judges.builtin.student import old_formats
from purify.pipelines.judges.builtin.student.file import from_bytes, to_bytes

KEPT = Path(__file__).with_name("students")


@pytest.mark.parametrize("version", old_formats.FORMATS)
def test_its_networks_give_the_same_chances_also_when_saved_again(version, monkeypatch):
    monkeypatch.setattr(old_formats, "_UNTUNED", None)
    page = read_page((KEPT / "page.html").read_text("utf-8"))
    expected = json.loads((KEPT / f"{version}.json").read_text())
    student = from_bytes((KEPT / f"{version}.npz").read_bytes())
    for each in (student, from_bytes(to_bytes(student))):
        found = old_formats.OldScorer(each.old_model, None).unadjusted([page, Document(page.text)])
        assert [x.tolist() for x in found] == [pytest.approx(x, abs=1e-3) for x in expected]


def test_a_script_that_an_old_student_never_met_is_judged_by_the_built_in_network():
    rain = "오늘은 아침부터 전국에 비가 내리고 오후에는 바람도 강하게 불겠습니다."
    text = f"홈\n로그인\n회원가입\n검색\n{rain}\n개인정보처리방침\n이용약관\n"
    result = purify.clean(text, student=KEPT / "2.npz", kind="page")
    assert result.scores == purify.clean(text, kind="page").scores
    assert (result.deleted[:1], rain in result.text, result.unread) == ([1], True, False)
