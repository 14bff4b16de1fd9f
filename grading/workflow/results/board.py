"""The report to an exam board: what it says of a sitting's standings, now or as released."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from grading.evaluation import items
from grading.evaluation.fairness import FLAG_ABOVE, Share, share
from grading.evaluation.topics import FEWEST_ITEMS
from grading.evaluation.totals import COUNTS, FAIL, OPEN, PASS
from grading.evaluation.tradeoff import Figures
from grading.policy.thresholds import MATCHED
from grading.reports import anonymity, page, pdf
from grading.reports.histogram import Histogram, histogram
from grading.store import exams, history
from grading.store.database import schema
from grading.store.database.transactions import reading
from grading.store.exams import Sitting
from grading.store.guarantees import GuaranteeTest
from grading.store.policies import Policy
from grading.store.releases import Release
from grading.workflow.access.rights import Role, needs
from grading.workflow.marking import blind_check, second_marking
from grading.workflow.marking.blind_check import MachineComparison
from grading.workflow.marking.second_marking import MarkerPair
from grading.workflow.policies import guarantees, thresholds
from grading.workflow.results import dangers, external_examiner, fairness, markers, releases, standard_setting
from grading.workflow.results.external_examiner import Verdict
from grading.workflow.results.fairness import Breakdown
from grading.workflow.results.standard_setting import HowSet
from grading.workflow.results.standings import Standings
from grading.workflow.schemes import applied

_OTHER_THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_MOST_ERRORS = 15
_MOST_WRONG_ANSWERS = 3
_FEWEST_GIVING_A_WRONG_ANSWER = 2


@dataclass(frozen=True, eq=False)
class ResultFigures:
    examinees: int
    pass_mark: float | None
    possible: float
    outcomes: list[tuple[str, int]]
    totals: pd.Series
    """The totals that are complete."""
    reliability: float
    sem: float
    chart: Histogram | None
    margin: float
    margin_is_kept: bool
    """Whether the margin is from before an appeal, and so no longer this `sem`."""
    at_risk: int
    unchecked: int
    """How many machine scores the results of those `at_risk` rest on."""


@dataclass(frozen=True)
class Agreement:
    source: str
    agreed: Share
    wrongly_credited: Share
    wrongly_refused: Share
    unmatched: Share | None
    """The share left for a human; None for a sample, which is drawn from machine scores only."""
    overturned: int
    """Machine scores that the marker agreed with, and that a later decision changed."""


@dataclass(frozen=True)
class Errors:
    """The machine's errors among the responses that have both its score and a mark."""

    reviewed: int
    credited: int
    refused: int
    distinct: int
    commonest: list[Any]
    """Rows of item_id, response, suggested_score, mark and responses."""


@dataclass(frozen=True)
class DangerousAnswers:
    count: int
    examinees: int
    unconfirmed: int
    """How many more responses are flagged. Only a draft can have any."""
    listed: list[Any]
    """Rows of `dangers.confirmed`: the one place where the report names examinees."""


@dataclass(frozen=True)
class ThresholdChoice:
    """What the policy's threshold was chosen from."""

    why: str
    source: str
    options: list[Figures]
    """The held-out figures of the policy's threshold and of others; empty if nobody was held out."""


@dataclass(frozen=True, eq=False)
class BoardReport:
    exam: str
    sitting: Sitting
    made_at: datetime
    release: Release | None
    changes: str
    """What changed since the release before; empty if there is none."""
    unfinished: list[str]
    results: ResultFigures
    how_set: HowSet | None
    verdicts: list[Verdict]
    topics: list[Any]
    """Rows of `TopicScores.cohort`."""
    severities: list[Any]
    """Rows of `markers.severities`."""
    remarks: list[Any]
    """Rows of `markers.remarks`."""
    dangers: DangerousAnswers
    responses: int
    statuses: dict[str, int]
    policy: Policy | None
    choice: ThresholdChoice | None
    guarantee: GuaranteeTest | None
    checks: list[Agreement]
    pairs: list[MarkerPair]
    errors: Errors
    items: list[Any]
    """Rows of `Standings.items`, with the columns of `items.analyse`."""
    wrong_answers: list[Any]
    """Rows of `items.commonest_wrong`."""
    fairness: list[Breakdown]


@needs(Role.ADMINISTRATOR)
def report(standings: Standings) -> bytes:
    """One HTML file that needs nothing else, and prints on A4."""
    return render(gather(standings))


@needs(Role.ADMINISTRATOR)
def report_as_pdf(standings: Standings) -> bytes:
    return pdf.as_pdf(report(standings))


def render(board: BoardReport) -> bytes:
    return page.render("board.html", board=board, flag_above=FLAG_ABOVE, fewest_items=FEWEST_ITEMS)


def analysed_items(standings: Standings) -> pd.DataFrame:
    by_item = standings.items.set_index("item_id")
    weights = by_item["weight"].where(by_item["treatment"] == COUNTS, 0)
    return standings.items.join(items.analyse(standings.rows, by_item["full_marks"], weights), on="item_id")


@needs(Role.ADMINISTRATOR)
def gather(standings: Standings) -> BoardReport:
    sitting, policy, release, rows = standings.sitting, standings.policy, standings.release, standings.rows
    with reading() as db:
        exam = next(exam for exam in exams.all_exams(db) if exam.id == sitting.exam_id)
        meanings = applied.on_sitting(db, sitting).predictions["meaning"]
    hide = anonymity.hider(rows["examinee_id"].unique().tolist())
    full_marks = standings.items.set_index("item_id")["full_marks"]
    alike = rows.assign(answer_id=rows["answer_id"].map(meanings).fillna(rows["answer_id"]))
    wrong = items.commonest_wrong(
        alike, full_marks, most=_MOST_WRONG_ANSWERS, fewest=_FEWEST_GIVING_A_WRONG_ANSWER
    )
    changes, remarks = releases.since_release_before(standings), markers.remarks(standings)
    return BoardReport(
        exam=exam.name,
        sitting=sitting,
        made_at=schema.now(),
        release=release and replace(release, why=hide(release.why), waiver=hide(release.waiver)),
        changes=changes.summary if changes else "",
        unfinished=list(releases.unfinished(standings).values()),
        results=_results(standings),
        how_set=standard_setting.how_set(standings),
        verdicts=external_examiner.verdicts(standings),
        topics=list(standings.topics.cohort.itertuples()),
        severities=list(markers.severities(standings).itertuples()),
        remarks=_quoted(remarks.assign(why=remarks["why"].map(hide)), hide),
        dangers=_dangers(rows, hide),
        responses=len(rows),
        statuses=standings.statuses,
        policy=policy,
        choice=_choice(policy, hide) if policy else None,
        guarantee=guarantees.guarantee(policy.model, policy.thresholds) if policy else None,
        checks=[_agreement(comparison, rows) for comparison in blind_check.comparisons(standings)],
        pairs=second_marking.agreement(standings),
        errors=_errors(rows, hide),
        items=list(analysed_items(standings).itertuples()),
        wrong_answers=_quoted(wrong, hide),
        fairness=fairness.break_down(standings, fairness.attributes(standings)),
    )


def _choice(policy: Policy, hide: Callable[[str], str]) -> ThresholdChoice:
    with reading() as db:
        why = history.explanation(db, policy.model.exam_id, policy.number)
    trial, rules = thresholds.trial(policy.model), policy.thresholds
    compared = sorted({*_OTHER_THRESHOLDS, rules.overall}) if len(trial.rows) else []
    return ThresholdChoice(
        hide(why), trial.source, [trial.figures(replace(rules, overall=each)) for each in compared]
    )


def _results(standings: Standings) -> ResultFigures:
    pass_mark, totals = standings.standard.pass_mark, standings.totals
    complete, counts = totals["total"].dropna(), totals["result"].value_counts()
    words = {PASS: "Pass", FAIL: "Fail"} | ({OPEN: "Could go either way"} if OPEN in counts else {})
    return ResultFigures(
        examinees=len(totals),
        pass_mark=pass_mark,
        possible=standings.possible,
        outcomes=[] if pass_mark is None else [(said, int(counts.get(r, 0))) for r, said in words.items()],
        totals=complete,
        reliability=standings.reliability,
        sem=standings.sem,
        chart=histogram(complete.to_numpy(float), pass_mark) if len(complete) else None,
        margin=standings.margin,
        margin_is_kept=standings.margin != standings.fresh_margin,
        at_risk=int(standings.at_risk.sum()),
        unchecked=len(standings.unchecked),
    )


def _dangers(rows: pd.DataFrame, hide: Callable[[str], str]) -> DangerousAnswers:
    found = dangers.confirmed(rows)
    return DangerousAnswers(
        len(found), found["examinee_id"].nunique(), len(dangers.unconfirmed(rows)), _quoted(found, hide)
    )


def _agreement(comparison: MachineComparison, rows: pd.DataFrame) -> Agreement:
    asked = comparison.rows
    scored = asked.dropna(subset="machine")
    final = scored["response_id"].map(rows.set_index("response_id")["score"])
    return Agreement(
        comparison.source,
        comparison.agreed,
        share(scored["machine"] > scored["mark"], scored["examinee_id"]),
        share(scored["machine"] < scored["mark"], scored["examinee_id"]),
        None if comparison.is_sample else share(asked["machine"].isna(), asked["examinee_id"]),
        int(((scored["machine"] == scored["mark"]) & (final != scored["mark"])).sum()),
    )


def _errors(rows: pd.DataFrame, hide: Callable[[str], str]) -> Errors:
    both = rows[(rows["machine_status"] == MATCHED) & rows["mark"].notna()]
    excess = both["suggested_score"] - both["mark"]
    distinct = (
        both[excess != 0]
        .groupby(["item_id", "answer_id", "suggested_score", "mark"], sort=False, as_index=False)
        .agg(response=("response", "first"), responses=("response", "size"))
        .sort_values("responses", ascending=False, kind="stable")
    )
    commonest = _quoted(distinct.head(_MOST_ERRORS), hide)
    return Errors(len(both), int((excess > 0).sum()), int((excess < 0).sum()), len(distinct), commonest)


def _quoted(answers: pd.DataFrame, hide: Callable[[str], str]) -> list[Any]:
    return list(answers.assign(response=answers["response"].map(hide)).itertuples())
