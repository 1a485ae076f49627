"""A job names the sites whose templates it learnt."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column(
        "jobs", sa.Column("sites", sa.ARRAY(sa.Text()), nullable=False, server_default="{}")
    )
