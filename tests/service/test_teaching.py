"""The step that teaches, run by hand. tests/web/test_teaching.py has the whole loop."""

import json
from dataclasses import replace

import pytest

from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.teaching.students.lessons import Lesson
from purify.workers.files.housekeeping import tidy
from purify.workers.operations.audit import Audit
from purify.workers.scheduler import sweeper
from purify.workers.scheduler.attempts import attempt
from purify.workers.teaching.lessons import overruled
from tests.judge.test_students import corrected, site_html, site_page
from tests.support.corpora import page as made_up_page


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
    assert overruled([llms], people, Student()) == [replace(llms, junk=unseen.junk)]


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


def test_criteria_that_are_rules_stay_rules_beside_a_student(bench):
    api, text = bench.api(), "One\nTwo\nThree has an SSN\n"
    sent = bench.add("a.txt", text, index=False, criteria='Delete lines that contain "SSN"')
    api.post(f"/api/jobs/{sent.job_id}/corrections", json={"delete": [[1, 1]]})
    api.post("/api/teachings", json={"job_id": str(sent.job_id)})
    bench.drain()
    (student,) = api.get("/api/students").json()["students"]
    assert student["criteria"] is None
    api.post(f"/api/files/{sent.file_id}/jobs", json={"student": student["student"]})
    bench.drain()
    assert api.get(api.post(f"/api/files/{sent.file_id}/token").json()["url"]).text == "Two\n"


def test_a_second_round_from_criteria_keeps_the_first(make_bench, model_server):
    def marked(words, count):
        rows = []
        for seed in range(count):
            lines = made_up_page(seed, 6).split("\n")[7:13]
            for place, word in enumerate(words, seed):
                lines[1 + place % 4] = lines[1 + place % 4].replace(" ", f" {word} ", 1)
            rows.append(json.dumps({"text": "\n".join(lines) + "\n"}) + "\n")
        return "".join(rows)

    def asked_for(request):
        told = json.dumps(request.messages)
        words = [word for word in ("zinc", "opal") if f"No talk of {word}" in told]
        return [n for n, line in request.lines.items() if any(word in line for word in words)]

    model_server.rule, bench, student = asked_for, make_bench(model_server.env), None
    api = bench.api()
    # The second corpus never shows the first lesson.
    for word in ("zinc", "opal"):
        sent = bench.add("a.jsonl", marked([word], 30), judge="local", student=student, index=False)
        asked = {"job_id": str(sent.job_id), "criteria": f"No talk of {word}"}
        teaching_id = api.post("/api/teachings", json=asked).json()["teaching_id"]
        bench.drain()
        student = api.get(f"/api/teachings/{teaching_id}").json()["student"]
    newest = api.get("/api/students").json()["students"][0]
    assert newest["criteria"] == "No talk of zinc\nNo talk of opal"
    unseen = "".join(marked(["zinc", "opal"], 40).splitlines(keepends=True)[30:])
    sent = bench.add("b.jsonl", unseen, student=student, index=False)
    output = api.get(api.post(f"/api/files/{sent.file_id}/token").json()["url"]).text
    assert (output.count("zinc"), output.count("opal"), output.count("\\n")) == (0, 0, 40)
