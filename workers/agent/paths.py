"""The files that the tools can see, and the only way from a path to one of them.

    uploads/PATH             the owner's files, and beside each its purified output
    documents/FOLDER/PATH    Purify's manual, and the folders that the operator lists

`uploads/` may be left out, as may folders if the rest is unambiguous. `FILE_ID` and `FILE_ID/NAME`
name one upload among several of one name. No path of an upload ever reaches the disk or S3.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal
from uuid import UUID

from sqlalchemy import func, literal, null, select, true, union_all

from purify.db.keys import Caller
from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job
from purify.workers import downloads
from purify.workers.access import owned, require
from purify.workers.refusals import Forbidden, NotFound, Refusal
from purify.workers.service import Service

UPLOADS, DOCUMENTS = "uploads", "documents"
MOST_LISTED = 20_000
_SECRET = r"(^|/)(\.env[^/]*|\.ssh|\.git)(/|$)"


def is_secret(path: str) -> bool:
    return bool(re.search(_SECRET, path, re.IGNORECASE))


@dataclass(frozen=True)
class Upload:
    path: str
    size: int
    modified: datetime
    file_id: UUID
    variant: Literal["original", "purified"]
    job_id: UUID | None

    @property
    def exact_path(self) -> str:
        """It names this file whatever is uploaded later."""
        return f"{self.file_id}/{self.path.rpartition('/')[2]}"


@dataclass(frozen=True)
class SystemDocument:
    path: str
    size: int
    modified: datetime
    local: Path


Item = Upload | SystemDocument


class Files:
    """What one caller can see."""

    def __init__(self, service: Service, caller: Caller) -> None:
        require(caller, "read")
        self._service, self._caller = service, caller

    @cached_property
    def folders(self) -> dict[str, Path]:
        from purify.workers.search.settings import SearchSettings
        from purify.workers.search.shelf_files import folders

        manual, *listed = folders(SearchSettings.read())
        named = {"manual": manual}
        for number, folder in enumerate(listed, 1):
            named[f"{folder.name}-{number}" if folder.name in named else folder.name] = folder
        return named

    def file(self, path: str) -> Item:
        top, rest = split(path)
        found = self._document(rest) if top == DOCUMENTS else self._upload(rest)
        if found is None:
            raise NotFound(f"{path}: no such file. Search for it, or list the files")
        return found

    def under(self, path: str) -> Iterator[Item]:
        """The files in a folder, at any depth. An upload hides older ones of the same path."""
        top, rest = split(path)
        if top != DOCUMENTS:
            listing = self._listing().c
            inside = listing.path.startswith(f"{rest}/" if rest else "", autoescape=True)
            query = select(*listing).where(inside).order_by(listing.path, listing.modified.desc())
            last = None
            for upload in self._uploads(query.limit(MOST_LISTED + 1), MOST_LISTED):
                if upload.path != last:
                    yield upload
                last = upload.path
        if top != UPLOADS:
            for folder in [rest] if rest else self.folders:
                yield from self._documents(folder)

    def open(self, item: Item) -> BinaryIO:
        if isinstance(item, SystemDocument):
            return item.local.open("rb")
        with self._service.transaction() as session:
            file = owned(session, File, self._caller, item.file_id)
            job = owned(session, Job, self._caller, item.job_id) if item.job_id else None
        if file.sha256 is None:
            raise NotFound(f"{item.path}: it has not been fetched from its source yet")
        key = downloads.output(self._service, job, "purified").key if job else file.key
        return self._service.store.open(key)

    def name_of(self, local: Path) -> str | None:
        """The path by which the tools know a system document."""
        for name, folder in self.folders.items():
            if local.is_relative_to(folder):
                found = self._document(f"{name}/{local.relative_to(folder).as_posix()}")
                return found.path if found else None
        return None

    def _upload(self, path: str) -> Upload | None:
        listing = self._listing().c
        first, _, name = path.partition("/")
        matches = [listing.path.endswith(f"/{path}", autoescape=True) | (listing.path == path)]
        if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", first):
            named = (literal("/") + listing.path).endswith(f"/{name}", autoescape=True)
            which = named if name else listing.variant == "original"
            matches.insert(0, (listing.file_id == UUID(first)) & which)
        for match in matches:
            order = ((listing.path == path).desc(), listing.modified.desc())
            found = self._uploads(select(*listing).where(match).order_by(*order).limit(50))
            paths = list(dict.fromkeys(upload.path for upload in found))
            if len(paths) > 1 and paths[0] != f"{UPLOADS}/{path}":
                raise Refusal(f"{path}: several files have that name: {', '.join(paths[:10])}")
            if found:
                return found[0]
        return None

    def _uploads(self, query: Any, most: int | None = None) -> list[Upload]:
        with self._service.transaction() as session:
            rows = session.execute(query).all()
        if most and len(rows) > most:
            raise Refusal(f"more than {most:,} files: name a folder, or search")
        return [Upload(f"{UPLOADS}/{path}", *rest) for path, *rest in rows]

    def _listing(self) -> Any:
        """The owner's originals and outputs. A batch is a folder."""
        folder = func.regexp_replace(func.rtrim(Batch.name, "/"), r"^(.*/)?\.*", "")
        path = func.concat_ws("/", func.nullif(folder, ""), File.path)
        visible = (
            File.owner == self._caller.owner,
            ~func.concat_ws("/", Batch.name, File.path, File.filename).regexp_match(_SECRET, "i"),
        )
        originals = select(
            path.label("path"),
            File.size,
            File.created_at.label("modified"),
            File.id.label("file_id"),
            literal("original").label("variant"),
            null().label("job_id"),
        )
        newest = select(Job).where(Job.file_id == File.id).order_by(Job.created_at.desc())
        job = newest.limit(1).correlate(File).subquery().lateral().c
        output = job.outputs["purified"]
        outputs = select(
            func.concat(func.regexp_replace(path, "[^/]*$", ""), output["name"].astext),
            output["size"].astext.cast(File.size.type),
            job.finished_at,
            File.id,
            literal("purified"),
            job.id,
        )
        return union_all(
            originals.select_from(File).outerjoin(Batch).where(*visible),
            outputs.select_from(File)
            .outerjoin(Batch)
            .join(job.id.table, true())
            .where(*visible, job.status == "done"),
        ).subquery()

    def _local(self, path: str) -> Path | None:
        name, _, rest = path.partition("/")
        return confined(self.folders[name], rest) if name in self.folders else None

    def _document(self, path: str) -> SystemDocument | None:
        local = self._local(path)
        if local is None or not os.path.isfile(local):
            return None
        status = local.stat()
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
        return SystemDocument(f"{DOCUMENTS}/{path}", status.st_size, modified, local)

    def _documents(self, path: str) -> Iterator[SystemDocument]:
        if (top := self._local(path)) is None:
            return
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(name for name in inner if not is_secret(name))
            for name in sorted(names):
                relative = Path(folder, name).relative_to(top).as_posix()
                if document := self._document(f"{path}/{relative}"):
                    yield document


def split(path: str) -> tuple[str, str]:
    """The top folder ("" for the root, which holds both), and the path within it."""
    pieces = [piece for piece in path.split("/") if piece not in ("", ".")]
    if path.startswith(("/", "~/")) or ".." in pieces or "\0" in path:
        raise Forbidden(f"{path}: a path must lie in {UPLOADS}/ or {DOCUMENTS}/, with no `..`")
    if is_secret(path):
        raise Forbidden(f"{path}: .env, .ssh and .git are never read")
    if pieces and pieces[0] not in (UPLOADS, DOCUMENTS):
        pieces.insert(0, UPLOADS)
    return "".join(pieces[:1]), "/".join(pieces[1:])


def confined(folder: Path, path: str) -> Path | None:
    """Where `path` leads through its links, if that is in the folder and is no secret."""
    target = Path(os.path.realpath(folder / path))
    if not target.is_relative_to(folder) or is_secret(path):
        return None
    return None if is_secret(target.relative_to(folder).as_posix()) else target
