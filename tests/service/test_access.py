"""Every route of the OpenAPI document, with keys that must get nothing from it."""

import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest

from purify.db.models.jobs import Job
from purify.db.models.teachings import Check
from purify.workers.web import routes, sessions
from tests.support.command import run_purify
from tests.support.corpora import jsonl

OPEN = {"/healthz", "/metrics", "/api/files/download/{token}"}


@pytest.fixture(scope="module")
def operations(cluster):
    paths = cluster.http("").get("/openapi.json").json()["paths"]
    return [
        (method.upper(), path, details)
        for path, methods in paths.items()
        for method, details in methods.items()
        if path not in OPEN
    ]


@pytest.fixture
def victim(cluster):
    """An owner's key, and the id of one of each thing that can be owned."""
    key = cluster.new_key()
    http, client = cluster.http(key), cluster.client(key)
    batch_id = http.post("/api/batches", json={"name": "secretive"}).json()["batch_id"]
    files, form = {"file": ("secretive.jsonl", jsonl(2))}, {"batch_id": batch_id}
    ids = http.post("/api/files/upload", files=files, data=form).json() | form
    client.wait(ids["job_id"])
    ids["token_id"] = client.token(ids["file_id"]).token_id
    ids |= http.post("/api/conversations", json={}).json()
    http.post(f"/api/jobs/{ids['job_id']}/corrections", json={"row": 1, "delete": [[1, 1]]})
    taught = client.wait_teaching(client.teach(job_id=ids["job_id"]).teaching_id)
    # This service has no model, and so would start no check.
    with cluster.service.transaction() as session:
        session.add(job := Job(owner=cluster.caller(key).owner, request={}, model="a"))
        session.flush()
        session.add(Check(id=job.id, source_id=job.id, is_batch=False, source_name="a"))
    ids["check_id"] = str(job.id)
    ids = {name: value for name, value in ids.items() if name.endswith("_id")}
    return key, ids | {"teaching_id": taught.teaching_id, "student": taught.student}


def example(schema, schemas, ids, name=""):
    """The least that passes validation, so that a request reaches the check of its owner."""
    if "$ref" in schema:
        return example(schemas[schema["$ref"].rpartition("/")[2]], schemas, ids)
    if "anyOf" in schema:
        return example(schema["anyOf"][0], schemas, ids, name)
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("format") == "uuid" or name == "student":
        return ids.get(name, str(uuid4()))
    if schema.get("type") == "object":
        fields = schema.get("required", [])
        return {
            field: example(schema["properties"][field], schemas, ids, field) for field in fields
        }
    if schema.get("type") == "array":
        return [example(schema["items"], schemas, ids)] * schema.get("minItems", 0)
    plain = {"integer": int(schema.get("minimum", 0)), "number": 1, "boolean": True}
    return plain.get(schema.get("type"), "secretive")


def walk(cluster, key, operations, ids):
    http = cluster.http(key)
    schemas = http.get("/openapi.json").json()["components"]["schemas"]
    for method, path, details in operations:
        given = {"path": {}, "query": {}, "header": {}}
        for parameter in details.get("parameters", []):
            if parameter["required"]:
                name = parameter["name"]
                given[parameter["in"]][name] = example(parameter["schema"], schemas, ids, name)
        body = details.get("requestBody", {}).get("content", {}).get("application/json")
        json = example(body["schema"], schemas, ids) if body else None
        if path.endswith("/corrections") and body:
            json["restore"] = [[1, 1]]
        url = path.format(**given["path"])
        yield method, path, http.request(method, url, params=given["query"], json=json)


def test_no_route_answers_without_a_key_or_to_a_revoked_one(cluster, operations, victim):
    made = run_purify("keys", "create", "--owner", "leaver", env=cluster.env)
    revoked, key_id = made.stdout.decode().strip(), re.search(r"Key (\S+)", made.stderr)[1]
    http = cluster.http(revoked)
    sent = http.post("/api/files/upload", files={"file": ("a.txt", b"a\n")}).json()
    link = cluster.client(revoked).token(sent["file_id"], "original").url
    assert run_purify("keys", "revoke", key_id, env=cluster.env).returncode == 0
    listed = run_purify("keys", "list", env=cluster.env).stdout.decode()
    assert re.search(rf"{key_id}\tleaver\tread,write\t\S+\trevoked", listed)
    assert http.get(link).status_code == 404

    assert len(operations) > 20
    for key in ("", revoked, "pk_made-up"):
        for method, path, response in walk(cluster, key, operations, victim[1]):
            assert response.status_code == 401, (method, path)


def test_another_owner_sees_and_changes_nothing_even_as_admin(cluster, operations, victim):
    key, ids = victim
    for method, path, response in walk(cluster, cluster.new_key(None, "admin"), operations, ids):
        if any(f"{{{name}}}" in path for name in ids):
            assert response.status_code == 404, (method, path, response.text)
        else:
            assert not any(each in response.text for each in ids.values()), (method, path)
            assert "secretive.jsonl" not in response.text, (method, path)
    stranger = cluster.http(cluster.new_key())
    into = {"batch_id": ids["batch_id"]}
    assert stranger.post("/api/files/upload", files={"file": b"a"}, data=into).status_code == 404
    for query in (into, {"file_id": ids["file_id"]}):
        assert stranger.get("/api/jobs", params=query).json()["jobs"] == []

    # The same requests do reach these things when their owner makes them.
    reading = [each for each in operations if each[0] == "GET" and each[1].count("{") == 1]
    for method, path, response in walk(cluster, key, reading, ids):
        assert response.status_code == 200, (method, path, response.text)


def test_every_route_against_every_scope(cluster, operations, victim):
    """A new route that changes anything fails here until it asks for `write`."""
    key, ids = victim
    owner = cluster.caller(key).owner
    only_reading = {"/api/files/{file_id}/token", "/api/conversations", "/api/tools/{name}"}
    for method, path, response in walk(cluster, cluster.new_key(owner, "read"), operations, ids):
        is_allowed = method == "GET" or path in only_reading
        assert (response.status_code != 403) == is_allowed, (method, path, response.text)
    for method, path, response in walk(cluster, cluster.new_key(owner, "write"), operations, ids):
        shows = method == "GET" or "/token" in path or re.match("/api/(conversations|tools)", path)
        is_refused = bool(shows) and path != "/api/transports"
        assert (response.status_code == 403) == is_refused, (method, path, response.text)
    for scopes in (["read", "write"], ["admin"]):
        for method, path, response in walk(
            cluster, cluster.new_key(owner, *scopes), operations, ids
        ):
            assert response.status_code != 403, (method, path)


def test_no_page_lets_a_read_key_change_anything(cluster, victim):
    key, ids = victim
    reader = cluster.caller(cluster.new_key(cluster.caller(key).owner, "read"))
    http = cluster.http("")
    http.headers["Purify-Session"] = sessions.begin(cluster.service, reader)
    bodies = {"model": {}, "messages": {"message": "Hi"}, "{approval_id}": {"approved": True}}
    changing = [
        route.path
        for module in pkgutil.iter_modules(routes.__path__)
        for route in importlib.import_module(f"{routes.__name__}.{module.name}").router.routes
        if route.methods - {"GET", "HEAD"}
        and not re.search("/(sign.*|session|chat|download|zip|labels|file)$", route.path)
    ]
    assert len(changing) > 20
    for path in changing:
        url = re.sub(r"\{(\w+).*?\}", lambda name: ids.get(name[1], str(uuid4())), path)
        response = http.post(f"/ui{url}", json=bodies.get(path.rpartition("/")[2], {}))
        assert response.status_code == 403, (path, response.text)


def test_schemathesis_finds_no_server_error(cluster, victim, tmp_path):
    key, ids = victim
    # With real ids, requests get past the 404 and into the routes.
    known = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{known}")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{cluster.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {key}", "--checks", "not_a_server_error"),
        *("--phases", "fuzzing", "--max-examples", "12", "--seed", "1"),
        *("--exclude-method", "DELETE", "--suppress-health-check", "all"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
