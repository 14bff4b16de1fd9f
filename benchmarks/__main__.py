"""python -m benchmarks NAME --data FOLDER [--seed N] [--model NAME] [--device KIND] [--json]"""

import argparse
import importlib
import json
from pathlib import Path

from grading.common.errors import UserError
from grading.scorers import SCORERS
from grading.training.device_choice import choose_for_this_process

ON_DATA = [
    "assurance",
    "trust",
    "explanations",
    "training",
    "classifier",
    "adaptation",
    "words",
    "fairness",
    "marking",
    "paper",
    "scoring",
]
GENERATED = ["faults", "scale", "dashboard", "device", "growth", "locks", "bank"]
MODELS = {"adaptation": ["bert", "dapt"], "scale": list(SCORERS)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("name", choices=ON_DATA + GENERATED)
    parser.add_argument("--data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print one flat JSON object")
    parser.add_argument("--model", help="for adaptation: only bert or dapt; for scale: the model to train")
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"], help="by default, a GPU if there is one")
    arguments = parser.parse_args()
    choose_for_this_process(arguments.device)
    if arguments.name in ON_DATA and not arguments.data:
        parser.error(f"{arguments.name} needs --data")
    options: dict[str, object] = {}
    if arguments.model:
        if arguments.model not in MODELS.get(arguments.name, ()):
            parser.error(f"{arguments.name} cannot be run with --model {arguments.model}")
        options = {"model": arguments.model} if arguments.name == "scale" else {"names": [arguments.model]}
    try:
        benchmark = importlib.import_module(f"benchmarks.{arguments.name}")
        figures = benchmark.run(arguments.data, arguments.seed, **options)
    except UserError as error:
        parser.exit(2, f"{error}\n")
    if arguments.json:
        print(json.dumps(figures))
    else:
        width = max(map(len, figures))
        print("\n".join(f"{name:{width}}  {value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
