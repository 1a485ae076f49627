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
from typing import BinaryIO
from uuid import UUID

from purify.db.keys import Caller
from purify.db.models.files import File
from purify.db.models.jobs import Job
from purify.workers.access import owned, require
from purify.workers.assistant.workspace import listing
from purify.workers.assistant.workspace.listing import UPLOADS, Upload
from purify.workers.errors.refusals import Forbidden, NotFound, Refusal
from purify.workers.files import downloads
from purify.workers.search.index import system_files
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service

DOCUMENTS = "documents"
_MOST_LISTED = 20_000
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_secret(path: str) -> bool:
    return bool(re.search(listing.SECRET, path, re.IGNORECASE))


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
        manual, *listed = system_files.folders(SearchSettings.read())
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

    def under(self, path: str, *, deep: bool = True) -> Iterator[Item]:
        """The files in a folder. Unless `deep`, one file may stand for each folder within it.

        An upload hides older ones of the same path.
        """
        top, rest = split(path)
        if top != DOCUMENTS:
            with self._service.transaction() as session:
                found = listing.in_folder(
                    session, self._caller.owner, rest, deep=deep, limit=_MOST_LISTED + 1
                )
            if len(found) > _MOST_LISTED:
                raise Refusal(f"{path}: over {_MOST_LISTED:,} files: name fewer, or search")
            yield from found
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
            raise NotFound(f"{item.path}: it is at {file.source_url}, and the service has no copy")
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
        owner, (first, _, name) = self._caller.owner, path.partition("/")
        with self._service.transaction() as session:
            found = _ID.fullmatch(first) and listing.by_id(session, owner, UUID(first), name)
            found = found or listing.by_path(session, owner, path)
        paths = list(dict.fromkeys(upload.path for upload in found))
        if len(paths) > 1 and paths[0] != f"{UPLOADS}/{path}":
            raise Refusal(f"{path}: several files have that name: {', '.join(paths[:10])}")
        return found[0] if found else None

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
