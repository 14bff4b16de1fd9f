import pytest
import torch
from transformers import get_linear_schedule_with_warmup

from grading.common.errors import UserError
from grading.training.device import Device
from grading.training.optimiser import Optimiser, rate_share


@pytest.mark.parametrize("steps", [1, 7, 50])
def test_the_learning_rate_follows_transformers_schedule(steps):
    adam = torch.optim.AdamW([torch.zeros(1)], lr=1.0)
    (expected,) = get_linear_schedule_with_warmup(adam, int(0.1 * steps), steps).lr_lambdas
    assert [rate_share(step, steps, 0.1) for step in range(steps)] == list(map(expected, range(steps)))


def stepped(dtype, gradient):
    weight = torch.ones(4, requires_grad=True)
    optimiser = Optimiser([[weight]], Device("cpu", dtype), max_norm=1.0)
    optimiser.add_gradients(weight.to(dtype).float().sum() * gradient)
    optimiser.step(0.1)
    optimiser.check_finite()
    return weight.detach()


def test_float16_keeps_a_gradient_that_is_too_small_for_it():
    assert torch.tensor(2e-8).half() == 0
    torch.testing.assert_close(stepped(torch.float16, 2e-8), stepped(torch.float32, 2e-8), atol=1e-3, rtol=0)
    assert stepped(torch.float16, 2e-8).max() < 0.95


def test_float16_skips_a_step_that_overflows():
    assert stepped(torch.float16, 1000.0).tolist() == [1.0] * 4


def test_a_loss_that_is_not_a_number_stops_training():
    with pytest.raises(UserError, match="broke down"):
        stepped(torch.float32, torch.nan)
