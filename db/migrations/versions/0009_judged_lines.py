"""Jobs store the lines that they judged. `purify.workers.upgrade` does the store's share."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_NOT_DONE = "file_id IS NOT NULL AND status != 'done'"
_UNFINISHED = "file_id IS NOT NULL AND finished_at IS NULL"


def upgrade() -> None:
    op.add_column(
        "results", sa.Column("digest", sa.BigInteger(), server_default="0", nullable=False)
    )
    op.add_column(
        "jobs", sa.Column("outdated", sa.Boolean(), server_default="false", nullable=False)
    )
    op.execute("UPDATE jobs SET outdated = true WHERE file_id IS NOT NULL AND status = 'done'")
    # Hold the steps of old jobs until `purify migrate` has converted the job.
    op.execute(f"""
        UPDATE steps SET due_at = now() + interval '100 years', sent_at = NULL, lease = NULL
        WHERE kind != 'notify' AND {_of("outdated")}
    """)

    # Cleaned parts can no longer be read, so a retry judges every part again.
    may_retry = _of(f"({_NOT_DONE}) OR counts ->> 'failed' != '0'")
    op.execute(f"UPDATE parts SET has_failures = true WHERE {may_retry}")
    op.execute(f"""
        INSERT INTO trash (folder, after)
        SELECT key, now() FROM parts WHERE {may_retry}
        UNION SELECT 'jobs/' || id || '/' || folder, now()
        FROM jobs, unnest(ARRAY['parts', 'lines']) AS folder WHERE {_NOT_DONE}
        ON CONFLICT DO NOTHING
    """)

    # A job that is not done starts again from its upload.
    op.execute(f"""
        UPDATE jobs SET planned = false, parts_planned = 0, parts_done = 0 WHERE {_NOT_DONE}
    """)
    op.execute(f"DELETE FROM checked_documents WHERE {_of(_NOT_DONE)}")
    op.execute(f"UPDATE jobs SET progress = 0, counts = '{{}}' WHERE {_UNFINISHED}")
    for table in ("results", "failures", "parts"):
        op.execute(f"DELETE FROM {table} WHERE {_of(_UNFINISHED)}")
    op.execute(f"DELETE FROM steps WHERE kind != 'notify' AND {_of(_UNFINISHED)}")
    op.execute(f"""
        INSERT INTO steps (job_id, kind, number, owner, queue, lane, priority, held)
        SELECT id, 'plan', 0, owner, 'purify', 'compute', 2, false FROM jobs WHERE {_UNFINISHED}
        ORDER BY created_at
    """)


def _of(jobs: str) -> str:
    return f"job_id IN (SELECT id FROM jobs WHERE {jobs})"
