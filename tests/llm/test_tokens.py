import asyncio
import hashlib

import pytest
from aiohttp import web

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.judges.llm.prompting import tokens
from purify.pipelines.judges.llm.prompting.token_estimate import TokenEstimate
from tests.support.model_server import ModelServer


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """Stands in for the vocabulary's host, with `mirror.content` as its answer."""

    async def serve(_request):
        server.downloads += 1
        if server.content is None:
            await asyncio.Event().wait()
        return web.Response(body=server.content)

    with ModelServer(routes={("GET", "/v1/o200k_base.tiktoken"): serve}) as server:
        server.downloads, server.content = 0, None
        monkeypatch.setenv("PURIFY_VOCABULARY_URL", server.url)
        monkeypatch.delenv("PURIFY_TOKENIZER")
        monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
        monkeypatch.delenv("DATA_GYM_CACHE_DIR", raising=False)
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        monkeypatch.setattr("tiktoken.load.read_file", lambda url: pytest.fail(f"fetched {url}"))
        yield server


def in_a_new_run():
    tokens._load.cache_clear()
    return tokens.tokenizer()


def test_a_download_that_hangs_is_given_up_and_said_once(mirror, monkeypatch, caplog):
    monkeypatch.setattr(tokens, "DOWNLOAD_SECONDS", 0.1)
    assert isinstance(in_a_new_run(), TokenEstimate)
    assert isinstance(in_a_new_run(), TokenEstimate)
    assert caplog.text.count("tokens are estimated") == 1


def test_a_wrong_file_is_not_used_or_fetched_again(mirror, monkeypatch):
    monkeypatch.setattr(tokens, "DOWNLOAD_SECONDS", 60)
    mirror.content = b"<html>Sign in to this network</html>"
    assert isinstance(in_a_new_run(), TokenEstimate)
    assert isinstance(in_a_new_run(), TokenEstimate)
    assert mirror.downloads == 1


def test_a_downloaded_vocabulary_is_found_by_tiktoken_in_later_runs(mirror, monkeypatch):
    import base64

    import tiktoken.load

    mirror.content = b"".join(b"%s %d\n" % (base64.b64encode(bytes([n])), n) for n in range(256))
    digest = hashlib.sha256(mirror.content).hexdigest()
    monkeypatch.setattr(tokens, "DOWNLOAD_SECONDS", 60)
    monkeypatch.setitem(tokens._SHA256, "o200k_base", digest)
    monkeypatch.setattr(tiktoken.load, "check_hash", lambda data, _: data == mirror.content)
    monkeypatch.setattr("tiktoken.registry.ENCODINGS", {})
    assert in_a_new_run().count(["<|endoftext|>"])[0] == [13]
    assert in_a_new_run().count(["中"])[0] == [3]
    assert mirror.downloads == 1


@pytest.mark.parametrize("content", [None, "not a vocabulary", "YQ== 0\n"])
def test_a_bad_vocabulary_file_is_named(monkeypatch, tmp_path, content):
    if content:
        (tmp_path / "own").write_text(content)
    monkeypatch.setenv("PURIFY_TOKENIZER", str(tmp_path / "own"))
    with pytest.raises(SettingsError, match=r"PURIFY_TOKENIZER.*own"):
        tokens.tokenizer()


def test_the_estimate_errs_high_for_english_and_chinese():
    english, chinese = (
        "The council met on Monday to discuss the bridge.",
        "图书馆本周起延长开放时间",
    )
    (high_english, high_chinese), _ = TokenEstimate().count([english, chinese])
    assert len(english) / 4 < high_english < len(english) / 2
    assert 2 * len(chinese) <= high_chinese <= 3 * len(chinese)
