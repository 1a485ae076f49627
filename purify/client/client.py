"""Uploads, follows jobs, downloads and searches."""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args
from urllib.parse import quote

from purify.client import estimates, folders, saving, students
from purify.client.connection import Connection
from purify.client.fetching import Offer, Progress, fetch
from purify.client.replies import (
    Batch,
    Check,
    Estimate,
    Hit,
    Hits,
    Job,
    Student,
    Teaching,
    Token,
    Upload,
)
from purify.client.sending import as_text, send_file
from purify.pipelines.core.errors import InputError, ServiceError, SettingsError
from purify.pipelines.options.llm import NO_CAP

StrPath = str | os.PathLike[str]
Followed = TypeVar("Followed", bound=Job | Batch | Teaching | Check)
UploadTransport = Literal["http", "nplt"]
Transport = Literal["http", "nplt", "rdt"]

_STUDENTS = "/api/students"


class Client:
    """Without arguments it reads PURIFY_URL and PURIFY_API_KEY, or finds a running `purify up`.

    `settings`, wherever it appears, are the options of `purify.clean`, and the service's own
    `index`, `budget`, `destination`, `store` and webhook. `student` is the path of a file made by
    `purify train`, or the name or id of a student that the service has.
    """

    def __init__(self, url: str | None = None, api_key: str | None = None) -> None:
        self._connection = Connection(url, api_key)

    def upload_file(
        self,
        path: StrPath,
        criteria: str | None = None,
        *,
        transport: UploadTransport = "http",
        **settings: Any,
    ) -> Upload:
        _check(transport, UploadTransport, "an upload")
        return send_file(self._connection, Path(path), self._fields(criteria, settings), transport)

    def upload_folder(
        self,
        folder: StrPath,
        criteria: str | None = None,
        *,
        transport: UploadTransport = "http",
        **settings: Any,
    ) -> Batch:
        """Send a folder as one batch, or submit an `s3://` prefix or glob for the service to fetch.

        With `destination`, only what has changed is cleaned, and `sync` removes what is gone.
        With `batch_id`, an earlier batch is filled up: the files that it has are not sent again.
        """
        _check(transport, UploadTransport, "an upload")
        batch_id, fields = settings.pop("batch_id", None), self._fields(criteria, settings)
        if "://" in (source := os.fspath(folder)):
            return Batch.from_json(
                self._post("/api/batches", fields | {"source": source}, once=True)
            )
        if fields.pop("sync", None):
            raise SettingsError("sync needs an s3:// source, which the service can list")
        files = folders.files_in(source, settings)
        sent = {job.path for job in self.jobs(batch_id=batch_id)} if batch_id else set()
        if is_new := not batch_id:
            new = {"name": as_text(Path(source).resolve().name), "files": len(files)}
            batch_id = self._post("/api/batches", new)["batch_id"]

        def send(path: Path, place: str) -> None:
            place_in_batch = {"batch_id": batch_id, "path": place}
            send_file(self._connection, path, fields | place_in_batch, transport)

        try:
            folders.send_all([f for f in files if as_text(f.relative) not in sent], send)
        except (InputError, ServiceError) as error:
            if is_new and self._delete_if_empty(batch_id):
                raise
            rest = f"The batch {batch_id} is incomplete; `--batch-id {batch_id}` sends the rest"
            error.args = (f"{error}\n{rest}",)
            raise
        return self.batch(batch_id)

    def estimate(self, source: StrPath, criteria: str | None = None, **settings: Any) -> Estimate:
        """What uploading this file, folder or `s3://` prefix would cost, from a sample of it."""
        fields, name = self._fields(criteria, settings), os.fspath(source)
        if "://" in name:
            return Estimate.from_json(self._post("/api/estimates", fields | {"source": name}))
        return estimates.of_files(name, fields, lambda body: self._post("/api/estimates", body))

    def job(self, job_id: str) -> Job:
        return Job.from_json(self._connection.json("GET", f"/api/jobs/{_id(job_id)}"))

    def batch(self, batch_id: str) -> Batch:
        return Batch.from_json(self._connection.json("GET", _batch(batch_id)))

    def batch_jobs(self, batch_id: str, *, earlier: bool = False) -> list[Job]:
        """The newest job of each of the batch's files, by path.

        With `earlier`, a rerun that failed or was cancelled gives way to the last job that is done.
        """
        return list(map(Job.from_json, self._lines(f"{_batch(batch_id)}/jobs", earlier=earlier)))

    def jobs(
        self, *, status: str | None = None, file_id: str | None = None, batch_id: str | None = None
    ) -> Iterator[Job]:
        """Newest first."""
        query = _given({"status": status, "file_id": file_id, "batch_id": batch_id})
        while True:
            page = self._connection.json("GET", "/api/jobs", params=query)
            yield from map(Job.from_json, page["jobs"])
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def wait(self, job_id: str, timeout: float | None = None) -> Job:
        """The job once it has ended or paused: see its `status`. May raise TimeoutError."""
        return follow(lambda: self.job(job_id), timeout)

    def wait_batch(self, batch_id: str, timeout: float | None = None) -> Batch:
        return follow(lambda: self.batch(batch_id), timeout)

    def cancel(self, job_id: str) -> Job:
        return Job.from_json(self._post(f"/api/jobs/{_id(job_id)}/cancel", {}))

    def retry(self, job_id: str) -> Job:
        return Job.from_json(self._post(f"/api/jobs/{_id(job_id)}/retry", {}))

    def resume(self, job_id: str, budget: float | str | None = None) -> Job:
        return Job.from_json(
            self._post(f"/api/jobs/{_id(job_id)}/resume", _given({"budget": budget}))
        )

    def cancel_batch(self, batch_id: str) -> Batch:
        return Batch.from_json(self._post(f"{_batch(batch_id)}/cancel", {}))

    def retry_batch(self, batch_id: str) -> Batch:
        return Batch.from_json(self._post(f"{_batch(batch_id)}/retry", {}))

    def resume_batch(self, batch_id: str, budget: float | str | None = None) -> Batch:
        return Batch.from_json(self._post(f"{_batch(batch_id)}/resume", _given({"budget": budget})))

    def purify_again(
        self, file_id: str, criteria: str | None = None, *, inherit: bool = True, **settings: Any
    ) -> Job:
        """Settings not given stay those of the file's newest job, unless `inherit` is false."""
        path = f"/api/files/{_id(file_id)}/jobs?inherit={inherit}"
        return Job.from_json(self._post(path, self._fields(criteria, settings), once=True))

    def purify_batch_again(
        self, batch_id: str, criteria: str | None = None, *, inherit: bool = True, **settings: Any
    ) -> Batch:
        """As `purify_again` for each of its files, under one new budget."""
        path = f"{_batch(batch_id)}/jobs?inherit={inherit}"
        return Batch.from_json(self._post(path, self._fields(criteria, settings), once=True))

    def teach(
        self, *, job_id: str | None = None, batch_id: str | None = None, **settings: Any
    ) -> Teaching:
        """Start to teach a student from a job's or a batch's corrections, criteria, or both.

        Its `settings` are `criteria`, `sample`, `corrections`, `budget` and `name`.
        """
        body = _given(settings | {"job_id": job_id, "batch_id": batch_id})
        return Teaching.from_json(self._post("/api/teachings", body, once=True))

    def teaching(self, teaching_id: str) -> Teaching:
        return Teaching.from_json(self._connection.json("GET", _teaching(teaching_id)))

    def wait_teaching(self, teaching_id: str, timeout: float | None = None) -> Teaching:
        return follow(lambda: self.teaching(teaching_id), timeout)

    def cancel_teaching(self, teaching_id: str) -> Teaching:
        return Teaching.from_json(self._post(f"{_teaching(teaching_id)}/cancel", {}))

    def resume_teaching(self, teaching_id: str, budget: float | str | None = None) -> Teaching:
        path = f"{_teaching(teaching_id)}/resume"
        return Teaching.from_json(self._post(path, _given({"budget": budget})))

    def check(
        self, *, job_id: str | None = None, batch_id: str | None = None, **settings: Any
    ) -> Check:
        """Start to compare a job or a batch with the service's LLM, on a random sample.

        Its `settings` are `sample`, `seed`, `criteria` and `budget`.
        """
        body = _given(settings | {"job_id": job_id, "batch_id": batch_id})
        return Check.from_json(self._post("/api/checks", body, once=True))

    def wait_check(self, check_id: str, timeout: float | None = None) -> Check:
        path = _check_path(check_id)
        return follow(lambda: Check.from_json(self._connection.json("GET", path)), timeout)

    def cancel_check(self, check_id: str) -> Check:
        return Check.from_json(self._post(f"{_check_path(check_id)}/cancel", {}))

    def resume_check(self, check_id: str, budget: float | str | None = None) -> Check:
        path = f"{_check_path(check_id)}/resume"
        return Check.from_json(self._post(path, _given({"budget": budget})))

    def students(self) -> list[Student]:
        """Newest first."""
        return list(map(Student.from_json, self._connection.json("GET", _STUDENTS)["students"]))

    def rename_student(self, student: str, name: str) -> Student:
        path = f"{_STUDENTS}/{self._student_id(student)}"
        return Student.from_json(self._connection.json("PATCH", path, json={"name": name}))

    def download_student(self, student: str, path: StrPath) -> Path | str:
        """Save it at `path`; or in it, named by the start of its id, if `path` is a folder."""
        sha256, target = self._student_id(student), saving.place(path)
        if saving.is_folder(target):
            target = saving.inside(target, f"{sha256[:12]}.npz")
        with saving.verified(target, sha256) as file:
            file.write(self._connection.request("GET", f"{_STUDENTS}/{sha256}").content)
        return target

    def delete_student(self, student: str) -> None:
        self._connection.request("DELETE", f"{_STUDENTS}/{self._student_id(student)}")

    def delete(self, file_id: str) -> None:
        self._connection.request("DELETE", f"/api/files/{_id(file_id)}")

    def delete_batch(self, batch_id: str) -> None:
        self._connection.request("DELETE", _batch(batch_id))

    def labels(self, job_id: str) -> Iterator[dict[str, Any]]:
        """Each document that was corrected or checked, as `purify train` reads it."""
        return self._lines(f"/api/jobs/{_id(job_id)}/labels")

    def batch_labels(self, batch_id: str) -> Iterator[dict[str, Any]]:
        return self._lines(f"{_batch(batch_id)}/labels")

    def results(self, job_id: str) -> Iterator[dict[str, Any]]:
        """Each cleaned document, with its text and its deleted ranges."""
        return self._lines(f"/api/jobs/{_id(job_id)}/results")

    def failures(self, job_id: str) -> Iterator[dict[str, Any]]:
        """Each failed document, with the reason and its whole record."""
        return self._lines(f"/api/jobs/{_id(job_id)}/failures")

    def token(self, file_id: str, variant: str = "purified", **options: Any) -> Token:
        """A link that needs no key. `options` are `expires_in`, `single_use` and `job_id`."""
        body = options | {"variant": variant}
        return Token.from_json(self._post(f"/api/files/{_id(file_id)}/token", body))

    def download(
        self,
        file_id: str,
        path: StrPath,
        variant: str = "purified",
        *,
        job_id: str | None = None,
        transport: Transport = "http",
        progress: Progress | None = None,
    ) -> Path | str:
        """Save the file at `path`; or in it, under its own name, if `path` is a folder.

        `path` may be a URL, such as `s3://BUCKET/PREFIX/`. `rdt` falls back on `nplt`.
        `progress` is called with the bytes so far and the size.
        """
        _check(transport, Transport, "a download")
        token, target = self.token(file_id, variant, job_id=job_id), saving.place(path)
        if saving.is_folder(target):
            target = saving.inside(target, token.filename)
        while True:
            offer = Offer(token.token, token.size, token.sha256)
            try:
                fetch(self._connection, offer, target, transport, progress)
            except ServiceError as error:
                # A correction that came meanwhile is the one cause worth starting again for.
                try:
                    token = self.token(file_id, variant, job_id=job_id)
                except ServiceError:
                    raise error from None
                if token.sha256 == offer.sha256:
                    raise
            else:
                return target

    def download_batch(
        self,
        batch_id: str,
        folder: StrPath,
        variant: str = "purified",
        *,
        transport: Transport = "http",
        earlier: bool = False,
    ) -> list[Job]:
        """Save each file's newest output, in the upload's shape. Returns the jobs with none."""
        jobs = self.batch_jobs(batch_id, earlier=earlier)
        targets = {
            saving.inside(saving.place(folder), folders.saved_as(job, variant)): job
            for job in jobs
            if job.status == "done" or variant == "original"
        }

        def save(target: saving.Place, job: Job) -> None:
            self.download(job.file_id, target, variant, job_id=job.job_id, transport=transport)

        with ThreadPoolExecutor(folders.AT_ONCE) as threads:
            list(threads.map(save, targets, targets.values()))
        return [job for job in jobs if job.status != "done" and variant != "original"]

    def search(self, query: str, top_k: int = 3) -> Hits:
        found = self._connection.json("GET", "/api/search", params={"q": query, "top_k": top_k})
        return Hits(map(Hit.from_json, found["results"]), found.get("notice"))

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _delete_if_empty(self, batch_id: str) -> bool:
        with suppress(ServiceError):
            if not self.batch(batch_id).jobs:
                self.delete_batch(batch_id)
                return True
        return False

    def _post(self, path: str, body: dict[str, Any], *, once: bool = False) -> Any:
        return self._connection.json("POST", path, json=body, once=once)

    def _fields(self, criteria: str | None, settings: dict[str, Any]) -> dict[str, Any]:
        fields = _given(settings | {"criteria": criteria})
        if student := fields.get("student"):
            try:
                content = Path(student).read_bytes()
            except OSError as error:
                try:
                    return fields | {"student": self._student_id(os.fspath(student))}
                except InputError:
                    cause = f"{error.strerror}, and no stored student has this name or id"
                    raise InputError(f"{student}: {cause}") from None
            fields |= self._connection.json("POST", _STUDENTS, content=content)
        return fields

    def _student_id(self, student: str) -> str:
        return students.find(self.students(), student).student

    def _lines(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self._connection.request("GET", path, params=query)
            yield from map(json.loads, page.content.splitlines())
            if "x-next-cursor" not in page.headers:
                return
            query["cursor"] = page.headers["x-next-cursor"]


def follow(look: Callable[[], Followed], timeout: float | None = None) -> Followed:
    started = time.monotonic()
    while (seen := look()).status in ("queued", "running"):
        waited = time.monotonic() - started
        if timeout is not None and waited >= timeout:
            raise TimeoutError(f"still {seen.status} after {timeout:g} s")
        time.sleep(min(0.05 + waited / 10, 1))
    return seen


def _check(transport: str, known: Any, what: str) -> None:
    if transport not in (names := get_args(known)):
        raise SettingsError(f"the transport of {what} is {' or '.join(names)}, not {transport!r}")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    if values.get("budget") == NO_CAP:
        values = values | {"budget": "none"}
    return {name: value for name, value in values.items() if value is not None}


def _id(value: str) -> str:
    return quote(str(value), safe="")


def _teaching(teaching_id: str) -> str:
    return f"/api/teachings/{_id(teaching_id)}"


def _check_path(check_id: str) -> str:
    return f"/api/checks/{_id(check_id)}"


def _batch(batch_id: str) -> str:
    return f"/api/batches/{_id(batch_id)}"
