"""The one training loop."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from modeling.lm.kernels import fast_layers
from workspace.errors import InputError

HALF = {"bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Pass:
    """As much of a step as fits in memory at once."""

    summed_loss: Callable[[], Tensor]
    count: int  # the tokens or texts that the loss is summed over


@dataclass(frozen=True)
class Recipe:
    """AdamW, at a rate that rises in a line over the warm-up and falls in a line to zero."""

    steps: int
    learning_rate: float
    precision: str = "fp32"  # of the products; weights and the optimiser stay in fp32
    warmup_steps: int = 0
    weight_decay: float = 0.0
    clip: float = 1.0
    dropout: bool = True

    def rate_at(self, step: int) -> float:
        if step < self.warmup_steps:
            return self.learning_rate * (step + 1) / self.warmup_steps
        return self.learning_rate * (self.steps - step) / (self.steps - self.warmup_steps)


class Loop:
    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.network, self.recipe, self.steps_done = network, recipe, 0
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._device = self._weights[0].device.type
        groups = [
            {"params": [w for w in self._weights if w.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [w for w in self._weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self._scaler = torch.amp.GradScaler(self._device, enabled=recipe.precision == "fp16")

    def step(self, passes: Sequence[Pass]) -> float:
        """Updates the weights once and returns the mean loss, however the step is cut into passes."""
        half, count = HALF.get(self.recipe.precision), sum(one.count for one in passes)
        self.network.train()
        if not self.recipe.dropout:
            self.network.eval()
        mean = 0.0
        with nullcontext() if half else fast_layers(self.network, training=True):
            for one in passes:
                with torch.autocast(self._device, half) if half else nullcontext():
                    loss = one.summed_loss() / count
                self._scaler.scale(loss).backward()
                mean += loss.item()
        self._scaler.unscale_(self._optimiser)
        norm = nn.utils.get_total_norm([w.grad for w in self._weights if w.grad is not None])
        # In fp16 an overflow is expected now and then, and the scaler skips that step.
        if not math.isfinite(mean) or not (self._scaler.is_enabled() or norm.isfinite()):
            raise InputError(
                f"Training diverged at step {self.steps_done + 1}: the loss is no longer a number. "
                "Lower the learning rate, or train in fp32."
            )
        if norm > self.recipe.clip:
            nn.utils.clip_grads_with_norm_(self._weights, self.recipe.clip, norm)
        for group in self._optimiser.param_groups:
            group["lr"] = self.recipe.rate_at(self.steps_done)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        self.steps_done += 1
        return mean
