"""Stored verdicts, spending and budgets."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "verdicts",
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column(
            "job_id", sa.Uuid(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("note", postgresql.JSONB(), nullable=False),
    )
    op.create_index("verdicts_job_id_idx", "verdicts", ["job_id"])
    op.create_table(
        "spending",
        sa.Column(
            "job_id", sa.Uuid(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("requests", sa.BigInteger(), nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("dollars", sa.Double(), nullable=True),
    )
    op.create_table(
        "purses",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("spent", sa.Double(), nullable=False),
    )
    op.create_table(
        "holds",
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("purse_id", sa.Uuid(), nullable=False),
        sa.Column("most", sa.Double(), nullable=False),
        sa.Column("likely", sa.Double(), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("holds_purse_id_idx", "holds", ["purse_id"])
