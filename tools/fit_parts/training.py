"""Fitting a network's weights to any loss, in PyTorch."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import trange

from counterform.signals.shape.parts import network
from counterform.signals.shape.parts.vectors import DIMENSIONS, INVARIANTS
from tools.fit_parts.lessons import Views

Weights = dict[str, NDArray[np.float32]]
Embed = Callable[[Views], torch.Tensor]  # from flat grids to vectors of unit length

LEARNING_RATE = 0.02
BIAS_LEARNING_RATE = 0.003
WEIGHT_DECAY = 0.03

_TORCH = network.Arithmetic(
    torch.from_numpy(network.ANALYSIS).bfloat16(),
    lambda matrices, values: matrices[:, None] @ values,
    torch.relu_,
)


def train(
    loss_of: Callable[[Embed], torch.Tensor],
    views: Views,
    channels: int,
    steps: int,
    chance: Generator,
) -> Weights:
    """`loss_of` draws a batch of its own at each step."""
    torch.manual_seed(int(chance.integers(2**31)))
    torch.set_num_threads(1)
    weights = _initial(views, channels)
    mixings = [weights[name].requires_grad_() for name in (*network.LAYERS, "direct", "last")]
    momenta = [torch.zeros_like(mixing) for mixing in mixings]
    optimiser = torch.optim.Adam([weights[f"{n}_bias"].requires_grad_() for n in network.LAYERS])
    for step in (progress := trange(steps, desc="training", disable=None)):
        loss = loss_of(partial(embed, weights))
        loss.backward()
        pace = min(1, (step + 1) / 20, (1 - step / steps) / 0.7)
        optimiser.param_groups[0]["lr"] = BIAS_LEARNING_RATE * pace
        optimiser.step()
        optimiser.zero_grad()
        for mixing, momentum in zip(mixings, momenta, strict=True):
            _descend(mixing, momentum, LEARNING_RATE * pace)
        progress.set_postfix(loss=loss.item(), refresh=False)

    fitted = {name: values.detach().numpy() for name, values in weights.items()}
    sample = views[chance.choice(len(views), 3000), 0].astype(np.float32)
    fitted["centre"][:INVARIANTS, 0] = network.embed(sample, fitted).mean(axis=0)[:INVARIANTS]
    return fitted


def embed(weights: dict[str, torch.Tensor], grids: Views) -> torch.Tensor:
    """In bfloat16, and centred on the batch."""
    inputs = torch.from_numpy(grids).bfloat16().T.contiguous()[network.VIEWS]
    halved = {name: values.bfloat16() for name, values in weights.items()}
    outputs = network.forward(inputs, halved, _TORCH)
    vectors = outputs.T.float()
    centre = vectors.mean(dim=0) * (torch.arange(DIMENSIONS) < INVARIANTS)
    return torch.nn.functional.normalize(vectors - centre)


def _initial(views: Views, channels: int) -> dict[str, torch.Tensor]:
    def mixing(outputs: int, inputs: int, gain: float) -> torch.Tensor:
        return torch.randn(network.HARMONICS, outputs, inputs) * gain / inputs**0.5

    mean = views[::10, 0].mean(axis=0, dtype=np.float32)[network.VIEWS].mean(axis=0)
    weights = {
        "mean": torch.from_numpy(mean[:, None]),
        "direct": mixing(INVARIANTS, 2 * network.INPUTS, 0.5),
        "last": mixing(INVARIANTS, 2 * channels, 0.5),
        "centre": torch.zeros(DIMENSIONS, 1),
    }
    for depth, name in enumerate(network.LAYERS):
        weights[name] = mixing(2 * channels, 2 * (channels if depth else network.INPUTS), 1)
        weights[f"{name}_bias"] = torch.zeros(channels, 1)
    return weights


@torch.no_grad()
def _descend(mixing: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Muon, for a stack of matrices: PyTorch's own takes only single ones.

    Each step is made nearly orthogonal, so that rare directions are learnt as fast as common ones.
    """
    assert mixing.grad is not None
    momentum.lerp_(mixing.grad, 0.1)
    step = mixing.grad.lerp(momentum, 0.9)
    step = (step / (step.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
    for _ in range(4):
        gram = step @ step.mT
        step = 3.4445 * step + (-4.775 * gram + 2.0315 * gram @ gram) @ step
    mixing.mul_(1 - rate * WEIGHT_DECAY).sub_(step, alpha=rate)
    mixing.grad = None
