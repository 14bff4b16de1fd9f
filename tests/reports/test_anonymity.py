import pytest

from grading.reports.anonymity import hide_identifiers, hider

IDENTIFIERS = ["S1", "S10", "7", "LV", "20240017", "a.b+c@school.example"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Appeal by s10, and S1.", "Appeal by [examinee], and [examinee]."),
        ("I am 20240017 (a.b+c@school.example)", "I am [examinee] ([examinee])"),
        ("Student no. 7 appealed item 7", "Student no. [examinee] appealed item 7"),
        ("7 mg into the LV, S100", "7 mg into the LV, S100"),
    ],
)
def test_identifiers_are_hidden_and_answers_are_not(text, shown):
    assert hide_identifiers(IDENTIFIERS, text) == hider(IDENTIFIERS)(text) == shown
