"""Stores what became of documents."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import insert
from sqlalchemy.orm import Session

from purify.db.bulk import insert_all
from purify.db.engine import storable
from purify.db.models.results import DocumentResult, FailedDocument
from purify.pipelines.core.outcome import Failure, Outcome

_GUTTED = 0.05
_HOST = re.compile(r"https?://(?:[^/?#@]*@)?(?:www\.)?([\w.-]{1,253})", re.IGNORECASE)


def store(
    session: Session, job_id: UUID, part: int, results: Sequence[tuple[int, Outcome | Failure]]
) -> None:
    """Each result comes with the number of its piece."""
    cleaned, failed = [], []
    for piece, result in results:
        place = {
            "job_id": job_id,
            "part": part,
            "piece": piece,
            "row": result.row or 0,
            "name": storable(result.name),
            "document_id": result.id and storable(result.id),
        }
        if isinstance(result, Outcome):
            cleaned.append(place | _columns(result))
        else:
            record = None if result.record is None else result.record.encode(errors="surrogatepass")
            failed.append(place | {"reason": storable(result.reason), "record": record})
    insert_all(session, DocumentResult, cleaned)
    for start in range(0, len(failed), 1000):
        session.execute(insert(FailedDocument).values(failed[start : start + 1000]))


def _columns(outcome: Outcome) -> dict[str, Any]:
    kept = outcome.bytes_out / outcome.bytes_in if outcome.bytes_in else 1
    return {
        "digest": outcome.digest,
        "title": storable(outcome.title) or None,
        "site": _site(outcome.url or outcome.id or ""),
        "deleted": outcome.deletions,
        "lines_in": outcome.lines_in,
        "lines_out": outcome.lines_out,
        "bytes_in": outcome.bytes_in,
        "bytes_out": outcome.bytes_out,
        "emptied": outcome.emptied,
        "doubt": outcome.doubt,
        # Rank emptied documents first, then nearly emptied ones, then by doubt and by the share
        # lost.
        "suspicion": 4 * outcome.emptied + 2 * (kept < _GUTTED) + outcome.doubt + (1 - kept) / 100,
        "tokens": outcome.usage.prompt_tokens + outcome.usage.completion_tokens,
        "dollars": outcome.usage.dollars,
        "kind": outcome.kind,
        "reasons": outcome.reasons or None,
        "cuts": outcome.cuts or None,
        "unread": outcome.unread or None,
    }


def _site(url: str) -> str | None:
    found = _HOST.match(url)
    return found[1].lower() if found else None
