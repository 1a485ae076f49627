"""How often a model picks the right tools, given the assistant's own prompt and tools.

    python -m benchmarks.llm.tool_choice --model NAME [--base-url URL]

The requests in tool_choice.jsonl are model-labelled. Each has steps, and a step lists the calls
that are right: a tool, with a pattern for each argument that matters. A request with no steps asks
for an upload, and the right reply calls nothing and says how. No service is needed: a right call
gets a made-up result in the real one's form. The first wrong call fails the request.
"""

import argparse
import asyncio
import json
import re
import sys
from contextlib import aclosing
from pathlib import Path

from pydantic import ValidationError

from purify.pipelines.core.errors import PurifyError
from purify.pipelines.judges.llm.chat.model import ChatModel
from purify.pipelines.judges.llm.provider.completion import Completion
from purify.pipelines.judges.llm.provider.faults import Fault
from purify.pipelines.options.llm import LlmSettings
from purify.workers.assistant import prompt, tools
from purify.workers.assistant.history import message_of
from purify.workers.storage.names import labelled

FILE_ID = "5b0f3c1e-8a52-4c7d-9e36-2d1f0a7b6c44"


def read_cases():
    rows = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, rows))


def fits(function, right):
    if function["name"] != right["tool"]:
        return False
    try:
        tool = tools.TOOLS[function["name"]].model_validate_json(function["arguments"] or "{}")
    except ValidationError:
        return False
    wanted = {name: pattern for name, pattern in right.items() if name != "tool"}
    return all(re.search(wanted[name], str(getattr(tool, name)), re.I) for name in wanted)


def result_of(tool, file):
    if tool == "purify":
        path = f"{FILE_ID}/{labelled(file, 'purified')}"
        content = f"Purified {file}: deleted 12 of 40 lines\nThe purified file's path: {path}"
    else:
        content = f"path: {FILE_ID}/{file}, uploaded 2026-01-05 09:30:00 UTC"
    return json.dumps({"success": True, "content": content})


async def mistake(model, case):
    """What the model did wrong, or None."""
    messages = [prompt.SYSTEM, {"role": "user", "content": case["request"]}]
    steps = list(case["steps"])
    while True:
        reply = Completion()
        await model.ask(messages, tools.definitions(), reply)
        if not reply.calls:
            explains = re.search("purify upload|upload.{0,3}(page|页)|上传.?页", reply.text, re.I)
            return None if explains and not steps else f"said {reply.text[:80]!r}"
        messages.append(message_of(reply))
        for call in reply.calls:
            function = call["function"]
            if not steps or not any(fits(function, right) for right in steps.pop(0)):
                return f"called {function['name']} {function['arguments'][:80]}"
        if not steps:
            return None
        for call in reply.calls:
            content = result_of(call["function"]["name"], case["file"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})


async def mistakes(settings, cases):
    in_flight = asyncio.Semaphore(settings.concurrency)

    async def tried(case):
        async with in_flight:
            try:
                return await mistake(model, case)
            except Fault as fault:
                if fault.kind in ("key", "model", "unreachable", "quota"):
                    raise model.explain(fault) from None
                return f"got no reply ({fault.reason})"

    async with aclosing(ChatModel(settings)) as model:
        return await asyncio.gather(*map(tried, cases))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--extra-body", type=json.loads, help='such as {"temperature": 0}')
    parser.add_argument("--language", choices=["en", "zh"], help="by default, both")
    flags = vars(parser.parse_args())
    language = flags.pop("language")
    cases = [case for case in read_cases() if language in (None, case["language"])]
    try:
        settings = LlmSettings.from_environment(**flags)
        wrong = asyncio.run(mistakes(settings, cases))
    except PurifyError as error:
        sys.exit(str(error))
    scores = {}
    for case, what in zip(cases, wrong, strict=True):
        if what:
            print(f"wrong: {case['request']!r}: {what}")
        for label in (case["group"], f"language {case['language']}", "all"):
            scores.setdefault(label, []).append(not what)
    for label, right in sorted(scores.items(), key=lambda each: len(each[1])):
        print(f"{label:<16} {sum(right):>3}/{len(right):<3} {sum(right) / len(right):>6.1%}")


if __name__ == "__main__":
    main()
