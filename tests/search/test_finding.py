import json

import numpy as np
import pytest
from click.testing import CliRunner
from sqlalchemy import text

from purify.cli import migrate
from purify.workers.search.index import vectors
from purify.workers.search.query import keywords
from purify.workers.web.routes.search import search_page
from tests.search.texts import BANK, CAT, FLU, HARBOUR, chronicle
from tests.support.command import run_purify
from tests.support.service import until


def test_keywords_in_both_languages_and_rare_words_weigh_most(bench):
    bench.upload("a.txt", chronicle(40))
    bench.upload("b.txt", BANK)
    bench.upload("c.txt", FLU)
    bench.add("d.txt", HARBOUR)
    assert bench.names("银行利率", 1) == ["b.txt"]
    assert bench.names("哪里可以打疫苗", 1) == ["c.txt"]
    assert bench.names("village council storms", 2) == ["d.txt", "a.txt"]
    assert bench.names("zeppelin") == []
    for odd in ["' | !x:* & (", "%_\\", "\0\ud800", " "]:
        assert bench.names(odd) == []
    assert "PURIFY_EMBEDDING_MODEL is none" in bench.search("storm").notice


def test_hits_carry_the_lines_of_the_original(bench):
    menu = "Home\nLog in\nSubscribe\nPrivacy policy\n"
    page = menu + FLU + HARBOUR + BANK + chronicle(8)
    records = "".join(json.dumps({"text": each}) + "\n" for each in (CAT, page))
    job_id = bench.add("pages.jsonl", records, threshold=None, kind="page").job_id
    (hit,) = bench.search("storm", 1).results
    first, last = hit.lines
    assert 4 < first <= 6 <= last
    lines = page.splitlines()
    assert hit.text.startswith(lines[first - 1])
    assert hit.text.endswith(lines[last - 1])
    assert (hit.job_id, hit.part, hit.piece, hit.row) == (job_id, 0, 0, 2)
    assert bench.names("subscribe") == []

    ((ranges,),) = bench.sql("SELECT deleted FROM results WHERE row = 2")
    gone = {number for first, last, _ in ranges for number in range(first, last + 1)}
    kept = {n: line for n, line in enumerate(page.splitlines(), 1) if n not in gone}
    (wide,) = bench.search("storm", 1, around=100).results
    assert (wide.lines, wide.text) == ((min(kept), max(kept)), "\n".join(kept.values()))


def test_a_name_is_first_and_is_found_before_the_job_runs(bench):
    bench.add("guide.txt", "Edit config.yaml, then check config.yaml, and copy config.yaml home.\n")
    exact = bench.upload("config.yaml", CAT)
    bench.upload("Config.yaml", CAT)
    bench.upload("old config.yaml", CAT)
    expected = ["config.yaml", "Config.yaml", "old config.yaml", "guide.txt"]
    assert bench.names("config.yaml", 4) == expected
    (hit,) = bench.search("config.yaml", 1).results
    assert (hit.file_id, hit.text, hit.lines) == (exact.file_id, "", None)
    bench.drain()
    assert bench.names("config.yaml", 9) == expected
    assert bench.search("config.yaml", 1).results[0].text == CAT.strip()


def test_just_uploaded(bench):
    old = bench.upload("old.log", CAT)
    bench.sql("UPDATE files SET created_at = now() - interval '1 day' WHERE id = :i", i=old.file_id)
    bench.upload("app.log", CAT)
    bench.upload("b.txt", HARBOUR)
    bench.add("c.txt", FLU)
    assert bench.names("the file I just uploaded") == ["c.txt", "b.txt", "app.log"]
    assert bench.names("the log I just uploaded", 1) == ["app.log"]
    assert bench.names("我刚上传的日志", 1) == ["app.log"]
    assert bench.names("the file about the storm that I just uploaded", 1) == ["b.txt"]


def test_owners_see_only_their_own(bench, endpoint):
    bench.add("cat.txt", CAT, bench.new_key("system"))
    bench.add("boats.txt", HARBOUR)
    for query in ["cat.txt", "windowsill", "猫", "just uploaded"]:
        assert bench.names(query, 10) == ["boats.txt"]
        assert bench.names(query, 10, "system") == ["cat.txt"]
        assert bench.names(query, 10, "nobody") == []


def test_the_page_says_that_nothing_matched(bench, endpoint):
    bench.add("a.txt", CAT)
    bench.drain()
    for query, is_near in (("qzxwv", True), ("windowsill", False)):
        html = search_page(bench.service, bench.caller(), query).body.decode()
        assert ("Nothing matches" in html, "<details" in html) == (is_near, is_near)


def test_common_terms_are_found_together(bench, monkeypatch):
    monkeypatch.setattr(keywords, "MOST_POSTINGS", 3)
    bench.add("a.txt", chronicle(30, "north") + chronicle(30, "river"))
    bench.add("b.txt", "The north bank of the river floods in spring, as it always has done.\n")
    assert bench.names("north river", 1) == ["b.txt"]


@pytest.mark.parametrize("exact_up_to", [10_000, 0])
def test_a_small_owner_among_many_vectors_gets_the_exact_nearest(bench, monkeypatch, exact_up_to):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", exact_up_to)
    monkeypatch.setattr(vectors, "can_index", lambda _version: True)
    made = np.random.default_rng(0).normal(size=(3000, 8))
    made /= np.linalg.norm(made, axis=1, keepdims=True)
    bench.sql("INSERT INTO sources VALUES (1, '', null, null, null, '', 1, 0, true)")
    bench.sql("""
        INSERT INTO passages (id, source_id, number, name, part, piece, row, text, terms)
        SELECT n, 1, n, '', 0, 0, 0, '', '{}' FROM generate_series(0, 2999) n
    """)
    bench.sql(
        """INSERT INTO vectors SELECT n - 1, ((n - 1) % 100 = 0)::text, vector::halfvec
        FROM unnest(CAST(:made AS text[])) WITH ORDINALITY AS made (vector, n)""",
        made=[str(row.tolist()) for row in made],
    )
    with bench.service.transaction() as session:
        vectors.record_model(session, "any", 8)
    with bench.service.transaction() as session:
        session.execute(text("SET LOCAL enable_sort = off"))
        found = vectors.nearest(session, "true", made[1], 5)
        scans = text("SELECT pg_stat_get_xact_numscans('vectors_hnsw_idx'::regclass)")
        assert bool(session.scalar(scans)) == (exact_up_to == 0)
    assert found == list(np.argsort(-made[::100] @ made[1])[:5] * 100)


def test_no_index_is_kept_that_a_vacuum_could_corrupt(bench, monkeypatch):
    indexes = "SELECT FROM pg_indexes WHERE indexdef ~ 'hnsw'"
    ((version,),) = bench.sql("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    with bench.service.transaction() as session:
        vectors.record_model(session, "any", 8)
    assert bool(bench.sql(indexes)) == (version not in ("0.8.0", "0.8.1", "0.8.2"))
    for is_safe in (True, False):
        monkeypatch.setattr(vectors, "can_index", lambda _version, is_safe=is_safe: is_safe)
        assert CliRunner().invoke(migrate.command).exit_code == 0
        assert bool(bench.sql(indexes)) == is_safe


def test_over_http_and_by_the_command(cluster, tmp_path):
    key = cluster.new_key()
    client, http = cluster.client(key), cluster.http(key)
    rows = [{"text": FLU}, {"text": HARBOUR.replace("storm", "storm\x1b[2J\0")}]
    (path := tmp_path / "news.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    upload = client.upload_file(path)
    until(lambda: client.job(upload.job_id).index == "done")
    (hit,) = client.search("疫苗")
    assert (hit.file_id, hit.text, hit.lines, hit.row) == (upload.file_id, FLU.strip(), [1, 1], 1)

    done = run_purify("search", "fishing", "boats", env=cluster.env | {"PURIFY_API_KEY": key})
    assert done.stdout.startswith(b"news.jsonl, row 2, line 1  (score ")
    assert b"\x1b" not in done.stdout
    assert "Searched by name and keyword only" in done.stderr

    for wrong in [{}, {"q": ""}, {"q": "a\0"}, {"q": "a", "top_k": 0}, {"q": "a" * 2001}]:
        assert http.get("/api/search", params=wrong).status_code == 422
    assert cluster.http("").get("/api/search?q=a").status_code == 401
