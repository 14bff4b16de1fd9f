import numpy as np
import pytest

from grading.evaluation.sequential import BAD, GOOD, RISK, BlindCheckVerdict, verdict


def share_with(outcome, error_rate, limit):
    draws = np.random.default_rng(0).random((2000, int(40 / limit))) < error_rate
    return np.mean([verdict(wrong, limit).within_limit is outcome for wrong in draws])


@pytest.mark.parametrize("limit", [0.02, 0.1])
def test_a_machine_at_the_limit_is_seldom_passed_or_failed_however_often_one_looks(limit):
    allowed = RISK + 2 * np.sqrt(RISK * (1 - RISK) / 2000)
    assert share_with(True, limit, limit) <= allowed
    assert share_with(False, limit, limit) <= allowed


def test_a_clearly_good_or_bad_machine_gets_its_verdict():
    assert share_with(True, GOOD * 0.05, 0.05) > 0.97
    assert share_with(False, BAD * 0.05, 0.05) > 0.95


def test_flawless_checks_needed_match_a_worked_example():
    """ln 20 / ln (0.995 / 0.98) is 197.2."""
    assert verdict(np.zeros(0, bool), 0.02) == BlindCheckVerdict(None, 198)


@pytest.mark.parametrize("so_far", [[], [True], [False] * 30 + [True, True]])
def test_the_checks_still_needed_are_exactly_enough(so_far):
    more = verdict(np.array(so_far, bool), 0.05).more
    assert verdict(np.array(so_far + [False] * (more - 1)), 0.05) == BlindCheckVerdict(None, 1)
    assert verdict(np.array(so_far + [False] * more), 0.05) == BlindCheckVerdict(True, 0)


def test_checking_on_does_not_overturn_a_failure():
    assert verdict(np.array([True] * 4 + [False] * 5000), 0.05).within_limit is False
