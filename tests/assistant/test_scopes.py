"""What a key may do by the tools and in conversations, and how its files may travel."""

import pytest

from purify.db.keys import revoke_key
from purify.workers.assistant.tools import STANDALONE
from tests.support.scripted_model import call, script, teach

# By tool: the arguments of a call, and the scope that it needs beside `read`.
CALLS = {
    "purify": [({"file_path": "a.txt"}, "write")],
    "file_semantic_search": [({"query": "one"}, "read")],
    "rag_search": [({"query": "one"}, "read")],
    "file_download": [
        ({"file_path": "a.txt"}, "read"),
        ({"file_path": "documents/manual/mcp.md"}, "write"),
    ],
    "sys_monitor": [({}, "read")],
    "command_executor": [({"command": "ls"}, "read"), ({"command": "free"}, "admin")],
    "file_manager": [
        ({"action": "list"}, "read"),
        ({"action": "delete", "file_path": "a.txt"}, "write"),
    ],
}


@pytest.mark.parametrize("scopes", ["read", "write", "read write", "admin"])
def test_every_tool_against_every_scope(user, scopes):
    assert CALLS.keys() == {tool.name for tool in STANDALONE}
    user.upload("a.txt", "One\n", index=False)
    http = user.cluster.http(user.cluster.new_key(user.caller.owner, *scopes.split()))
    for name, calls in CALLS.items():
        for arguments, needed in calls:
            reply = http.post(f"/api/tools/{name}", json={"arguments": arguments, "approved": True})
            if scopes == "write":
                assert reply.status_code == 403
            elif scopes == "admin" or needed in scopes:
                assert reply.json()["success"], reply.text
            else:
                assert f"{needed} scope" in reply.json()["error"], reply.text


def test_a_read_key_chats_but_cannot_touch_another_keys_conversation(user, new_user):
    file_id, reader = user.upload("a.txt", "One\n"), new_user("read", owner=user.caller.owner)
    assert reader.say("Hello").text == "You said: Hello"
    delete = script(call("file_manager", action="delete", file_path="a.txt"))
    # Its own conversation is no longer its alone once another key has asked something there.
    user.path = reader.path
    asked = user.say(delete)
    for path, body in {
        "messages": {"message": "Never mind"},
        f"approvals/{asked.one('approval')['id']}": {"approved": True},
    }.items():
        assert reader.http.post(f"{user.path}/{path}", json=body).status_code == 403
    user.answer(asked, True)
    assert not user.has(file_id)


def test_the_jobs_of_one_conversation_share_one_budget(user):
    for name in "ab":
        user.upload(name, "One\n", index=False)
    user.say(script([call("purify", file_path=name, criteria="Dates.") for name in "ab"]))
    paid = "SELECT rerun_id FROM jobs WHERE owner = :it AND model IS NOT NULL"
    (first,), (second,) = user.cluster.sql(paid, it=user.caller.owner)
    assert first == second is not None


def test_revoking_a_key_ends_its_turn(user):
    user.upload("a.txt", "Confidential\n", index=False)

    def revoke(_request):
        with user.cluster.service.transaction() as session:
            revoke_key(session, user.caller.key_id)
        return [
            call("purify", file_path="a.txt", criteria="All."),
            call("file_manager", action="list"),
        ]

    turn = user.say(teach("Go on without me", revoke))
    assert "revoked" in turn.one("error")["message"]
    assert turn.all("tool_result") == []
    jobs = user.cluster.sql("SELECT FROM jobs WHERE owner = :it", it=user.caller.owner)
    assert len(jobs) == 1


@pytest.mark.parametrize(
    ("headers", "chosen"),
    [({}, "rdt"), ({"Host": "purify.test"}, "http"), ({"X-Forwarded-Proto": "https"}, "http")],
)
def test_auto_is_rdt_only_in_the_clear_on_one_machine(user, headers, chosen):
    user.upload("a.txt", "One\n", index=False)
    user.http.headers.update(headers)
    turn = user.say(script(call("file_download", file_path="a.txt")), client="cli")
    assert turn.one("download")["transport_mode"] == chosen
