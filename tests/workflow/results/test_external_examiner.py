import io

import pytest
from pypdf import PdfReader

from grading.common.errors import UserError
from grading.workflow.exams import exams
from grading.workflow.results import external_examiner, releases, standings
from tests.support import keys
from tests.support.exams import make_exam
from tests.workflow import cohort

HOSTILE = '<b>#read("x")</b> 5*3*2'
WROTE = {
    "Roll-01": ("Alder Quill", "insulin", "lv", "yes"),
    "Roll-02": ("Birch Wren", "insulin", "lv", "no"),
    "Roll-03": ("Cedar Aorta", "insulin", "aorta", "no"),
    "Roll-04": ("Damson Lark", "Damson here (roll-04) next to Roll-01", HOSTILE, "no"),
}


@pytest.fixture
def sitting():
    """The totals are 3, 2, 1 and 0."""
    lines = [
        f'{who},{name},Q{number},"{text.replace(chr(34), chr(34) * 2)}"\n'
        for who, (name, *texts) in WROTE.items()
        for number, text in enumerate(texts, 1)
    ]
    exam = make_exam(text="examinee_id,Known as,item_id,response\n" + "".join(lines))
    keys.replace_key(exam, cohort.KEY.assign(question=cohort.KEY["item_id"] + " asks what?"))
    sitting = exams.sittings(exam)[0]
    for text in WROTE["Roll-04"][1:3]:
        cohort.give(sitting, text, 0, why="Damson again")
    standings.change_standard(sitting, pass_mark=1, margin=0, why="Roll-03 is borderline")
    return sitting


def whose(sitting, shown):
    bands = external_examiner.sample(shown)
    return {
        band: [external_examiner.examinee_of(sitting, s.code.lower()) for s in bands[band]] for band in bands
    }


def test_the_file_has_whole_scripts_and_names_nobody(sitting):
    made = external_examiner.sample_file(standings.current(sitting))
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(made)).pages]
    assert "Q2 asks what?" in pages[0] and "aspirin" in pages[0]
    assert "(borderline): 1 of 3, pass" in pages[-2] and "aorta" in pages[-2]
    assert HOSTILE in pages[-1] and "[examinee] here ([examinee]) next to [examinee]" in pages[-1]
    for private in ("roll-", "alder", "birch", "cedar", "damson"):
        assert private not in " ".join(pages).lower()


def test_staff_can_tell_whose_a_script_is_even_after_marks_change(sitting):
    released = standings.released(sitting, releases.release(sitting, waiver="Formative"))
    expected = {"Top": ["Roll-01"], "Middle": ["Roll-02"], "Borderline": ["Roll-03"], "Fails": ["Roll-04"]}
    assert whose(sitting, standings.current(sitting)) == expected
    first = external_examiner.sample(released)["Top"][0].code
    standings.change_standard(sitting, pass_mark=3)
    assert whose(sitting, released) == expected
    assert external_examiner.examinee_of(sitting, f"Script {first}") == "Roll-01"
    with pytest.raises(UserError, match="No script"):
        external_examiner.examinee_of(sitting, "Roll-01")


def test_tied_scripts_are_always_the_same_ones_and_not_the_first_in_the_file():
    exam, sitting = cohort.unscored({f"E{number:02}": ["insulin"] for number in range(60)})
    keys.replace_key(exam, cohort.KEY.head(2))
    standings.change_standard(sitting, pass_mark=1)
    once, again = (whose(sitting, standings.current(sitting)) for _ in range(2))
    assert once == again
    assert max(who for band in once.values() for who in band) > "E10"


def test_there_is_no_sample_until_every_result_is_known():
    _, sitting = cohort.unscored()
    with pytest.raises(UserError, match="pass mark"):
        external_examiner.sample(standings.current(sitting))
    standings.change_standard(sitting, pass_mark=1)
    with pytest.raises(UserError, match="Finish marking the scripts of 5 examinees"):
        external_examiner.sample(standings.current(sitting))


def test_verdicts_are_kept_with_the_results_that_they_are_on(sitting):
    external_examiner.record_verdict(standings.current(sitting), "The external", "Look at Roll-03 again.")
    released = standings.released(sitting, releases.release(sitting, waiver="Formative"))
    with pytest.raises(UserError, match="name and their words"):
        external_examiner.record_verdict(released, "The external", " ")
    external_examiner.record_verdict(released, "The external", "Sound.")
    assert [(each.source, each.words) for each in external_examiner.verdicts(released)] == [
        ("The external, on unreleased results with a pass mark of 1", "Look at [examinee] again."),
        ("The external, on release 1", "Sound."),
    ]
