"""A service with no model follows the criteria that need none."""

import pytest


@pytest.mark.parametrize(
    ("criteria", "output"),
    [("移除所有包含'广告'的行", "正文\n"), ("只保留正文内容", "正文\n广告\n")],
)
def test_plain_criteria_need_no_model(bench, criteria, output):
    assert not bench.service.settings.llm.model
    sent, api = bench.add("a.txt", "正文\n广告\n", criteria=criteria, index=False), bench.api()
    job = api.get(f"/api/jobs/{sent.job_id}").json()
    assert (job["status"], job["judge"]) == ("done", "local")
    assert "general rule" in job["understood"]
    assert api.get(f"/api/jobs/{sent.job_id}/results").json()["text"] == output
