"""A short run of `python -m benchmarks scale`, and the exams that it generates."""

import subprocess
import sys
from contextlib import nullcontext

from benchmarks import locks, scale
from benchmarks.support import generated
from benchmarks.support.memory import family_peak_gb
from grading.language.normalising import normalise


def test_new_answers_keep_coming_and_marks_follow_the_text():
    small, large = (generated.responses(examinees, items=5) for examinees in (500, 5000))
    few, many = (len(rows.drop_duplicates(["item_id", "response"])) for rows in (small, large))
    assert 4 * few < many < 0.3 * len(large)
    usual = large.groupby(["item_id", "response"])["score"].transform("median")
    assert 0.99 < (large["score"] == usual).mean() < 1
    assert small.equals(generated.responses(500, items=5))


def test_no_two_responses_to_the_one_item_are_alike():
    assert generated.one_item(2000)["response"].map(normalise).nunique() == 2000


def test_memory_counts_a_process_and_its_workers():
    worker = "held = b'x' * 200_000_000; print(flush=True); input()"
    head = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {worker!r}])"
    with subprocess.Popen(
        [sys.executable, "-c", head], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        peak = family_peak_gb(process.pid, until=iter([False, True]).__next__)
        process.communicate(b"\n")
    assert 0.2 < peak < 0.3


def test_a_small_exam_goes_from_upload_to_download(tmp_path, monkeypatch):
    waits = map(locks.Wait, [0.1, 0.3, 0.2])
    monkeypatch.setattr(scale, "longest_wait", lambda: nullcontext(next(waits)))
    scale.write_exam(generated.responses(20, items=3), tmp_path, 0)
    figures = scale.whole_job(tmp_path, "exact", 0)
    assert 0 < figures["left_for_people"] < figures["responses"] == 60
    assert "export_excel_seconds" in figures
    assert figures["longest_lock_s"] == figures["add_marks_lock_s"] == 0.3
    assert figures["scored"] + figures["left_for_people"] == figures["unmarked"]
    assert figures["agreeing"] == figures["scored"] > 0


def test_the_scheme_credits_only_what_the_marks_do():
    usual = generated.responses(500, items=5).groupby(["item_id", "response"])["score"].median()
    credited = generated.scheme(items=5).query("score > 0").set_index(["item_id", "response"])
    assert usual[credited.index].tolist() == [1] * 10
