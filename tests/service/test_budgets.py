"""No upload spends without a cap, unless its owner or the operator says so."""

import pytest
from click.testing import CliRunner

from purify.cli.main import cli
from purify.cli.up import _judge
from purify.pipelines.options.llm import NO_CAP, LlmSettings
from purify.workers.web import sessions

# One request costs far more than $10.
DEAR = {"PURIFY_PRICE": "1000000,1000000"}


def test_a_job_pauses_at_ten_dollars_unless_it_is_given_no_cap(make_bench, model_server):
    bench = make_bench(model_server.env | DEAR)
    api, job = bench.api(), f"/api/jobs/{bench.add('a.txt', 'One', index=False).job_id}"
    view = api.get(job).json()
    assert (view["status"], view["budget"], model_server.requests) == ("paused", 10, [])
    api.post(f"{job}/resume", json={"budget": "none"}).raise_for_status()
    bench.drain()
    view = api.get(job).json()
    assert (view["status"], view["budget"]) == ("done", None)

    free = bench.add("b.txt", "Two", bench.new_key("default", "write"), budget="none", index=False)
    again = api.post(f"/api/files/{free.file_id}/jobs", json={"criteria": "Dates."}).json()
    assert (again["budget"], again["settings"]["budget"]) == (None, "none")
    bench.drain()
    assert bench.sql("SELECT DISTINCT status FROM jobs") == [("done",)]
    session = {"Purify-Session": sessions.begin(bench.service, bench.caller())}
    page = api.get("/ui/upload", headers=session).text
    assert f"model {bench.service.settings.llm.model}, and the run pauses at" in page
    assert ">$10.00<" in page


def test_the_operators_own_budget_is_a_ceiling_for_none_too(make_bench, model_server):
    bench = make_bench(model_server.env | DEAR | {"PURIFY_BUDGET": "3"})
    headers = {"Authorization": f"Bearer {bench.new_key()}"}
    sent = {"files": {"file": ("a.txt", b"One")}, "data": {"budget": "none"}}
    assert bench.api().post("/api/files/upload", headers=headers, **sent).status_code == 403


def test_the_inputs_of_one_command_share_one_budget(chat_cluster, tmp_path):
    key = chat_cluster.new_key()
    (tmp_path / "c").mkdir()
    for name in ("a", "b", "c/d"):
        (tmp_path / name).write_text(f"The text of {name}\n")
    inputs = [str(tmp_path / name) for name in "abc"]
    env = {"PURIFY_URL": chat_cluster.url, "PURIFY_API_KEY": key}
    for budget in ("5", "none"):
        flags = ["--budget", budget, "--no-index", "--wait"]
        assert CliRunner().invoke(cli, ["upload", *inputs, *flags], env=env).exit_code == 0
    groups = chat_cluster.sql(
        """SELECT max(budget), count(*) FROM jobs WHERE owner = :it
        GROUP BY coalesce(rerun_id, batch_id, id) ORDER BY 1""",
        it=chat_cluster.caller(key).owner,
    )
    assert groups == [(5, 3), (None, 3)]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"price": (1, 1)}, "each pauses at $10.00"),
        ({"price": (1, 1), "budget": NO_CAP}, "no cap on spending"),
        ({}, "no cap on spending, as its price is unknown"),
    ],
)
def test_the_banner_names_the_model_and_the_cap(settings, told):
    assert f"go to the model own; {told}" in _judge(LlmSettings(model="own", **settings))
