"""A link follows the corrections, and knows whether its bytes have changed."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("sha256", sa.Text()))
    op.execute("""
        UPDATE tokens SET variant = split_part(variant, '.', 1), sha256 = coalesce(
            (SELECT outputs -> variant ->> 'sha256' FROM jobs WHERE id = job_id),
            (SELECT sha256 FROM files WHERE id = file_id AND job_id IS NULL)
        )
    """)
