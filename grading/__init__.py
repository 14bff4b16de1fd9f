"""Second Marker scores short written answers where it can be trusted to, and leaves the rest to people.

    model = grading.train("marked.csv", "acta")
    scores = model.score("new.csv", threshold=0.95)

The names in `__all__` are the public interface. Everything else in this package is private.
"""

from grading.api import Model, load, read, train
from grading.common.errors import UserError
from grading.evaluation.tradeoff import Figures

__all__ = ["Figures", "Model", "UserError", "load", "read", "train"]
