from alembic.script import ScriptDirectory

from grading.store.database import engines


def test_the_revisions_named_by_their_files_are_those_that_alembic_finds():
    scripts = ScriptDirectory.from_config(engines.migration_config()).walk_revisions()
    assert engines.revisions() == [script.revision for script in scripts][::-1]
