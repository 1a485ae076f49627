"""A document that cannot be cleaned fails alone, wherever it runs."""

import io
import json
from contextlib import closing

import pytest

from purify.pipelines.core.errors import ModelError
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.pieces import CleanedPiece, CorpusOptions, split
from purify.pipelines.runner.engines import AsyncEngine, Engine
from purify.pipelines.runner.work import Work
from tests.clean.corpus import clean, jsonl, pages, texts_in
from tests.support.marker_judge import MarkerJudge

FAULTS = """
import os, signal
from purify.pipelines import cleaning

def merge(document, verdict, real=cleaning.merge):
    if document.text == "RAISE":
        raise ValueError(document.text)
    if document.text == "CRASH":
        os.kill(os.getpid(), signal.SIGTERM)
    return real(document, verdict)

cleaning.merge = merge
"""


class Choking(MarkerJudge):
    def __init__(self, error):
        self.error = error

    def judge(self, documents):
        if any(document.text == "bad" for document in documents):
            raise self.error
        return super().judge(documents)


def clean_with(engine):
    work = Work(settings=JudgeSettings(), options=CorpusOptions())
    data = jsonl("a\nJUNK", "b", "bad", "c", "d")
    with closing(engine):
        pieces = list(split(io.BytesIO(data), "a.jsonl", work.options))
        [done] = engine.submit(work, pieces).result()
    return list(CleanedPiece.all_in(done))


@pytest.mark.parametrize("engine", [Engine, lambda judge: AsyncEngine(judge, 1)])
@pytest.mark.parametrize(
    ("error", "reason"),
    [(KeyError("secret"), "raised KeyError (test_isolation.py"), (MemoryError(), "out of memory")],
)
def test_a_document_that_raises_fails_alone(engine, error, reason):
    shares = clean_with(engine(Choking(error)))
    assert texts_in(b"".join(share.data for share in shares)) == ["a\n", "b", "c", "d"]
    [failure] = [failure for share in shares for failure in share.failures]
    assert (failure.row, failure.record) == (3, '{"text": "bad"}')
    assert reason in failure.reason
    assert "secret" not in failure.reason


def test_a_fault_of_the_whole_run_still_stops_it():
    with pytest.raises(ModelError):
        clean_with(Engine(Choking(ModelError("wrong key"))))


@pytest.mark.parametrize("rows", [1, 220])
def test_the_pool_tells_an_exception_from_a_death(tmp_path, rows):
    (tmp_path / "sitecustomize.py").write_text(FAULTS)
    padding = "".join(json.dumps({"text": "a", "pad": page}) + "\n" for page in pages(rows))
    (tmp_path / "a.jsonl").write_bytes(padding.encode())
    (tmp_path / "b.jsonl").write_bytes(jsonl("RAISE", "CRASH"))
    inputs = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    done = clean(*inputs, "--jobs", 2, env={"PYTHONPATH": str(tmp_path)})
    assert (done.returncode, texts_in(done.stdout)) == (1, ["a"] * rows)
    assert "row 1: cleaning it raised ValueError" in done.stderr
    assert "row 2: set aside: its worker died each time it was tried (terminated" in done.stderr


def test_a_run_of_one_job_that_a_document_killed_gets_past_it_next_time(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAULTS.replace("SIGTERM", "SIGKILL"))
    (tmp_path / "a.jsonl").write_bytes(jsonl("a", "CRASH", "b"))
    arguments = tmp_path / "a.jsonl", "-o", tmp_path / "out.jsonl", "--jobs", 1
    runs = [clean(*arguments, env={"PYTHONPATH": str(tmp_path)}) for _ in range(3)]
    assert [run.returncode for run in runs] == [-9, 1, 1]
    assert "row 2: set aside" in runs[1].stderr
    assert texts_in((tmp_path / "out.jsonl").read_bytes()) == ["a", "b"]
