import asyncio
import gzip
import json
import os
import threading

import pytest

from tests.support.command import PURIFY
from tests.support.service import until


def connected(folder, env, *flags, **options):
    from mcp import Client, StdioServerParameters

    command = {"command": PURIFY[0], "args": [*PURIFY[1:], "mcp", *flags], "cwd": folder}
    return Client(StdioServerParameters(**command, env=os.environ | env), **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_the_tools(user, tmp_path, mode):
    from mcp_types import ElicitResult

    file_id = user.upload("app.log", "INFO up\nDEBUG x\n")
    (tmp_path / "app_purified.log").write_text("mine")
    questions, answers = [], [("decline", None), ("accept", False), ("accept", True)]

    async def ask_the_user(_context, params):
        questions.append(params.message)
        action, approved = answers.pop(0)
        return ElicitResult(
            action=action, content=None if approved is None else {"approved": approved}
        )

    async def use():
        env = {"PURIFY_URL": user.cluster.url, "PURIFY_API_KEY": user.key}
        async with connected(tmp_path, env, mode=mode, elicitation_callback=ask_the_user) as client:
            calls = {
                "purify": ({"file_path": "app.log", "criteria": "no debug"}, "deleted 1 of 2"),
                "file_semantic_search": ({"query": "app.log"}, file_id),
                "rag_search": ({"query": "MCP elicitation"}, "documents/manual/mcp.md"),
                "file_download": ({"file_path": "app_purified.log"}, "app_purified"),
                "file_manager": ({"action": "list"}, "1 file"),
                "sys_monitor": ({}, "Queue purify"),
                "command_executor": ({"command": "tail", "args": ["app.log"]}, "DEBUG x"),
            }
            assert [tool.name for tool in (await client.list_tools()).tools] == list(calls)
            for name, (arguments, words) in calls.items():
                result = await client.call_tool(name, arguments)
                assert result.structured_content["success"], result
                assert words in result.content[0].text
                assert "dl_" not in f"{result.content}{result.structured_content}"
                if name == "file_download":
                    assert user.http.get(result.meta["purify/download_url"]).text == "INFO up\n"
            await client.call_tool("file_download", calls["file_download"][0])
            for deleted in (False, False, True):
                arguments = {"action": "delete", "file_path": "app.log"}
                assert (await client.call_tool("file_manager", arguments)).is_error != deleted
                assert user.has(file_id) != deleted

    asyncio.run(use())
    assert questions[0].startswith("Delete app.log")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["INFO up\n", "mine"]


@pytest.mark.slow
def test_local_files_are_purified_with_no_service(model_server, tmp_path):
    from purify.workers.stack.ports import free_port

    folder, outside = tmp_path / "work", tmp_path / "outside.txt"
    folder.mkdir()
    record = json.dumps({"id": 7, "text": "Kept.\nJUNK\n"})
    (folder / "c.jsonl.gz").write_bytes(gzip.compress(f"{record}\n{{broken\n".encode()))
    (folder / "page.html").write_text("<p>JUNK</p><p>Words.</p>")
    (folder / "zh.txt").write_text("正文\n广告\n留广告\n")
    (folder / "photo.txt").write_bytes(bytes(range(256)))
    (folder / "link.txt").symlink_to(outside)
    for path in (outside, folder / ".env"):
        path.write_text("secret\n")

    async def use():
        env = model_server.env | {"PURIFY_URL": f"http://127.0.0.1:{free_port()}"}
        async with connected(folder, env) as client:

            async def purify(path):
                result = await client.call_tool("purify", {"file_path": path, "criteria": "junk"})
                return result.content[0].text

            assert "1 failed and left out" in await purify("c.jsonl.gz")
            assert (await purify(str(folder / "page.html"))).endswith("text:\nWords.\n")
            assert "binary" in await purify("photo.txt")
            asked = len(model_server.requests)
            options = {"criteria": "移除所有包含'广告'的行", "only_criteria": True, "keep": ["留"]}
            result = await client.call_tool("purify", {"file_path": "zh.txt", **options})
            assert 'mean: delete the lines that contain "广告"' in result.content[0].text
            assert result.content[0].text.endswith(
                "line 2: 广告\nThe purified text:\n正文\n留广告\n"
            )
            assert len(model_server.requests) == asked
            for path in ("../outside.txt", str(outside), "link.txt", ".env"):
                assert (await purify(path)).startswith(f"Error: {path} is not a file in {folder}")
            assert "purify up" in (await client.call_tool("sys_monitor")).content[0].text

    asyncio.run(use())
    cleaned = gzip.decompress((folder / "c_purified.jsonl.gz").read_bytes())
    assert json.loads(cleaned) == {"id": 7, "text": "Kept.\n"}
    assert (folder / "page_purified.txt").read_text() == "Words.\n"
    assert "secret" not in str([request.body for request in model_server.requests])


def test_slow_work_is_followed_cancelled_and_written_once(user, tmp_path, monkeypatch):
    model, released, told = user.cluster.model, threading.Event(), []
    user.upload("far.txt", "Far from here.\nJUNK\n")
    (tmp_path / "near.jsonl").write_text('{"text": "Near to here.\\nJUNK\\n"}\n{broken\n')

    async def slowly(_request):
        while not released.is_set():
            await asyncio.sleep(0.05)
        return [2]

    async def note(*progress):
        told.append(progress)

    def statuses():
        return [job["status"] for job in user.http.get("/api/jobs").json()["jobs"]]

    async def use():
        env = model.env | {"PURIFY_URL": user.cluster.url, "PURIFY_API_KEY": user.key}
        async with connected(tmp_path, env, "--wait=1.2") as client:

            async def purify(path):
                asked = {"file_path": path, "criteria": f"slowly {tmp_path.name}"}
                result = await client.call_tool("purify", asked, progress_callback=note)
                return result.content[0].text

            async def ended(path):
                while (text := await purify(path)).startswith("Still working"):
                    pass
                return text

            for path, is_stopped in (
                ("near.jsonl", lambda: not model.in_flight),
                ("far.txt", lambda: statuses() == ["cancelled", "done"]),
            ):
                assert (await purify(path)).startswith("Still working (0%)")
                await asyncio.to_thread(until, lambda: model.in_flight)
                told.clear()
                again = asyncio.create_task(purify(path))
                while not told:
                    await asyncio.sleep(0.01)
                again.cancel()
                await asyncio.to_thread(until, is_stopped)
            released.set()
            assert "deleted 1 of 2 lines" in await ended("far.txt")
            assert await ended("near.jsonl") == await ended("near.jsonl")

    monkeypatch.setattr(model, "rule", slowly)
    try:
        asyncio.run(use())
    finally:
        released.set()
    assert told[0] == (1, None, "0% done")
    written = sorted(path.name for path in tmp_path.glob("*_purified*"))
    assert written == ["near_purified.jsonl", "near_purified.jsonl.failed.jsonl"]
