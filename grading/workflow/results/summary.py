"""A sitting in aggregate, which is all that a viewer gets: no response, and no row for an examinee."""

from dataclasses import dataclass, replace

import pandas as pd

from grading.common.cache import derived
from grading.common.errors import UserError
from grading.evaluation.fairness import FEWEST_EXAMINEES
from grading.evaluation.tradeoff import Figures
from grading.reports.histogram import Histogram, histogram
from grading.store.exams import Sitting
from grading.workflow.access.rights import Role, needs
from grading.workflow.policies import thresholds
from grading.workflow.results import board, releases, standings
from grading.workflow.results.standings import Standings

TOO_FEW = (
    f"Results are summarised once {FEWEST_EXAMINEES} examinees have a complete total. "
    "With fewer, a summary could give away one person's."
)
_WITHHELD = "(not shown)"


@dataclass(frozen=True, eq=False)
class ResultSummary:
    pass_mark: float | None
    possible: float
    outcomes: dict[str, int]
    """How many examinees have each result."""
    chart: Histogram
    """The histogram of the complete totals."""
    items: pd.DataFrame
    """`Standings.items`, with the columns of `items.analyse`."""


@dataclass(frozen=True, eq=False)
class Summary:
    release: int | None
    """The release's number; None for the sitting as it stands."""
    statuses: dict[str, int]
    """How many responses have each status."""
    examinees: int
    complete: int
    results: ResultSummary | None
    """The results are None while there are too few complete totals."""
    policy: str
    guards_version: int | None
    held_out: Figures | None
    """How the policy did on examinees that its model did not train on."""
    source: str


@needs(Role.VIEWER)
def of(sitting: Sitting, *, released: bool) -> Summary:
    """With `released`, it summarises the newest release if there is one."""
    return _summary(_standings(sitting, released))


@derived
def _summary(shown: Standings) -> Summary:
    policy = shown.policy
    trial = thresholds.trial(policy.model) if policy else None
    return Summary(
        release=shown.release.number if shown.release else None,
        statuses=shown.statuses,
        examinees=len(shown.totals),
        complete=int(shown.totals["total"].count()),
        results=_results(shown) if _has_enough(shown) else None,
        policy=policy.label if policy else "",
        guards_version=policy.guards_version if policy else None,
        held_out=trial.figures(policy.thresholds) if policy and trial and len(trial.rows) else None,
        source=trial.source if trial else "",
    )


@needs(Role.VIEWER)
def report(sitting: Sitting, *, released: bool) -> bytes:
    """The board's report, without the answers that it quotes or what people typed, apart from a waiver's reason."""
    shown = _standings(sitting, released)
    if not _has_enough(shown):
        raise UserError(TOO_FEW)
    whole = board.gather(shown)
    release = whole.release
    return board.render(
        replace(
            whole,
            release=release and replace(release, why=release.why and _WITHHELD),
            choice=whole.choice and replace(whole.choice, why=whole.choice.why and _WITHHELD),
            how_set=whole.how_set and replace(whole.how_set, reason=whole.how_set.reason and _WITHHELD),
            verdicts=[replace(verdict, words=_WITHHELD) for verdict in whole.verdicts],
            severities=[row._replace(Index=f"Marker {n}") for n, row in enumerate(whole.severities, 1)],
            remarks=[
                row._replace(response=_WITHHELD, who="A marker", why=row.why and _WITHHELD)
                for row in whole.remarks
            ],
            dangers=replace(whole.dangers, listed=[]),
            errors=replace(whole.errors, distinct=0, commonest=[]),
            wrong_answers=[answer._replace(response=_WITHHELD) for answer in whole.wrong_answers],
        )
    )


def _standings(sitting: Sitting, released: bool) -> Standings:
    made = releases.all_releases(sitting) if released else []
    return standings.released(sitting, made[0]) if made else standings.current(sitting)


def _has_enough(shown: Standings) -> bool:
    return bool(shown.totals["total"].count() >= FEWEST_EXAMINEES)


def _results(shown: Standings) -> ResultSummary:
    pass_mark = shown.standard.pass_mark
    return ResultSummary(
        pass_mark,
        shown.possible,
        {} if pass_mark is None else shown.totals["result"].value_counts().to_dict(),
        histogram(shown.totals["total"].dropna().to_numpy(float), pass_mark),
        board.analysed_items(shown),
    )
