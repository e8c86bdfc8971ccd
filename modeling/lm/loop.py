"""This module holds the training loop that all neural models and classifiers share."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import torch
from torch import Tensor, distributed, nn

from modeling.lm.kernels import fast_layers
from modeling.lm.memory import BatchLimit, explaining_memory
from modeling.text.batches import batches_by_length
from workspace.core.errors import InputError

HALF = {"bf16": torch.bfloat16, "fp16": torch.float16}


class Diverged(InputError):
    """This error tells the user that the loss or the weights are no longer finite."""

    def __init__(self, step: int) -> None:
        super().__init__(
            f"Training diverged at step {step:,}: the loss is no longer a number. "
            "Lower the learning rate, or train in fp32."
        )


@dataclass(frozen=True)
class Batch:
    """A batch holds the rows of one training step. The loop cuts it into passes that fit in memory."""

    lengths: Sequence[int]  # of the rows, in tokens
    summed_loss: Callable[[list[int]], Tensor]  # of the rows with these indices
    count: int  # the tokens or texts that the loss of all rows is summed over
    limit: BatchLimit


@dataclass(frozen=True)
class Recipe:
    """A recipe sets up AdamW, whose learning rate rises linearly in the warm-up and then decays to zero."""

    steps: int
    learning_rate: float
    precision: str = "fp32"  # of the products; weights and the optimiser stay in fp32
    warmup_steps: int = 0
    weight_decay: float = 0.0
    clip: float = 1.0
    dropout: bool = True

    def rate_at(self, step: int) -> float:
        """Return the learning rate of a step, counted from 0."""
        if step < self.warmup_steps:
            return self.learning_rate * (step + 1) / self.warmup_steps
        return self.learning_rate * (self.steps - step) / (self.steps - self.warmup_steps)


class Loop:
    """A loop updates a network's weights step by step.

    With accelerate's `Accelerator`, each process brings its own batch to every step.
    """

    def __init__(self, network: nn.Module, recipe: Recipe, accelerator: Any = None) -> None:
        self.network, self.recipe, self.steps_done = network, recipe, 0
        self._accelerator = accelerator
        if accelerator:
            for weight in network.parameters():
                distributed.broadcast(weight.detach(), 0)
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._device = self._weights[0].device.type
        groups = [
            {"params": [w for w in self._weights if w.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [w for w in self._weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self._scaler = torch.amp.GradScaler(self._device, enabled=recipe.precision == "fp16")

    @explaining_memory("the model with its gradients and its optimiser")
    def step(self, batch: Batch) -> float:
        """Update the weights once, and return the mean loss, however the batch is cut into passes."""
        count = self._averaged(batch.count)
        mean = self._averaged(batch.limit.fit(partial(self._backward, batch, count)))
        if self._accelerator:
            self._average_gradients()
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

    def _backward(self, batch: Batch, count: float) -> float:
        """Compute this process's gradients and loss, without waiting for any other process."""
        half, losses = HALF.get(self.recipe.precision), []
        self._optimiser.zero_grad()  # of a try that ran out of memory
        self.network.train(self.recipe.dropout)
        with nullcontext() if half else fast_layers(self.network, prepared=False):
            for rows in batches_by_length(batch.lengths, batch.limit.size):
                with torch.autocast(self._device, half) if half else nullcontext():
                    loss = batch.summed_loss(rows) / count
                self._scaler.scale(loss).backward()
                losses.append(loss.detach())
        return torch.stack(losses).sum().item()

    def _average_gradients(self) -> None:
        """Give every process the mean gradient of each weight that any process has used.

        torch's DistributedDataParallel does this during the backward pass, which one process could then not
        repeat when its memory runs out.
        """
        users = torch.tensor([int(w.grad is not None) for w in self._weights], device=self._weights[0].device)
        distributed.all_reduce(users)
        sums = []
        for weight in compress(self._weights, users.tolist()):
            if weight.grad is None:
                weight.grad = torch.zeros_like(weight)
            sums.append(distributed.all_reduce(weight.grad.div_(distributed.get_world_size()), async_op=True))
        for pending in sums:
            pending.wait()

    def must_stop(self, is_asked: bool) -> bool:
        """Return whether any process was asked to stop, so that all stop after the same step.

        All processes must call this between the same steps.
        """
        return self._averaged(is_asked) > 0

    def leave(self) -> None:
        """Disconnect from the other processes, if there are any, after the last step."""
        if self._accelerator:
            self._accelerator.end_training()

    def _averaged(self, value: float) -> float:
        """Return the mean of a value over the processes, which is how gradients are combined too."""
        if not self._accelerator:
            return value
        local = torch.tensor(float(value), device=self._accelerator.device)
        return self._accelerator.reduce(local, "sum").item() / self._accelerator.num_processes

    def state(self) -> dict[str, Tensor]:
        """Return all that `restore` needs, apart from the network's weights."""
        moments = self._optimiser.state_dict()["state"]
        scaler = self._scaler.state_dict()
        return {
            "steps_done": torch.tensor(self.steps_done),
            **{f"scaler.{key}": torch.tensor(value) for key, value in scaler.items()},
            **{f"{place}.{key}": value for place in moments for key, value in moments[place].items()},
        }

    @explaining_memory("the model with its optimiser")
    def restore(self, state: dict[str, Tensor]) -> None:
        """Set the step count, the optimiser and the gradient scaler to what `state` returned."""
        self.steps_done = int(state.pop("steps_done"))
        parts: dict[str, dict[str, Tensor]] = {}
        for name, value in state.items():
            part, key = name.split(".")
            parts.setdefault(part, {})[key] = value
        if scaler := parts.pop("scaler", None):
            self._scaler.load_state_dict({key: value.item() for key, value in scaler.items()})
        moments = {int(place): tensors for place, tensors in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def rng_state(device: torch.device) -> dict[str, Tensor]:
    """Return the state of the random generator that dropout draws from."""
    if device.type == "cpu":
        return {"cpu": torch.get_rng_state()}
    return {device.type: torch.get_device_module(device).get_rng_state(device)}


def restore_rng_state(state: dict[str, Tensor], device: torch.device) -> None:
    """Set the random generator to a saved state, unless that was saved on another kind of device."""
    if device.type == "cpu" and "cpu" in state:
        torch.set_rng_state(state["cpu"])
    elif device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)
