"""The database and its queries, one module for each kind of record."""
