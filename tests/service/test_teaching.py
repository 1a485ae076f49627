"""The step that teaches, run by hand. tests/web/test_teaching.py has the whole loop."""

import json
from dataclasses import replace

import pytest

from purify.pipelines.teaching.students.lessons import Lesson
from purify.workers.files.housekeeping import tidy
from purify.workers.operations.audit import Audit
from purify.workers.scheduler import sweeper
from purify.workers.scheduler.attempts import attempt
from purify.workers.teaching.lessons import overruled
from tests.judge.test_students import corrected, site_html, site_page


def test_a_teaching_outlives_its_worker_and_keeps_its_file_from_retention(make_bench):
    bench = make_bench({"PURIFY_RETENTION_DAYS": "7"})
    api, older = bench.api(), "now() - interval '8 days'"
    job_id = str(bench.add("a.txt", "One\nTwo\n", index=False).job_id)
    api.post(f"/api/jobs/{job_id}/corrections", json={"delete": [[1, 1]]}).raise_for_status()
    bench.drain()
    refused = api.post("/api/teachings", json={"job_id": job_id, "criteria": "No prices"})
    assert "needs a model" in refused.json()["detail"]
    teaching_id = api.post("/api/teachings", json={"job_id": job_id}).json()["teaching_id"]

    def age_and_tidy():
        bench.sql(f"UPDATE files SET created_at = {older}")
        bench.sql(f"UPDATE jobs SET finished_at = {older} WHERE finished_at IS NOT NULL")
        tidy(bench.service)
        return [bench.count(table) for table in ("files", "jobs", "students")]

    frozen = bench.take()
    assert age_and_tidy() == [1, 2, 0]
    bench.sql(f"UPDATE steps SET lease_until = {older}")
    sweeper.sweep(bench.service)
    assert attempt(frozen).startswith("gave way")
    bench.drain()
    taught = api.get(f"/api/teachings/{teaching_id}").json()
    assert (taught["status"], taught["after"]) == ("done", None)
    assert taught["caution"]
    assert api.get(f"/api/jobs/{teaching_id}").status_code == 404

    assert age_and_tidy() == [0, 0, 1]
    assert list(Audit(bench.service).problems()) == []
    assert api.delete(f"/api/students/{taught['student']}").status_code == 204
    assert list(bench.service.store.keys("students")) == []


def test_a_correction_outranks_the_llm_on_the_sites_other_pages():
    people, unseen = [corrected(seed) for seed in range(3)], corrected(7)
    llms = Lesson(unseen.document, unseen.junk - unseen.corrected)
    assert overruled([llms], people) == [replace(llms, junk=unseen.junk)]


@pytest.mark.parametrize(
    "settings",
    [{"threshold": 1.0}, {"kind": "document"}, {"keep": ["^Harbour s"], "drop": ["^Harbour n"]}],
    ids=str,
)
def test_what_a_jobs_settings_did_is_no_lesson(make_bench, settings):
    bench = make_bench({})
    api, rows = bench.api(), "".join(json.dumps({"html": site_html(n)[0]}) + "\n" for n in range(3))
    job_id = str(bench.add("a.jsonl", rows, index=False, **settings).job_id)
    for seed in range(3):
        edit = {"row": seed + 1, "delete": [[site_page(seed)[1]] * 2]}
        api.post(f"/api/jobs/{job_id}/corrections", json=edit).raise_for_status()
    teaching_id = api.post("/api/teachings", json={"job_id": job_id}).json()["teaching_id"]
    bench.drain()
    assert api.get(f"/api/teachings/{teaching_id}").json()["before"]["wrong_lines"] == 3
