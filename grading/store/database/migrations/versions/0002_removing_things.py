"""Models get versions and can be deleted. An erasure can recognise its examinee in a later upload."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("models", sa.Column("version", sa.Integer, nullable=False, server_default="1"))
    op.add_column("models", sa.Column("deleted", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("erasures", sa.Column("fingerprint", sa.Text, nullable=False, server_default=""))
