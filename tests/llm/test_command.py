import asyncio
import dataclasses
import json
import os
import subprocess
import threading

import click
import pytest
from click.testing import CliRunner

from purify.cli.options.flags import judge_options
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.llm import LlmSettings
from tests.llm.texts import pages
from tests.support.command import PURIFY, run_purify
from tests.support.model_server import junk_lines


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in pages(100)))
    return path


def assert_cleaned(path):
    texts = [json.loads(row)["text"] for row in path.read_text().splitlines()]
    assert texts == ["".join(x for x in t.splitlines(True) if "JUNK" not in x) for t in pages(100)]


@pytest.mark.slow
def test_more_requests_are_in_flight_than_the_shell_allows_open_files(corpus, model_server):
    async def when_all_have_come(request):
        while 1 < len(model_server.requests) < 100:
            await asyncio.sleep(0.05)
        return junk_lines(request)

    model_server.rule, output = when_all_have_come, corpus.with_name("out.jsonl")
    limited = ["sh", "-c", 'ulimit -Sn 64; exec "$@"', "sh", *PURIFY]
    command = [*limited, "clean", corpus, "-o", output, "--concurrency", "100"]
    subprocess.run(command, env=os.environ | model_server.env, check=True, timeout=120)
    assert model_server.most_in_flight >= 99
    assert_cleaned(output)


@pytest.mark.slow
def test_estimate_stop_at_the_budget_and_resume(corpus, model_server):
    output = corpus.with_name("out.jsonl")
    command = ("clean", corpus, "-o", output, "--price", "1,2", "--share")
    estimate = run_purify(*command, "--dry-run", env=model_server.env)
    assert b"about $0.01" in estimate.stdout
    assert not model_server.requests
    stopped = run_purify(*command, "--budget", 0.008, env=model_server.env)
    assert stopped.returncode == 3
    assert "budget of $0.008" in stopped.stderr
    assert not output.exists()
    assert run_purify(*command, "--budget", 1, env=model_server.env).returncode == 0
    assert_cleaned(output)
    assert sum(len(request.lines) for request in model_server.requests) == 1000


def test_a_killed_run_repeats_only_what_was_in_flight(corpus, model_server):
    output, stuck = corpus.with_name("out.jsonl"), threading.Event()
    command = ["clean", str(corpus), "-o", str(output), "--concurrency", "4"]
    model_server.script = [None] * 40 + ["hang"] * 3
    model_server.rule = lambda r: (len(model_server.requests) > 50 and stuck.set()) or junk_lines(r)
    with subprocess.Popen([*PURIFY, *command, "-q"], env=os.environ | model_server.env) as process:
        assert stuck.wait(120)
        process.kill()
    assert run_purify(*command, env=model_server.env).returncode == 0
    assert_cleaned(output)
    assert 103 <= len(model_server.requests) <= 104


def settings_of(*arguments, env=None):
    seen = []
    command = click.command()(judge_options(lambda settings: seen.append(settings.llm)))
    result = CliRunner().invoke(command, arguments, env=env, catch_exceptions=False)
    return seen[0] if seen else result.output


def test_flags_and_variables_mean_the_same_and_survive_json(monkeypatch):
    values = {"model": "m", "window_tokens": "900", "concurrency": "2", "timeout": "1.5"}
    values |= {"budget": "0", "price": "1,2.5", "rpm": "3", "tpm": "4000", "reply_shape": "regex"}
    values |= {"extra_body": '{"seed": 1}'}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
    settings = settings_of(*flags, "--batch", "--no-cache", "--no-share")
    assert (settings.price, settings.budget, settings.cache) == ((1, 2.5), 0, False)
    for name, value in (values | {"batch": "true", "cache": "0", "share": "no"}).items():
        monkeypatch.setenv(f"PURIFY_{name.upper()}", value)
    assert settings == settings_of() == LlmSettings.from_environment()
    assert LlmSettings(**json.loads(json.dumps(dataclasses.asdict(settings)))) == settings


@pytest.mark.parametrize(
    "flag",
    [
        *("--rpm=0", "--budget=nan", "--budget=-1", "--price=1", "--price=a,b", "--timeout=inf"),
        *("--extra-body=[1]", "--extra-body={", '--extra-body={"stream":true}'),
    ],
)
def test_a_bad_value_names_its_flag(flag):
    try:
        message = settings_of(flag)
    except SettingsError as error:
        message = str(error)
    assert flag.partition("=")[0] in message
