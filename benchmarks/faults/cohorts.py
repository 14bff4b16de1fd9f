"""Generated sittings, in which no two responses are the same."""

import random
import uuid

from grading import files
from grading.files import Reading
from grading.workflow.exams import exams
from grading.workflow.exams.exams import Exam
from grading.workflow.results import standings

ITEMS = 5
_WORDS = ("acute", "chronic", "left", "right", "renal", "cardiac", "failure", "infection", "artery", "vein")


def cohort(examinees: int, chance: random.Random, *, marked: bool) -> Reading:
    tag = uuid.UUID(int=chance.getrandbits(128)).hex[:8]
    lines = ["examinee_id,item_id,response,score"]
    for number in range(examinees):
        for item in range(ITEMS):
            words = chance.sample(_WORDS, 4)
            score = int("renal" in words) if marked else ""
            lines.append(f"{tag}-{number},Q{item},{' '.join(words)} {tag} {number},{score}")
    return files.understand(files.read_table("cohort.csv", "\n".join(lines).encode()))


def marked_exam(name: str, examinees: int, chance: random.Random) -> Exam:
    upload = cohort(examinees, chance, marked=True)
    exam_id = exams.create_exam(name, upload, sitting_name="Marked", file_name="cohort.csv")
    exam = next(exam for exam in exams.all_exams() if exam.id == exam_id)
    standings.change_standard(exams.sittings(exam)[0], pass_mark=2)
    return exam
