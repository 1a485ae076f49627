"""An owner's uploads and their outputs, seen as a tree of paths. A batch is a folder."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import func, literal, null, select, union_all
from sqlalchemy.orm import Session, aliased

from purify.db.models.files import Batch, File
from purify.db.models.jobs import Job

UPLOADS = "uploads"
SECRET = r"(^|/)(\.env[^/]*|\.ssh|\.git)(/|$)"


@dataclass(frozen=True)
class Upload:
    path: str
    size: int
    modified: datetime
    file_id: UUID
    variant: Literal["original", "purified"]
    job_id: UUID | None


def by_id(session: Session, owner: str, file_id: UUID, name: str) -> list[Upload]:
    """The original, unless `name` is that of its output."""
    row = _tree(owner).c
    which = _ends_with(row, name) if name else row.variant == "original"
    return _uploads(session, select(*row).where(row.file_id == file_id, which))


def by_path(session: Session, owner: str, path: str) -> list[Upload]:
    """Those at that very path come first, then those whose path ends so; the newest first."""
    row = _tree(owner).c
    order = ((row.path == path).desc(), row.modified.desc())
    return _uploads(session, select(*row).where(_ends_with(row, path)).order_by(*order).limit(50))


def in_folder(session: Session, owner: str, folder: str, *, deep: bool, limit: int) -> list[Upload]:
    """Unless `deep`, one file stands for each folder within. The newest of a path hides others."""
    row, prefix = _tree(owner).c, f"{folder}/" if folder else ""
    within = func.substr(row.path, len(prefix) + 1).collate("C")
    entry = [within] if deep else [func.split_part(within, "/", 1), within.contains("/")]
    age = func.row_number().over(partition_by=entry, order_by=row.modified.desc())
    inside = row.path.startswith(prefix, autoescape=True)
    *columns, rank = select(*row, age).where(inside).subquery().c
    return _uploads(
        session, select(*columns).where(rank == 1).order_by(columns[0].collate("C")).limit(limit)
    )


def _ends_with(row: Any, path: str) -> Any:
    # The name alone is compared first, since that needs no join.
    named = row.name == path.rpartition("/")[2]
    return named & (literal("/") + row.path).endswith(f"/{path}", autoescape=True)


def _uploads(session: Session, query: Any) -> list[Upload]:
    return [Upload(f"{UPLOADS}/{path}", *rest) for path, _name, *rest in session.execute(query)]


def _tree(owner: str) -> Any:
    without_glob = func.regexp_replace(Batch.name, r"/[^/]*\*.*", "")
    folder = func.regexp_replace(func.rtrim(without_glob, "/"), r"^(.*/)?\.*", "")
    batches = (
        select(Batch.id, Batch.name, func.nullif(folder, "").label("folder"))
        .where(Batch.owner == owner)
        .cte()
    )
    path = func.concat_ws("/", batches.c.folder, File.path)
    sent_as = func.concat_ws("/", "", batches.c.name, File.path, File.filename)
    visible = (File.owner == owner, ~sent_as.contains("/.") | ~sent_as.regexp_match(SECRET, "i"))
    name = func.split_part(File.path, "/", -1)
    originals = select(
        path.label("path"),
        name.label("name"),
        File.size,
        File.created_at.label("modified"),
        File.id.label("file_id"),
        literal("original").label("variant"),
        null().label("job_id"),
    )
    output, other = Job.outputs["purified"], aliased(Job)
    newer = select(other.id).where(other.file_id == Job.file_id, other.created_at > Job.created_at)
    outputs = select(
        func.concat(func.left(path, -func.char_length(name)), output["name"].astext),
        output["name"].astext,
        output["size"].astext.cast(File.size.type),
        Job.finished_at,
        File.id,
        literal("purified"),
        Job.id,
    )
    files = File.__table__.outerjoin(batches, batches.c.id == File.batch_id)
    return union_all(
        originals.select_from(files).where(*visible),
        outputs.select_from(files)
        .join(Job, Job.file_id == File.id)
        .where(*visible, Job.status == "done", ~newer.exists()),
    ).subquery()
