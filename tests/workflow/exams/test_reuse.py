"""Starting an exam from earlier items: what it spares markers, and what it must not reveal."""

import zipfile
from dataclasses import replace

import pytest

from grading.common.errors import UserError
from grading.store.marks import Kind
from grading.store.office import backup_files
from grading.values.settings import LexiconEntry
from grading.workflow.access import rights
from grading.workflow.exams import exams, merges, reuse
from grading.workflow.marking import decisions, synonyms
from grading.workflow.models import materials
from grading.workflow.office import erasures, restoration, team
from grading.workflow.results import standings
from grading.workflow.schemes import drafts
from grading.workflow.schemes.phrases import ACCEPTED, NOTHING, Verdict
from tests.support import keys
from tests.support.exams import HEADER, add_sitting, make_exam, reading_of
from tests.support.team import ADMINISTRATOR, answer
from tests.workflow.office.rich import holders
from tests.workflow.schemes.phrase_paper import (
    SCHEME,
    WROTE,
    phrase,
    sat,
    say,
    scheme_of,
    scores_of,
    set_scheme,
)

OWN = ["trauma, zebrawood", "12", "quillwort"]


def mark(sitting, text, score, kind=Kind.MARK, who="First"):
    decisions.decide(sitting, [answer(sitting, text)], kind, score, who=who, why="As discussed")


def start(*chosen, name="Resit"):
    exam_id = reuse.start_exam(name, chosen)
    return next(exam for exam in exams.all_exams() if exam.id == exam_id)


def csv_of(wrote, prefix="N"):
    rows = (
        f'{prefix}{n},{item},"{text}",\n' for item, texts in wrote.items() for n, text in enumerate(texts)
    )
    return HEADER + "".join(rows)


def resit(earlier, name="Resit", **wrote):
    exam = start(*((earlier, item_id) for item_id in wrote), name=name)
    return exam, add_sitting(exam, csv_of(wrote))


@pytest.fixture
def earlier():
    """Only E6 wrote "zebrawood" and "quillwort", and a marker has decided both."""
    exam, sitting = sat({item: [*texts, own] for (item, texts), own in zip(WROTE.items(), OWN, strict=True)})
    say(sitting, phrase(sitting, "booze"), Verdict(("alcohol",)))
    say(sitting, phrase(sitting, "zebrawood"), Verdict(("gallstones",)))
    say(sitting, phrase(sitting, "stress"), NOTHING)
    say(sitting, phrase(sitting, "mmol/L", "Gap"), ACCEPTED, item_id="Gap")
    mark(sitting, "banana smoothie", 0)
    mark(sitting, "quillwort", 1)
    return exam, sitting


def test_earlier_marks_and_wordings_score_the_new_cohort_and_nothing_else_does(earlier):
    _, sitting = resit(
        earlier[0],
        Causes=["alcohol, stress", "trauma, Booze", "scorpion"],
        Gap=["11.5 mmol/L", "12 litres", "12"],
        Drug=["Banana  smoothie", "quillwort", "mango"],
    )
    assert [scores_of(sitting, item) for item in WROTE] == [[1, 2, None], [1, None, 1], [0, 1, None]]
    now = standings.current(sitting)
    carried = now.rows.set_index("response").loc["quillwort"]
    assert carried["reason"] == 'A person gave the same answer 1 in the earlier exam "Finals".'
    assert carried["status"] == "matched"
    assert list(now.totals["examinee_id"]) == ["N0", "N1", "N2"]

    mark(sitting, "quillwort", 0, Kind.OVERRULE)
    late = reading_of(csv_of({"Causes": ["zebrawood"]}, "Late"))
    merges.merge(sitting, late, merges.compare(sitting, late))
    assert (scores_of(sitting, "Drug"), scores_of(sitting, "Causes")[-1]) == ([0, 0, None], 1)
    assert scores_of(earlier[1], "Drug")[-1] == 1


def test_a_mark_in_doubt_is_asked_again(earlier):
    exam, sitting = earlier
    mark(sitting, "banana smoothie", 1, Kind.SECOND, who="Second")
    mark(sitting, "quillwort", None, Kind.FLAG)
    mark(sitting, "calcium gluconate", 0, Kind.OVERRULE)
    _, new = resit(exam, Drug=["banana smoothie", "quillwort", "calcium gluconate"])
    assert scores_of(new, "Drug") == [None] * 3
    assert "The scheme says otherwise" in standings.current(new).rows["reason"].iloc[-1]


def test_earlier_marks_outlast_a_new_wording_but_not_other_full_marks(earlier):
    exam, sitting = resit(earlier[0], Drug=["quillwort", "calcium chloride"])
    keys.set_entry(exam, "Drug", "calcium chloride", 1)
    assert scores_of(sitting, "Drug") == [1, 1]
    set_scheme(exam, "item_id,response,score,max_score\nDrug,calcium gluconate,2,2\n")
    assert scores_of(sitting, "Drug") == [None, None]


def test_nothing_comes_from_an_exam_whose_scheme_has_changed_since(earlier):
    exam = start((earlier[0], "Drug"))
    set_scheme(earlier[0], SCHEME.replace("calcium gluconate", "insulin"))
    assert scores_of(add_sitting(exam, csv_of({"Drug": ["quillwort"]})), "Drug") == [None]


def test_an_item_that_is_reused_again_keeps_the_marks_of_both_exams(earlier):
    second, sitting = resit(earlier[0], Drug=["mango", "quillwort"])
    mark(sitting, "mango", 1)
    mark(sitting, "quillwort", 0, Kind.OVERRULE)
    _, third = resit(second, "Third", Drug=["mango", "quillwort", "banana smoothie"])
    assert scores_of(third, "Drug") == [1, 0, 0]


def test_an_item_with_only_uploaded_marks_keeps_its_full_marks_and_shows_its_difficulty():
    old = make_exam(text=HEADER + "A,Q1,both,2\nB,Q1,one,1\nC,Q1,none,0\nD,Q1,both,2\nE,Q1,unmarked,\n")
    (offered,) = reuse.items_on_offer(old).itertuples()
    assert (offered.difficulty, offered.scored, offered.responses, offered.marked) == (5 / 8, 4, 5, 3)
    _, sitting = resit(old, Q1=["one", "both"])
    assert scores_of(sitting, "Q1") == [1, 2]
    assert list(standings.current(sitting).items["full_marks"]) == [2]


def test_an_answer_that_a_marker_called_dangerous_is_flagged_again(earlier):
    exam, sitting = earlier
    decisions.decide(
        sitting, [answer(sitting, "banana smoothie now")], Kind.MARK, 0, who="First", dangerous=True
    )
    _, new = resit(exam, Drug=["give banana smoothie now", "calcium gluconate"])
    assert list(standings.current(new).rows["critical"]) == ["banana smoothie now", ""]


def test_the_new_exam_and_its_backup_hold_nothing_of_the_earlier_cohort(earlier, tmp_path):
    synonyms.confirm(earlier[1], answer(earlier[1], "quillwort"), "calcium gluconate", who="First")
    exam, _ = resit(earlier[0], Causes=["booze"], Drug=["banana smoothie"])
    with zipfile.ZipFile(backup_files.write(exam_id=exam.id).file) as backup:
        held = b"".join(map(backup.read, backup.namelist()))
    assert b"booze" in held
    assert [
        text for text in (b"zebrawood", b"quillwort", b"smoothie now", b"As discussed") if text in held
    ] == []

    team.add(exam, ADMINISTRATOR.address, rights.Role.ADMINISTRATOR)
    with rights.acting_as(ADMINISTRATOR):
        with pytest.raises(UserError, match="no role"):
            reuse.items_on_offer(earlier[0])
        with pytest.raises(UserError, match="site administrator"):
            start((exam, "Drug"), name="Another")


@pytest.mark.parametrize("erase", [erasures.delete_exam, lambda exam: erasures.erase_examinee(exam, "E6")])
def test_an_erasure_leaves_no_copy_and_changes_no_score(earlier, erase):
    exam, sitting = resit(earlier[0], Causes=["booze"], Drug=["banana smoothie"])
    erase(earlier[0])
    assert holders("zebrawood") == holders("quillwort") == set()
    assert scores_of(sitting, "Causes") + scores_of(sitting, "Drug") == [1, 0]
    later = add_sitting(exam, csv_of({"Causes": ["zebrawood"], "Drug": ["quillwort"]}), "Later")
    assert scores_of(later, "Causes") + scores_of(later, "Drug") == [None, None]


def test_a_wording_that_came_over_goes_with_the_new_examinee_who_wrote_it(earlier):
    exam, sitting = resit(earlier[0], Causes=["zebrawood", "trauma"], Drug=["quillwort", "mango"])
    erasures.delete_exam(earlier[0])
    erasures.erase_examinee(exam, "N0")
    assert holders("zebrawood") == holders("quillwort") == set()
    assert scores_of(sitting, "Causes") + scores_of(sitting, "Drug") == [1, 1, 1, None]


def test_the_earlier_exam_is_found_after_a_restore(earlier):
    exam = start((earlier[0], "Drug"))
    restoration.restore(restoration.plan(backup_files.write(exam_id=earlier[0].id).file, beside=True))
    erasures.delete_exam(earlier[0])
    assert scores_of(add_sitting(exam, csv_of({"Drug": ["quillwort"]})), "Drug") == [1]


def test_items_of_one_name_keep_their_own_scheme_and_lexicon_when_a_file_swaps_them():
    olds = []
    for name, right in [("Heart", "mitral incompetence"), ("Vessels", "myocardial infarction")]:
        old = make_exam(name, f"examinee_id,item_id,question,response\nA,Q1,{name}?,{right}\n")
        set_scheme(old, f"item_id,response\nQ1,{right}\n")
        materials.save_lexicon(old, [LexiconEntry(right, f"the {name} one")])
        olds.append((old, "Q1"))
    exam = start(*olds)
    assert exams.questions(exam) == {"Q1": "Heart?", "Q1 (2)": "Vessels?"}
    item = drafts.current(exam).items["Q1"]
    drafts.change(exam, item, replace(item, topic="Valves"))

    rows = ["Q1,Vessels?,the Vessels one", "Q2,heart?,the Heart one", "Q3,New?,the Heart one"]
    text = "examinee_id,item_id,question,response\n" + "".join(f"N,{row}\n" for row in rows)
    proposal = reuse.propose_matches(exam, reading_of(text).responses)
    assert (proposal.matches, proposal.is_certain) == ({"Q1": "Q2", "Q1 (2)": "Q1"}, False)
    with pytest.raises(UserError, match="matched with two items"):
        reuse.match_items(exam, dict.fromkeys(proposal.matches, "Q3"), proposal.candidates)
    reuse.match_items(exam, proposal.matches, proposal.candidates)
    assert reuse.propose_matches(exam, reading_of(text).responses).is_certain
    sitting = add_sitting(exam, text)
    assert [scores_of(sitting, item_id) for item_id in ("Q1", "Q2", "Q3")] == [[1], [1], [None]]
    assert drafts.current(exam).items["Q2"].topic == "Valves"


def test_an_item_that_is_not_in_the_file_gives_up_its_name_and_counts_in_no_total(earlier):
    exam = start((earlier[0], "Drug"), (earlier[0], "Gap"))
    reuse.match_items(exam, {"Drug": "", "Gap": "Q2"}, ["Drug", "Q2"])
    sitting = add_sitting(exam, csv_of({"Drug": ["calcium gluconate"], "Q2": ["12 mmol/L"]}))
    assert scores_of(sitting, "Drug") + scores_of(sitting, "Q2") == [None, 1]
    assert set(standings.current(sitting).items["item_id"]) == {"Drug", "Q2"}
    assert set(scheme_of(sitting)["item_id"]) == {"Drug (2)", "Q2"}
