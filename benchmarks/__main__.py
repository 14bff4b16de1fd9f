"""python -m benchmarks NAME --data FOLDER [--seed N] [--model bert|dapt] [--json]"""

import argparse
import importlib
import json
from pathlib import Path

from grading.errors import UserError

ON_DATA = ["assurance", "trust", "training", "classifier", "adaptation", "words", "fairness", "marking"]
GENERATED = ["faults"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("name", choices=ON_DATA + GENERATED)
    parser.add_argument("--data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print one flat JSON object")
    parser.add_argument("--model", choices=["bert", "dapt"], help="for adaptation: only this one of the two")
    arguments = parser.parse_args()
    if arguments.name in ON_DATA and not arguments.data:
        parser.error(f"{arguments.name} needs --data")
    if arguments.model and arguments.name != "adaptation":
        parser.error("--model is only for the adaptation benchmark")
    options = {"names": [arguments.model]} if arguments.model else {}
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
