"""Keeps the system documents' passages current: keywords first, then vectors behind them."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import delete, func, select

from purify.db.models.passages import PassageSource
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.pieces import CorpusOptions, read_documents, split
from purify.workers.search.embedding.base import Loading, NoVectors
from purify.workers.search.embedding.embedders import embedder
from purify.workers.search.index import sources, vectors
from purify.workers.search.index.sources import SYSTEM_COLLECTION, Draft
from purify.workers.search.index.system_files import folders, listing
from purify.workers.search.settings import SearchSettings
from purify.workers.service import Service

log = logging.getLogger(__name__)

_MOST_CHARACTERS = 10_000_000
_Chore = Callable[[Service, SearchSettings], None]
_starting = threading.Lock()
_outcomes: WeakKeyDictionary[Service, dict[_Chore, Future[bool]]] = WeakKeyDictionary()


def refresh(service: Service, settings: SearchSettings, *, wait: float) -> bool:
    """Whether every document could be found by keyword within `wait` seconds. Work goes on."""
    try:
        return _start(_keywords_then_vectors, service, settings).result(wait)
    except TimeoutError:
        return False


def store_changes(service: Service, settings: SearchSettings) -> None:
    on_disk = {
        str(path): (folder, status)
        for folder in folders(settings)
        for path, status in listing(folder).items()
    }
    known = select(PassageSource.path, PassageSource.stamp).where(
        PassageSource.collection == SYSTEM_COLLECTION
    )
    with service.transaction() as session:
        stamps = {str(path): stamp for path, stamp in session.execute(known)}
        for gone in stamps.keys() - on_disk.keys():
            session.execute(delete(PassageSource).where(PassageSource.path == gone))
    for path, (folder, status) in on_disk.items():
        if not threading.main_thread().is_alive():
            return
        stamp = _stamp(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if stamp != stamps.get(path):
            _store(service, Path(path), folder, stamp)


def _keywords_then_vectors(service: Service, settings: SearchSettings) -> None:
    store_changes(service, settings)
    if settings.wants_vectors and threading.main_thread().is_alive():
        _start(_embed, service, settings)


def _embed(service: Service, settings: SearchSettings) -> None:
    behind = select(PassageSource.id).where(
        PassageSource.collection == SYSTEM_COLLECTION, ~PassageSource.embedded
    )
    # Python waits for this thread before it exits, so each round is short.
    while threading.main_thread().is_alive():
        with service.transaction() as session:
            source_id = session.scalar(behind.order_by(PassageSource.id).limit(1))
        if source_id is None:
            return
        try:
            vectors.embed_batch(service, embedder(settings, wait=0), source_id)
        except Loading:
            time.sleep(0.5)
        except NoVectors:
            return  # The next search reports the cause, and tries again.


def _start(chore: _Chore, service: Service, settings: SearchSettings) -> Future[bool]:
    """Whether the chore succeeded. It gets a thread, unless one is at it already."""
    outcome: Future[bool] = Future()

    def run() -> None:
        try:
            chore(service, settings)
        except Exception:
            log.exception("cannot index the system documents for now")
            outcome.set_result(False)
        else:
            outcome.set_result(True)

    with _starting:
        running = _outcomes.setdefault(service, {})
        if chore not in running or running[chore].done():
            threading.Thread(target=run, name="documents", daemon=False).start()
            running[chore] = outcome
        return running[chore]


@lru_cache(maxsize=100_000)
def _stamp(path: str, *_status: int) -> str:
    """A hash, since copies of a file on several machines differ in their times."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _store(service: Service, path: Path, folder: Path, stamp: str) -> None:
    name = str(path.relative_to(folder))
    passages = [sources.name_draft(SYSTEM_COLLECTION, name)]
    try:
        passages += _read(path, name)
    except (InputError, OSError) as error:
        log.warning("%s is not indexed to its end: %s", path, error)
    with service.transaction() as session:
        session.execute(select(func.pg_advisory_xact_lock(3, func.hashtext(str(path)))))
        old = session.scalars(select(PassageSource.id).where(PassageSource.path == str(path))).all()
        source = PassageSource(collection=SYSTEM_COLLECTION, path=str(path), stamp=stamp)
        sources.store(session, source, passages, old)


def _read(path: Path, name: str) -> Iterator[Draft]:
    options, characters = CorpusOptions(), 0
    with path.open("rb") as stream:
        for part in split(stream, name, options):
            for document in read_documents(part, options):
                if not isinstance(document, Document):
                    raise InputError(document.message)
                if (characters := characters + len(document.text)) > _MOST_CHARACTERS:
                    raise InputError(f"it has over {_MOST_CHARACTERS:,} characters; upload it")
                first = document.section.first_line if document.section else 1
                place = sources.Place(document.name, row=document.row or 0)
                yield from sources.drafts(
                    SYSTEM_COLLECTION, place, enumerate(document.lines, first)
                )
