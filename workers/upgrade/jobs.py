"""Stores each old job's pieces anew, with its documents as they were judged.

The old pieces stay until the job's last commit, so this can be stopped and run again.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from sqlalchemy import func, select, text, tuple_, update

from purify.db import corrections
from purify.db.corrections import Marks, document_key, fingerprint
from purify.db.models.corrections import Correction
from purify.db.models.jobs import Job, Step
from purify.db.models.results import DocumentResult, JudgedPart
from purify.db.store import Stored
from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.markup import Markup
from purify.pipelines.formats.fields import TEXT_FIELDS, find_name
from purify.pipelines.formats.piece import Piece, unpack
from purify.pipelines.formats.registry import rows_of
from purify.pipelines.formats.rows import Rows
from purify.pipelines.judges.builtin.judge import survey_text
from purify.pipelines.pieces.cleaning import with_stored
from purify.pipelines.streams.feed import Unreadable
from purify.workers.errors.faults import describe
from purify.workers.results.documents import options_of
from purify.workers.scheduler.leases import lock_job
from purify.workers.service import Service
from purify.workers.storage import layout, pieces, trash
from purify.workers.upgrade.outputs import Outputs
from purify.workers.upgrade.recovery import recover

_LOST = -1
"""No text has this digest, so the document is refused by name."""


def upgrade_jobs(service: Service, say: Callable[[str], None]) -> None:
    """A job that fails is left for the next time, and can still be downloaded or deleted."""
    with service.engine.begin() as turn:
        turn.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        turn.execute(text("SELECT pg_advisory_xact_lock(hashtext('purify migrate jobs'))"))
        newest_first = select(Job.id).where(Job.outdated).order_by(Job.created_at.desc())
        job_ids = turn.scalars(newest_first).all()
        for count, job_id in enumerate(job_ids):
            if count % 100 == 0:
                say(f"Bringing over the jobs of an earlier release: {len(job_ids) - count:,} left.")
            try:
                if lost := _Upgrade(service, job_id).run():
                    say(f"Job {job_id}: {lost:,} documents cannot be reviewed. Run its file again.")
            except Exception as error:
                say(f"Job {job_id} was not brought over ({describe(error)}): mend that, and retry.")


class _Upgrade:
    def __init__(self, service: Service, job_id: UUID) -> None:
        with service.transaction() as session:
            self._job = job = session.get_one(Job, job_id)
            self._marks = corrections.of_file(session, job.file_id)
            # Corrections belong to the file, so some may be numbered by another job's reading of a
            # page.
            table, own = DocumentResult, Correction.file_id == job.file_id
            place = table.name, table.row
            corrected = tuple_(*place).in_(select(Correction.name, Correction.row).where(own))
            differing = select(*place).join(Job).where(Job.file_id == job.file_id, corrected)
            differing = differing.group_by(*place).having(func.count(table.bytes_in.distinct()) > 1)
            for name, row in session.execute(differing) if self._marks else ():
                self._marks.pop(document_key(DocumentResult(name=name, row=row)), None)
        self._service, self._options = service, options_of(job)
        self._old = f"{layout.job_folder(job_id)}/parts"
        self._header = unpack(pieces.read_one(service.store, f"{self._old}/0", 0))[0][0]
        self._outputs = self._output("purified")
        self._restored: dict[int, str] | None = None

    def run(self) -> int:
        """Returns how many documents were lost."""
        lost = sum(map(self._part, range(self._job.parts_planned)))
        with self._service.transaction() as session:
            if job := lock_job(session, self._job.id):
                job.outdated = False
                waiting = update(Step).where(Step.job_id == job.id, Step.due_at > func.now())
                session.execute(waiting.values(due_at=func.now()))
            folder = layout.job_folder(self._job.id)
            trash.add(session, [self._old, f"{folder}/lines"] if job else [folder])
        return lost

    def _part(self, part: int) -> int:
        service, job_id = self._service, self._job.id
        results: dict[int, list[DocumentResult]] = defaultdict(list)
        with service.transaction() as session:
            own = select(DocumentResult).filter_by(job_id=job_id, part=part)
            for result in session.scalars(own.order_by(DocumentResult.row)):
                results[result.piece].append(result)
        new, sections, digests = [], [], []
        for number, data in enumerate(pieces.read_all(service.store, f"{self._old}/{part}")):
            (header, position), payload = unpack(data)
            is_first_release = not header.pop("revision", None)
            if header.get("format") in ("csv", "tsv"):
                header.setdefault("quoting", "double")
            if section := header.get("section"):
                header["section"] = {"kind": "document", "reasons": [], "doubtful": []} | section
            piece = Piece(header, payload, position)
            rows, stored = rows_of(piece, self._options), dict[int, Any]()
            if section:
                today = _read(rows, 0)
                sections.append(today.digest if today else _LOST)
                if today and is_first_release and self._job.counts.get("failed"):
                    # A retry will judge it again.
                    edges = {"head": header["first"], "foot": header["last"]}
                    survey = survey_text(today.text, today.line_end, **edges)
                    header["section"] |= vars(survey) | {"reasons": list(survey.reasons.items())}
            for result in results[number]:
                index = result.row - (rows.row(0) or 0)
                if is_first_release and not result.lines_in and _has_null_text(rows, index):
                    # The old release judged another field than today's would, so its text is not
                    # known.
                    if not self._options.drop_empty:
                        self._outputs.take(result, _read(rows, index) or Document(""), wanted=False)
                    document, is_today = Document(""), False
                else:
                    document, is_today = self._document(rows, index, result)
                if document and not is_today:
                    stored[index] = document.to_json()
                key = {name: getattr(result, name) for name in ("job_id", "part", "piece", "row")}
                digests.append(key | {"digest": document.digest if document else _LOST})
            new.append((with_stored(piece, stored, self._options) if stored else piece).to_bytes())
        service.store.put(layout.part(job_id, part), pieces.pack(new, pieces.JUDGED))
        with service.transaction() as session:
            judged = session.get_one(JudgedPart, (job_id, part))
            judged.sections = [
                [*old[:3], n] for old, n in zip(judged.sections, sections, strict=True)
            ]
            if digests:
                session.execute(update(DocumentResult), digests)
        return sum(each["digest"] == _LOST for each in digests)

    def _document(self, rows: Rows, index: int, result: DocumentResult) -> tuple[Any, bool]:
        """The document or None, and whether it can be read from its record from now on."""
        today = _read(rows, index) or Document("", markup=Markup())
        is_same = (today.line_count, today.size) == (result.lines_in, result.bytes_in)
        is_plain = bool(today.section) or (is_same and not rows.converts(today))
        output = self._outputs.take(result, today, wanted=not is_plain)
        if is_plain:
            return today, True
        marks = self._marks.get(document_key(result), {})
        document = recover(result, today, output, self._marked_lines(marks, today), self._options)
        if document and document is not today:
            for number, line in enumerate(document.lines, 1):
                if number in marks and marks[number].fingerprint != fingerprint(line):
                    self._remark(result, number, line)
        return document, False

    def _marked_lines(self, marks: Marks, today: Document) -> dict[int, str]:
        """A mark has a hash of its line, and a restored line is in the corrected output."""
        texts = {fingerprint(line): line for line in today.lines} if marks else {}
        if any(mark.keep and mark.fingerprint not in texts for mark in marks.values()):
            if self._restored is None:
                wanted = {mark.fingerprint for own in self._marks.values() for mark in own.values()}
                names = (name for name in self._job.outputs if name.startswith("purified."))
                lines = (line for name in names for line in self._output(name).lines())
                self._restored = {n: line for line in lines if (n := fingerprint(line)) in wanted}
            texts |= self._restored
        return {
            n: texts[mark.fingerprint] for n, mark in marks.items() if mark.fingerprint in texts
        }

    def _remark(self, result: DocumentResult, number: int, line: str) -> None:
        """Today's reader spells the line differently, and the correction is to hold."""
        key = {"file_id": self._job.file_id, "document": document_key(result), "line": number}
        with self._service.transaction() as session:
            session.execute(update(Correction), [key | {"fingerprint": fingerprint(line)}])

    def _output(self, name: str) -> Outputs:
        file = Stored(**self._job.outputs[name])
        return Outputs(self._service.store, file, self._header, self._options)


def _read(rows: Rows, index: int) -> Any:
    with suppress(Unreadable, InputError):
        return (record := rows.read(index)) and record.document


def _has_null_text(rows: Rows, index: int) -> bool:
    if rows.header["format"] not in ("json", "jsonl") or rows.options.text_field:
        return False
    fields = json.loads((rows.quote(index) or "").removeprefix("\ufeff"), strict=False)
    names = filter(None, (find_name(name, fields) for name in TEXT_FIELDS))
    return next((fields[name] for name in names), "") is None
