"""A passage knows its page or slide."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("passages", sa.Column("page", sa.Integer()))
