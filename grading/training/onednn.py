"""Linear layers in float32 through oneDNN, which comes with torch.

torch's own choice is MKL, which leaves AVX-512 unused on AMD's processors. The results differ only by rounding.
The two operations of `torch.ops.mkldnn` here are the ones that `torch.compile` calls, and they need no compiler.
"""

import platform
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

IS_USED = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
TRAINS_FASTER = "Intel" not in torch.cpu.get_capabilities().get("cpu_name", "")
"""On Intel's processors MKL trains faster. Embedding takes about as long either way."""
_FEWEST_WEIGHTS = 2**16
"""A smaller layer takes less time than oneDNN needs to build a kernel for it."""
_USUAL_ROWS = 1024


def suits(weight: Tensor) -> bool:
    return IS_USED and weight.is_cpu and weight.numel() >= _FEWEST_WEIGHTS


class LinearLayers(TorchFunctionMode):
    """Inside this, linear layers go through oneDNN, and so do their gradients."""

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: Sequence[type],
        arguments: Sequence[Any] = (),
        options: dict[str, Any] | None = None,
    ) -> Any:
        if function is nn.functional.linear and not options and suits(arguments[1]):
            return _Linear.apply(*arguments)
        return function(*arguments, **options or {})


class FixedLinear(nn.Module):
    """A copy of a linear layer that cannot learn. Its weights are laid out for oneDNN once, and not in each call."""

    def __init__(self, layer: nn.Linear, *, then_gelu: bool = False) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        self._bias = layer.bias.detach()
        self._then_gelu = then_gelu

    def forward(self, inputs: Tensor) -> Tensor:
        return _linear(inputs, self._weight, self._bias, then_gelu=self._then_gelu)


class _Linear(torch.autograd.Function):
    """torch's own gradient of a oneDNN layer is up to three times as slow as these two products."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        of_inputs, of_weight, *of_bias = context.needs_input_grad
        rows = gradient.reshape(-1, len(weight))
        return (
            _linear(gradient, weight.T) if of_inputs else None,
            _linear(rows.T, inputs.reshape(len(rows), -1).T) if of_weight else None,
            rows.sum(0) if any(of_bias) else None,
        )


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None, *, then_gelu: bool = False) -> Tensor:
    # The last argument chooses the exact GELU over its approximation.
    activation: tuple[Any, ...] = ("gelu", [], "none") if then_gelu else ("none", [], "")
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, *activation)
