"""The `acta` scorer: ACTA, fine-tuned on a sample of the marked answers where there are very many."""

from collections.abc import Sequence

from grading.common.progress import Progress
from grading.scorers.acta import Acta
from grading.scorers.tuning_sample import tuning_sample
from grading.training.device import Device
from grading.training.encoders.encoder import Encoder
from grading.values.references import Item
from grading.values.settings import Settings


class ActaOnSample(Acta):
    @staticmethod
    def _tune(
        encoder: Encoder, items: Sequence[Item], settings: Settings, progress: Progress
    ) -> tuple[Settings, Device]:
        """The paper's recipe reads every mark, as the paper does."""
        taught = items if settings.recipe == "paper" else tuning_sample(items, settings.seed)
        return Acta._tune(encoder, taught, settings, progress)
