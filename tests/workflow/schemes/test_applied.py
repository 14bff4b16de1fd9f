"""What is kept of a scheme that has been applied to a sitting."""

import gc
import weakref

import pytest

from grading.store.database.transactions import reading
from grading.workflow.schemes import applied
from tests.workflow.schemes.phrase_paper import SCHEME, sat, set_scheme

pytestmark = pytest.mark.usefixtures("home")


def by_item(sitting):
    with reading() as db:
        return applied.by_item(db, sitting)


def test_a_change_to_one_item_leaves_the_others_as_they_are_and_lets_old_schemes_go():
    exam, sitting = sat()
    unchanged, first = by_item(sitting)["Gap"], weakref.ref(by_item(sitting)["Drug"])
    for wording in ("insulin", "salbutamol", "dialysis"):
        set_scheme(exam, f"{SCHEME}Drug,,{wording},0,1,,False,\n")
        assert by_item(sitting)["Drug"].judge(wording).prediction.suggested_score == 0
        assert by_item(sitting)["Gap"] is unchanged
    gc.collect()
    assert first() is None
