import json
import os
import socket
import sys

import psutil
import pytest

from purify.pipelines.judges.llm.provider import client
from purify.workers.search.embedding import conversion, download
from purify.workers.search.embedding.base import NoVectors
from purify.workers.search.embedding.embedders import embedder
from purify.workers.search.embedding.endpoint import EndpointEmbedder
from purify.workers.search.index import vectors
from purify.workers.search.index.cutting import cut
from purify.workers.search.query import collection
from purify.workers.search.settings import DEFAULT_MODEL, SearchSettings
from tests.search.texts import BANK, CAT, FLU, HARBOUR, chronicle
from tests.support.servers import CACHE
from tests.support.service import until


@pytest.mark.timeout(900)
def test_the_real_model_finds_across_languages(bench, monkeypatch):
    monkeypatch.setenv("PURIFY_HOME", str(CACHE))
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", DEFAULT_MODEL)
    model = embedder(SearchSettings.read(), wait=None)
    for name, content in {"a": CAT, "b": HARBOUR, "c": BANK, "d": FLU}.items():
        bench.add(f"{name}.txt", content)
    bench.add("config.yaml", "port: 8080\nworkers: 4\n")
    assert bench.names("猫在睡觉", 1) == ["a.txt"]
    assert bench.names("渔船回港", 1) == ["b.txt"]
    assert bench.names("inflation and interest rates", 1) == ["c.txt"]
    assert bench.names("influenza vaccine", 1) == ["d.txt"]
    assert bench.names("把配置文件发给我", 1) == ["config.yaml"]
    assert bench.sql("SELECT name, dimensions FROM embedding_model") == [(DEFAULT_MODEL, 384)]

    for text in (chronicle(30), BANK.strip() * 30, "2026-01-05 12:00:01 GET /a/b?c=1 200\n" * 40):
        for passage in cut(enumerate(text.split("\n"), 1)):
            assert not model.tokenizer.encode(passage.text).overflowing
    cat, bank = model.embed([chronicle(5) + CAT, chronicle(5) + BANK])
    assert abs(cat - bank).max() > 0.01, "the end of an overlong text was lost"
    if sys.platform == "linux":
        threads = psutil.Process().threads()
        lowered = min(os.nice(0) + 10, 19)
        assert lowered in [os.getpriority(os.PRIO_PROCESS, thread.id) for thread in threads]


def test_a_silent_hub_holds_up_nothing(bench, monkeypatch):
    monkeypatch.setattr(collection, "_LOAD_SECONDS", 0.1)
    monkeypatch.setattr("purify.workers.tasks.index._TURN_SECONDS", 0.1)
    monkeypatch.setenv("PURIFY_EMBEDDING_MODEL", "some/model")
    monkeypatch.setenv("HF_HOME", str(bench.folder / "hub"))
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        bench.upload("a.txt", CAT)
        until(lambda: "still being loaded" in bench.step())
        found = bench.search("windowsill")
        assert found.results[0].filename == "a.txt"
        assert "still being loaded" in found.notice
        (child,) = until(
            lambda: [c for c in psutil.Process().children() if "some/model" in c.cmdline()]
        )
        child.kill()
    until(lambda: "cannot be had" in bench.search("windowsill").notice)
    assert bench.drain()[-1].startswith("no vectors")
    assert bench.sql("SELECT status, index_error FROM jobs") == [("done", None)]


def test_a_failure_is_remembered_until_it_is_forgotten(tmp_path):
    (model := tmp_path / "model").mkdir()
    arguments = (str(model), tmp_path / "models")
    with pytest.raises(NoVectors, match=r"No such file.*config\.json"):
        download.converted(*arguments)
    (model / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(NoVectors, match="No such file"):
        download.converted(*arguments)
    download.forget_failure(*arguments)
    with pytest.raises(NoVectors, match="only BERT models"):
        download.converted(*arguments)


@pytest.mark.parametrize(
    ("pooling", "length", "usage"),
    [
        ({"pooling_mode_cls_token": True}, {"max_seq_length": 128}, (128, True)),
        ({"pooling_mode": "cls"}, {}, (256, True)),
        ({"pooling_mode": "mean"}, {}, (256, False)),
    ],
)
def test_old_and_new_sentence_transformers_folders_are_read(tmp_path, pooling, length, usage):
    (tmp_path / "1_Pooling").mkdir()
    files = {"1_Pooling/config": pooling, "sentence_bert_config": length}
    for name, content in (files | {"tokenizer_config": {"model_max_length": 256}}).items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    found = conversion._usage(tmp_path.joinpath, {"max_position_embeddings": 512})
    assert (found["tokens"], found["first_token"]) == usage


def test_vectors_of_another_commit_of_the_model_are_not_mixed_in(bench):
    with bench.service.transaction() as session:
        vectors.record_model(session, "any", 8, "aaa")
        assert vectors.check_model(session, "any", 8, "aaa")
        with pytest.raises(NoVectors, match="at commit aaa, and this machine has bbb"):
            vectors.check_model(session, "any", 8, "bbb")


def test_the_embedding_key_is_enough_for_openai(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(client, "OPENAI_URL", url := "http://127.0.0.1:9/v1")
    settings = SearchSettings(embedding_url=url, embedding_api_key="own")
    assert EndpointEmbedder(settings)._client.api_key == "own"
