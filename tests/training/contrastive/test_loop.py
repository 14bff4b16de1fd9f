import random

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import ContrastiveLoss

from grading.common.progress import silent
from grading.model.references import gather_items
from grading.training.contrastive.loop import batch_loss, contrastive_loss, fine_tune
from grading.training.contrastive.recipes import RECIPES
from grading.training.device import best_device
from grading.training.encoders.encoder import Encoder
from tests.scorers.frames import GOUT


def test_the_loss_of_a_worked_example():
    # Alike at distance 0.2, unlike at 0.1, and unlike beyond the margin.
    loss = contrastive_loss(torch.tensor([0.8, 0.9, 0.3]), label=torch.tensor([1.0, 0.0, 0.0]))
    assert loss.item() == pytest.approx((0.2**2 + 0.4**2 + 0) / 3)


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_batchs_loss_is_twice_that_of_sentence_transformers(tiny_encoder, recipe):
    encoder, stock = Encoder.load(tiny_encoder), SentenceTransformer(str(tiny_encoder), device="cpu").eval()
    batch = next(recipe.epoch(recipe.lessons(gather_items(GOUT), encoder.read), random.Random(0)))
    ours = batch_loss(encoder.forward([example.tokens for example in batch.examples]), batch)

    row_of = {reading.tokens: row for row, reading in enumerate(encoder.read(list(GOUT.response)))}
    rows = GOUT.iloc[[row_of[example.tokens] for example in batch.examples]]
    first, second = rows.iloc[batch.first], rows.iloc[batch.second]
    theirs = ContrastiveLoss(stock, margin=0.5)(
        [stock.preprocess(list(side.response)) for side in (first, second)],
        torch.tensor(first.score.to_numpy() == second.score.to_numpy()).float(),
    )
    assert ours.item() == pytest.approx(2 * theirs.item(), rel=1e-4)


@pytest.mark.parametrize(("name", "frozen"), [("fast", True), ("paper", False)])
def test_only_the_fast_recipe_freezes_the_word_embeddings(tiny_encoder, name, frozen):
    encoder, recipe = Encoder.load(tiny_encoder), RECIPES[name]
    before = encoder.network.get_input_embeddings().weight.clone()
    lessons = recipe.lessons(gather_items(GOUT), encoder.read)
    fine_tune(encoder, lessons, recipe, device=best_device(), seed=0, progress=silent)
    assert torch.equal(before, encoder.network.get_input_embeddings().weight) == frozen
    assert not encoder.network.training
