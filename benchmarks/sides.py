"""This module measures each side of a benchmark in a process of its own."""

import json
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from statistics import median
from typing import Any

import torch

from modeling.lm.device import find_device
from modeling.lm.kernels import keep_freed_memory, product
from modeling.lm.loop import HALF

Measurement = dict[str, Any]


def in_turns(sides: Iterable[str], rounds: int, *arguments: str) -> dict[str, list[Measurement]]:
    """Run this script again for each side with --side, which must print JSON, and return the measurements.

    The sides take turns, so that a machine's drift affects them alike.
    """
    results: dict[str, list[Measurement]] = {side: [] for side in sides}
    for _ in range(rounds):
        for side, runs in results.items():
            runs.append(
                json.loads(subprocess.check_output([sys.executable, *sys.argv, *arguments, "--side", side]))
            )
    return results


def median_rate(rounds: list[Measurement]) -> float:
    return median(run["rate"] for run in rounds)


def spread(rounds: list[Measurement], decimals: int) -> str:
    rates = [run["rate"] for run in rounds]
    return f"{min(rates):.{decimals}f} to {max(rates):.{decimals}f}"


def machine(device: torch.device) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    return f"{device}, {name}, {torch.get_num_threads()} threads, torch {torch.__version__}"


def now() -> float:
    """Return the time, once the device has finished the work that it was given."""
    if find_device().type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def seconds_for(work: Callable[[], Any]) -> tuple[float, Any]:
    start, result = now(), work()
    return now() - start, result


def matmul_rate(precision: str) -> Measurement:
    """Return the best FLOP/s of any square matrix product, by torch's own kernel or by ours."""
    keep_freed_memory()
    device, rates = find_device(), []
    for size in (1024, 2048) if device.type == "cpu" else (4096, 8192):
        square = torch.randn(size, size, device=device, dtype=HALF.get(precision))
        for multiply in (torch.mm, product) * 10:
            rates.append(2 * size**3 / seconds_for(partial(multiply, square, square))[0])
    return {"rate": max(rates)}
