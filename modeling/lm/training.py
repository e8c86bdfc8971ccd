"""The one training loop."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from modeling.lm.kernels import fast_layers
from workspace.core.errors import InputError

HALF = {"bf16": torch.bfloat16, "fp16": torch.float16}


class Diverged(InputError):
    def __init__(self, step: int) -> None:
        super().__init__(
            f"Training diverged at step {step:,}: the loss is no longer a number. "
            "Lower the learning rate, or train in fp32."
        )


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


class _Objective(nn.Module):
    """Gradients are only shared between processes for what is computed inside a `forward`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, summed_loss: Callable[[], Tensor]) -> Tensor:
        return summed_loss()


class Loop:
    """With accelerate's `Accelerator`, each process brings its own passes to every step."""

    def __init__(self, network: nn.Module, recipe: Recipe, accelerator: Any = None) -> None:
        self.network, self.recipe, self.steps_done = network, recipe, 0
        self._accelerator, self._objective = accelerator, _Objective(network)
        if accelerator:
            self._objective = accelerator.prepare_model(self._objective)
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
        mean = self._backward(passes)
        self._scaler.unscale_(self._optimiser)
        norm = nn.utils.get_total_norm([w.grad for w in self._weights if w.grad is not None])
        # In fp16 an overflow is expected now and then, and the scaler skips that step.
        if not math.isfinite(mean) or not (self._scaler.is_enabled() or norm.isfinite()):
            raise Diverged(self.steps_done + 1)
        if norm > self.recipe.clip:
            nn.utils.clip_grads_with_norm_(self._weights, self.recipe.clip, norm)
        for group in self._optimiser.param_groups:
            group["lr"] = self.recipe.rate_at(self.steps_done)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        self.steps_done += 1
        return mean

    def _backward(self, passes: Sequence[Pass]) -> float:
        half, count = HALF.get(self.recipe.precision), self._averaged(sum(one.count for one in passes))
        self.network.train(self.recipe.dropout)
        losses = []
        with nullcontext() if half else fast_layers(self.network, training=True):
            for one in passes:
                alone = self._accelerator and one is not passes[-1]
                with self._accelerator.no_sync(self._objective) if alone else nullcontext():
                    with torch.autocast(self._device, half) if half else nullcontext():
                        loss = self._objective(one.summed_loss) / count
                    self._scaler.scale(loss).backward()
                losses.append(loss.detach())
        return self._averaged(torch.stack(losses).sum().item())

    def agreed(self, wish: bool) -> bool:
        """Whether any process has the wish. All must ask between the same steps."""
        return self._averaged(wish) > 0

    def leave(self) -> None:
        """Parts from the other processes, after the last step.

        The wrapper goes before their group. If it held the group last, it would keep the GIL while it
        waited for the group's threads, and one of them may need the GIL to end.
        """
        if self._accelerator:
            self._objective = _Objective(self.network)
            self._accelerator.free_memory()
            self._accelerator.end_training()

    def _averaged(self, value: float) -> float:
        """Over the processes, as gradients are."""
        if not self._accelerator:
            return value
        own = torch.tensor(float(value), device=self._accelerator.device)
        return self._accelerator.reduce(own, "sum").item() / self._accelerator.num_processes

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs beside the network's weights."""
        moments = self._optimiser.state_dict()["state"]
        scaler = self._scaler.state_dict()
        return {
            "steps_done": torch.tensor(self.steps_done),
            **{f"scaler.{key}": torch.tensor(value) for key, value in scaler.items()},
            **{f"{place}.{key}": value for place in moments for key, value in moments[place].items()},
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        self.steps_done = int(state.pop("steps_done"))
        parts: dict[str, dict[str, Tensor]] = {}
        for name, value in state.items():
            part, key = name.split(".")
            parts.setdefault(part, {})[key] = value
        if scaler := parts.pop("scaler", None):
            self._scaler.load_state_dict({key: value.item() for key, value in scaler.items()})
        moments = {int(place): own for place, own in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def randomness(device: torch.device) -> dict[str, Tensor]:
    """The state of the generator that dropout draws from."""
    if device.type == "cpu":
        return {"cpu": torch.get_rng_state()}
    return {device.type: torch.get_device_module(device).get_rng_state(device)}


def restore_randomness(state: dict[str, Tensor], device: torch.device) -> None:
    """Another kind of device has another generator, which is left as it is."""
    if device.type == "cpu" and "cpu" in state:
        torch.set_rng_state(state["cpu"])
    elif device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)
