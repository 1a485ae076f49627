"""The commit of the embedding model that made the vectors."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("embedding_model", sa.Column("revision", sa.Text()))
