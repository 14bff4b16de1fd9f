"""acta-untuned on MIND-CA, by the children's age and gender."""

from pathlib import Path

from grading.evaluation import fairness
from grading.files import read_responses
from grading.model.fitted import Model
from grading.policy.thresholds import decide
from grading.reports import figures
from grading.values.settings import MINILM, Settings
from grading.workflow.models import batch

ATTRIBUTES = ["age", "gender"]


def run(data: Path, seed: int) -> dict[str, float | str]:
    train, test = (read_responses(data / "mindca" / name).responses for name in ("train.csv", "test.csv"))
    test = test.dropna(subset="score").reset_index(drop=True)
    model = Model.fit(train, "acta-untuned", settings=Settings(encoder=MINILM, seed=seed))
    rows = decide(batch.predict_held_out(model, test), batch.thresholds_for(model.name, None, guards=True))
    rows = rows.assign(machine=rows["score"], unmatched=rows["score"].isna())
    matched = rows[~rows["unmatched"]]

    found: dict[str, float | str] = {
        "unmatched": figures.share(fairness.share(rows["unmatched"], rows["examinee_id"])),
        "smd": figures.difference(fairness.standardised_mean_difference(matched)),
    }
    for attribute in ATTRIBUTES:
        groups = fairness.groups_of(test[attribute])
        for load in fairness.workload(fairness.withhold(rows.assign(group=groups))[0]):
            found[f"{attribute} {load.group}: examinees"] = load.examinees
            found[f"{attribute} {load.group}: unmatched"] = figures.share(load.unmatched)
        for group in fairness.accuracy(fairness.withhold(matched.assign(group=groups))[0]):
            name = f"{attribute} {group.group}"
            found[f"{name}: wrongly credited"] = figures.share(group.wrongly_credited)
            found[f"{name}: wrongly refused"] = figures.share(group.wrongly_refused)
            found[f"{name}: dsm"] = figures.difference(group.difference)
            found[f"{name}: flag"] = figures.flag(group.difference)
    return found
