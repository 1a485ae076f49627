"""A model that follows a script, for tests of the assistant.

It keeps no state, so tests can share it: the user's message says what it does.

    message = script(call("file_manager", action="list"), "Here they are.")
"""

import json

import pytest

from tests.support.model_server import ModelServer, Refusal, Reply
from tests.support.service import running_cluster

_MARK = "SCRIPT "
_taught = {}


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def script(*steps):
    """A message to send. A step is a call, a list of calls made at once, or words to say."""
    return _MARK + json.dumps(steps, ensure_ascii=False)


def teach(words, *steps):
    """Follow these steps when the user says `words`. A step may be a function of the request."""
    _taught[words] = steps
    return words


def follow_script(request):
    """A rule for ModelServer. Like the real API, it refuses a malformed history."""
    if fault := malformed(request.messages):
        return Refusal(400, fault, "invalid_request_error")
    if "tools" not in request.body:
        if not request.lines:
            return "The user and the assistant talked."
        return [n for n, text in request.lines.items() if "JUNK" in text or "DEBUG" in text]
    asked = max(at for at, message in enumerate(request.messages) if message["role"] == "user")
    said = request.messages[asked]["content"]
    if said.startswith(_MARK):
        steps = json.loads(said.removeprefix(_MARK))
    else:
        steps = _taught.get(said, [f"You said: {said}"])
    taken = sum(message["role"] == "assistant" for message in request.messages[asked:])
    step = steps[taken] if taken < len(steps) else "Done."
    step = step(request) if callable(step) else step
    if isinstance(step, str | Reply | Refusal):
        return step
    calls = [
        {
            "id": f"call_{len(request.messages)}_{number}",
            "type": "function",
            "function": {"name": each["name"], "arguments": json.dumps(each["arguments"])},
        }
        for number, each in enumerate(step if isinstance(step, list) else [step])
    ]
    return Reply(None, "tool_calls", {"tool_calls": calls})


def malformed(messages):
    """Why the chat API would refuse these messages, or None."""
    awaited = []
    for at, message in enumerate(messages):
        if message["role"] == "tool":
            if message["tool_call_id"] not in awaited:
                return f"message {at} answers no tool call"
            awaited.remove(message["tool_call_id"])
        elif awaited:
            return f"message {at} comes before the results of {awaited}"
        else:
            awaited = [each["id"] for each in message.get("tool_calls", [])]
        if message.get("tool_calls") == [] or len(set(awaited)) < len(awaited):
            return f"message {at} has no tool calls, or two with one id"
        if not message.get("content") and not message.get("tool_calls"):
            return f"message {at} is empty"
    return f"the calls {awaited} have no results" if awaited else None


def events(http, path, **body):
    """All the events of one streamed request."""
    response = http.post(path, json=body)
    assert response.status_code == 200, response.text
    rows = response.text.split("\n")
    return [json.loads(row.removeprefix("data: ")) for row in rows if row.startswith("data: ")]


@pytest.fixture(scope="session")
def chat_cluster(no_outside_settings, postgres, redis_server, tmp_path_factory):
    """A shared service with this model, at `.model`. `.handbook` is a listed folder."""
    folder = tmp_path_factory.mktemp("chat")
    handbook = folder / "handbook"
    handbook.mkdir()
    with ModelServer(rule=follow_script) as model:
        env = model.env | {
            "PURIFY_PRICE": "1,2",
            "PURIFY_CHAT_MODELS": "second",
            "PURIFY_DOCUMENT_FOLDERS": str(handbook),
        }
        with running_cluster(postgres, redis_server, folder, env) as cluster:
            cluster.model, cluster.handbook = model, handbook
            yield cluster
