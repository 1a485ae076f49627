import csv
import gzip
import io
import json
import random
import zipfile

from tests.support.service import until

TEXT = "Title\n\nJUNK wanted\n\nBody 正文\nJUNK menu\nByline\n"
CORRECTED = "Title\n\nJUNK wanted\n\nBody 正文\n"
CLEANED = "Title\n\nBody 正文\nByline\n"
EDIT = {"restore": [[3, 3]], "delete": [[7, 7]]}


def jsonl(texts):
    rows = (json.dumps({"id": f"d{n}", "text": text, "n": 1.10}) for n, text in enumerate(texts))
    return "".join(row + "\n" for row in rows).encode()


def as_csv(texts):
    out = io.StringIO()
    csv.writer(out).writerows([("n", "text"), *enumerate(texts)])
    return out.getvalue().encode()


def as_parquet(texts):
    import pyarrow
    import pyarrow.parquet

    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), out)
    return out.getvalue()


def from_parquet(data):
    import pyarrow
    import pyarrow.parquet

    return pyarrow.parquet.read_table(pyarrow.BufferReader(data)).to_pylist()


def as_zip(texts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for n, text in enumerate(texts, 1):
            archive.writestr(f"{n}.txt", text)
    return out.getvalue()


def from_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


FORMATS = {
    "a.jsonl": (jsonl, bytes),
    "a.jsonl.gz": (lambda texts: gzip.compress(jsonl(texts)), gzip.decompress),
    "a.json": (lambda texts: json.dumps([{"text": t} for t in texts], indent=1).encode(), bytes),
    "a.csv": (as_csv, bytes),
    "a.parquet": (as_parquet, from_parquet),
    "a.zip": (as_zip, from_zip),
}


def test_a_correction_changes_its_own_document_alone_in_every_format(account):
    jobs = {name: account.upload(name, write([TEXT] * 3)) for name, (write, _) in FORMATS.items()}
    for name, (write, read) in FORMATS.items():
        job = account.wait(jobs[name])
        second = account.rows(job, "results")[1]
        account.correct(job, name=second["name"], row=second["row"], **EDIT)
        assert read(account.download(job)) == read(write([CLEANED, CORRECTED, CLEANED])), name


def test_a_text_keeps_its_encoding_and_line_ends(account):
    job = account.clean("a.txt", TEXT.replace("\n", "\r\n").encode("gb18030"), encoding="gb18030")
    account.correct(job, **EDIT)
    assert account.download(job) == CORRECTED.replace("\n", "\r\n").encode("gb18030")


def test_every_view_agrees_and_the_model_is_not_asked_again(account):
    job = account.clean("a.jsonl", jsonl([TEXT, "Other\nJUNK\n"]))
    account.correct(job, row=1, **EDIT)
    deleted = [[[6, 6, "llm"], [7, 7, "user"]], [[2, 2, "llm"]]]
    results = account.rows(job, "results")
    assert [row["deleted"] for row in account.rows(job, "deletions")] == deleted
    assert [row["deleted"] for row in results] == deleted
    assert (results[0]["text"], results[0]["lines_out"]) == (CORRECTED, 5)
    (label,) = account.rows(job, "labels")
    assert label == {"id": "d0", "text": TEXT, "corrected": [3, 7], "junk": [6, 7]}
    assert account.wait(job)["cost"] == job["cost"]


def test_corrections_survive_a_new_run_and_can_be_reset(account):
    first = account.clean("a.txt", TEXT)
    account.correct(first, **EDIT)
    again = account.post(f"/api/files/{first['file_id']}/jobs", json={"criteria": "Be strict"})
    second = account.wait(again)
    assert account.download(second).decode() == CORRECTED
    account.correct(second, reset=[[1, 7]])
    assert account.download(first).decode() == account.download(second).decode() == CLEANED
    assert account.rows(second, "labels") == []


def test_a_correction_does_not_follow_its_number_into_another_field(account):
    first = account.clean("a.jsonl", json.dumps({"text": "One\nTwo\n", "body": "Uno\nDos\n"}))
    account.correct(first, row=1, delete=[[2, 2]])
    again = account.post(f"/api/files/{first['file_id']}/jobs", json={"text_field": "body"})
    assert json.loads(account.download(account.wait(again)))["body"] == "Uno\nDos\n"
    assert account.rows(again, "labels") == []


def test_links_follow_the_corrections_and_older_versions_go(account):
    job = account.clean("a.txt", "One\nTwo\nThree\nFour\n")
    tokens = [account.token(job)]
    for line in (1, 2):
        account.correct(job, delete=[[line, line]])
        tokens.append(account.token(job))
    assert {account.http.get(token["url"]).content for token in tokens} == {b"Three\nFour\n"}
    account.correct(job, delete=[[3, 3]])
    assert account.download(job) == b"Four\n"
    ((outputs,),) = account.cluster.sql("SELECT outputs FROM jobs WHERE id = :j", j=job["job_id"])
    assert len(outputs) == 4


def test_failed_records_stay_out_and_an_emptied_document_comes_back(account):
    rows = jsonl(["JUNK all\n", "Fine\n"]).splitlines(keepends=True)
    job = account.clean("a.jsonl", b"{oops\n" + rows[0] + b"{oops\n" + rows[1], drop_empty="true")
    assert account.download(job) == rows[1]
    account.correct(job, row=2, restore=[[1, 1]])
    assert account.download(job) == rows[0] + rows[1]
    assert [row["emptied"] for row in account.rows(job, "results")] == [False, False]


def test_a_large_text_is_corrected_across_its_sections(account):
    choose = random.Random(8).choice
    kinds = ("\n", "\n", "JUNK {}\n", "Paragraph {} " + "goes on and on, " * 12 + "\n")
    lines = [choose(kinds).format(number) for number in range(1, 11_001)]
    job = account.clean("large.txt", "".join(lines))
    assert len(account.cluster.sql("SELECT 1 FROM parts WHERE job_id = :j", j=job["job_id"])) > 2
    before = account.download(job)
    prose = [number for number, line in enumerate(lines, 1) if line.startswith("Paragraph")]
    account.correct(job, restore=[[n, n] for n in prose[::200]])
    assert account.download(job) == before

    account.correct(job, restore=[[1000, 5000]], delete=[[7000, 10_900]])
    ((ranges,), (result,)) = account.rows(job, "deletions"), account.rows(job, "results")
    gone = {n for first, last, _ in ranges["deleted"] for n in range(first, last + 1)}
    assert gone >= set(range(7000, 10_901))
    assert gone.isdisjoint(range(1000, 5001))
    assert result["deleted"] == ranges["deleted"]
    kept = "".join(line for n, line in enumerate(lines, 1) if n not in gone)
    assert account.download(job).decode() == kept
    assert account.rows(job, "labels")[0]["text"] == "".join(lines)


def test_search_follows_a_correction(account):
    def finds(word):
        hits = account.http.get("/api/search", params={"q": word}).json()["results"]
        return any(word in hit["text"] for hit in hits)

    job = account.clean("a.txt", "Herons wade.\nJUNK kingfishers dive.\n", index="true")
    until(lambda: finds("Herons"))
    assert not finds("kingfishers")
    account.correct(job, restore=[[2, 2]])
    until(lambda: finds("kingfishers"))


def test_a_wrong_edit_is_refused_with_its_cause(account, chat_cluster):
    job = account.clean("a.zip", as_zip([TEXT, TEXT]))
    path, one = f"/api/jobs/{job['job_id']}/corrections", {"name": "a.zip/1.txt"}
    for edit, status, cause in [
        (one | {"delete": [[7, 8]]}, 400, "no line 8: the document has 7"),
        (one | {"delete": [[3, 2]]}, 422, "ends before it starts"),
        (one | {"delete": [[1, 2]], "restore": [[2, 2]]}, 422, "named twice"),
        (one | {"delete": [[1, 10**12]]}, 422, "100,000 lines"),
        (one, 422, "name from 1"),
        (EDIT, 409, "several documents"),
        (EDIT | {"row": 9}, 404, "no such document"),
    ]:
        response = account.http.post(path, json=edit)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), edit
    reader = chat_cluster.new_key(chat_cluster.caller(account.key).owner, "read")
    for key, status in ((reader, 403), (chat_cluster.new_key(), 404)):
        assert chat_cluster.http(key).post(path, json=one | EDIT).status_code == status
    assert account.rows(job, "labels") == []
