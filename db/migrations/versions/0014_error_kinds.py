"""A job says what kind of cause stopped it, so that its page can say what to do."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("error_kind", sa.Text()))
