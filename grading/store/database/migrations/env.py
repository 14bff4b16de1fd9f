"""Alembic runs this inside the transaction that `engines.migrate` opened."""

from alembic import context

from grading.store.database.schema import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True
)
context.run_migrations()
