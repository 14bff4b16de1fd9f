"""A large write is stored in short transactions, and no reader sees it until the last."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "unpublished",
        sa.Column("table_name", sa.Text, primary_key=True),
        sa.Column("first_id", sa.Integer, nullable=False),
        sa.Column("last_id", sa.Integer, nullable=False),
    )
    op.create_table(
        "former_marks", sa.Column("response_id", sa.Integer, primary_key=True), sa.Column("mark", sa.Double)
    )
