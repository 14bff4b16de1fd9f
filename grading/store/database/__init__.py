"""The database itself: its schema, migrations, connections and transactions."""
