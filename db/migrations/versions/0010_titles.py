"""The review queue shows a document's title and site. Those of earlier jobs stay unknown."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("results", sa.Column("title", sa.Text()))
    op.add_column("results", sa.Column("site", sa.Text()))
