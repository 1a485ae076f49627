"""Destinations and checks; links that follow corrections; and more about documents and jobs."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("results", sa.Column("title", sa.Text()))
    op.add_column("results", sa.Column("site", sa.Text()))
    op.add_column("results", sa.Column("cuts", JSONB()))
    op.add_column("passages", sa.Column("page", sa.Integer()))
    op.add_column("jobs", sa.Column("error_kind", sa.Text()))
    op.add_column(
        "jobs", sa.Column("sites", sa.ARRAY(sa.Text()), nullable=False, server_default="{}")
    )
    op.add_column("conversations", sa.Column("key_id", sa.Uuid()))
    op.add_column("embedding_model", sa.Column("revision", sa.Text()))
    _links()
    _destinations()


def _links() -> None:
    op.add_column("tokens", sa.Column("sha256", sa.Text()))
    op.execute("""
        UPDATE tokens SET variant = split_part(variant, '.', 1), sha256 = coalesce(
            (SELECT outputs -> variant ->> 'sha256' FROM jobs WHERE id = job_id),
            (SELECT sha256 FROM files WHERE id = file_id AND job_id IS NULL)
        )
    """)


def _destinations() -> None:
    op.add_column("jobs", sa.Column("output_url", sa.Text()))
    has_url = sa.text("output_url IS NOT NULL")
    op.create_index("jobs_output_url_idx", "jobs", ["output_url"], postgresql_where=has_url)
    op.drop_constraint("jobs_batch_id_fkey", "jobs")
    op.create_foreign_key(
        "jobs_batch_id_fkey", "jobs", "batches", ["batch_id"], ["id"], ondelete="CASCADE"
    )
    op.add_column("files", sa.Column("source_stamp", sa.Text()))
    op.add_column("batches", sa.Column("submission", JSONB(), server_default="{}", nullable=False))
    op.create_table(
        "outputs",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text()),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("input", sa.Text(), nullable=False),
        sa.Column("input_stamp", sa.Text()),
        sa.Column("input_size", sa.BigInteger(), nullable=False),
        sa.Column("input_digest", sa.Text()),
        sa.Column("recipe", sa.Text()),
        sa.Column("documents", sa.BigInteger(), nullable=False),
        sa.Column("failed", sa.BigInteger(), nullable=False),
        sa.Column("job_id", sa.Uuid()),
        sa.Column("batch_id", sa.Uuid()),
        sa.Column("change", sa.Text(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "url", name="outputs_pkey"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="outputs_job_id_fkey", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name="outputs_batch_id_fkey", ondelete="SET NULL"
        ),
    )
    op.create_index("outputs_owner_destination_idx", "outputs", ["owner", "destination"])
    op.create_index("outputs_job_id_idx", "outputs", ["job_id"])
    op.create_index("outputs_batch_id_idx", "outputs", ["batch_id"])
    op.create_table(
        "checks",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("source_id", sa.Uuid(), nullable=False),
        sa.Column("is_batch", sa.Boolean(), nullable=False),
        sa.Column("source_name", sa.Text(), nullable=False),
        sa.Column("report", JSONB(), server_default="{}", nullable=False),
        sa.PrimaryKeyConstraint("id", name="checks_pkey"),
        sa.ForeignKeyConstraint(["id"], ["jobs.id"], name="checks_id_fkey", ondelete="CASCADE"),
    )
    op.create_index("checks_source_id_idx", "checks", ["source_id"])
