import pytest

from purify import SettingsError
from purify.pipelines.core.document import Document
from purify.pipelines.core.merge import merge
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges import rules
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from tests.judge.texts import DIRTY, unmarked
from tests.support.command import run_purify
from tests.support.marker_judge import MarkerJudge


def test_keep_outranks_drop_and_both_outrank_the_judge():
    document = Document("JUNK a\r\nJUNK stay\r\nb go\r\nstay go\r\nc\r\n")
    (verdict,) = rules.RuledJudge(MarkerJudge(), ["stay"], ["go$"]).judge([document])
    assert merge(document, verdict).text == "JUNK stay\r\nstay go\r\nc\r\n"
    assert verdict.pinned == {2, 4}


def test_the_flags_reach_the_judge():
    text = unmarked(DIRTY["english"])
    done = run_purify("clean", "-", "--keep", "©", "--drop", "^Fish", input=text.encode())
    assert done.stdout.decode().splitlines() == [text.splitlines()[n] for n in (1, 4)]


def test_a_pattern_that_never_ends_fails_its_document_alone(monkeypatch):
    monkeypatch.setattr(rules, "MATCH_SECONDS", 0.3)
    judge = rules.RuledJudge(MarkerJudge(), [], ["^(a|a)+$"])
    stuck, fine = judge.judge([Document("a" * 60 + "b"), Document("a")])
    assert isinstance(stuck, NoVerdict)
    assert "^(a|a)+$" in stuck.reason
    assert fine.deleted == {1: "rule"}


def test_rules_change_the_fingerprint():
    choices = [{}, {"keep": ["a"]}, {"drop": ["a"]}, {"drop": ["b"]}]
    assert len({make_judge(JudgeSettings(**choice)).fingerprint for choice in choices}) == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"keep": ["("]}, r"--keep '\(' is not a regular expression"),
        ({"threshold": 60}, "--threshold must be from 0 to 1"),
        ({"threshold": float("nan")}, "--threshold must be from 0 to 1"),
        ({"llm_share": 0.5}, "is for --judge cascade"),
        ({"judge": "cascade"}, "needs a model"),
        ({"threshold": 0.5, "llm": LlmSettings(model="m")}, "no effect on the llm judge"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(SettingsError, match=message):
        make_judge(JudgeSettings(**settings))


@pytest.mark.parametrize("pattern", ["", " ", "\u3000\t"])
def test_a_pattern_of_white_space_alone_is_refused(pattern):
    with pytest.raises(SettingsError, match="is blank"):
        make_judge(JudgeSettings(drop=["ad", pattern]))
