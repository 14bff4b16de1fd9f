"""Letter case counts in symbols, units and genotypes, so "CO" and "Co" become two answers.

Each answer gets the text that its responses now have. Where they have several, the answer is split, and every part
keeps the predictions. An answer that a person has marked is never split: the mark was given to all its responses.
"""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from grading.language.symbols import normalise_keeping_symbols

revision = "0004"
down_revision = "0003"

_ANSWERS = "SELECT id, exam_id, item_id, text FROM answers ORDER BY id"
_SPELLINGS = """
    SELECT answer_id, response FROM responses WHERE response != '[erased]'
    GROUP BY answer_id, response ORDER BY min(id)
"""
_MARKED = """
    SELECT answer_id FROM decisions WHERE score IS NOT NULL AND response_id IS NULL
    AND id NOT IN (SELECT undoes_id FROM decisions WHERE undoes_id IS NOT NULL)
"""
# An appeal follows its response. A flag, a comment or a skip follows the first in its sitting, as a card shows it.
_FOLLOW_RESPONSES = """
    UPDATE decisions SET answer_id = coalesce((
        SELECT r.answer_id FROM responses r JOIN answers a ON a.id = r.answer_id
        WHERE decisions.answer_id IN (a.id, a.split_from) AND r.sitting_id = decisions.sitting_id
        AND r.id = coalesce(decisions.response_id, r.id) ORDER BY r.id LIMIT 1
    ), answer_id)
    WHERE answer_id IN (SELECT split_from FROM answers)
"""


def upgrade() -> None:
    op.add_column("answers", sa.Column("other_texts", sa.JSON))
    op.add_column("answers", sa.Column("split_from", sa.Integer))
    db = op.get_bind()
    run = db.exec_driver_sql
    spellings: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for answer_id, response in run(_SPELLINGS):
        spellings[answer_id][normalise_keeping_symbols(response)].append(response)
    answers, marked = run(_ANSWERS).all(), set(run(_MARKED).scalars())
    taken = {tuple(answer[1:]) for answer in answers}
    for answer_id, exam_id, item_id, old in answers:
        # A spelling whose new text belongs to another answer stays where it is, with its marks.
        texts = [
            text for text in spellings[answer_id] if text == old or (exam_id, item_id, text) not in taken
        ]
        if texts in ([], [old]):
            continue
        taken.update((exam_id, item_id, text) for text in texts)
        first, *others = texts
        run("UPDATE answers SET text = ? WHERE id = ?", (first, answer_id))
        if others and answer_id in marked:
            run("UPDATE answers SET other_texts = ? WHERE id = ?", (json.dumps(others), answer_id))
        else:
            for text in others:
                _split_off(db, answer_id, text, spellings[answer_id][text])
    run(_FOLLOW_RESPONSES)


def _split_off(db: sa.Connection, answer_id: int, text: str, spellings: list[str]) -> None:
    run = db.exec_driver_sql
    new_id = run(
        "INSERT INTO answers (exam_id, item_id, text, split_from) "
        "SELECT exam_id, item_id, ?, id FROM answers WHERE id = ?",
        (text, answer_id),
    ).lastrowid
    for table in ("responses", "history"):
        moving = f"UPDATE {table} SET answer_id = ? WHERE answer_id = ? AND response = ?"
        run(moving, [(new_id, answer_id, spelling) for spelling in spellings])
    copied = ", ".join(row.name for row in run("PRAGMA table_info(predictions)") if row.name != "answer_id")
    run(
        f"INSERT INTO predictions (answer_id, {copied}) SELECT ?, {copied} FROM predictions WHERE answer_id = ?",
        (new_id, answer_id),
    )
