"""Measuring each side of a benchmark in a process of its own."""

import json
import platform
import subprocess
import sys
from collections.abc import Iterable
from statistics import median
from typing import Any

import torch

Measurement = dict[str, Any]


def in_turns(sides: Iterable[str], rounds: int, *arguments: str) -> dict[str, list[Measurement]]:
    """Runs this script again with --side, which must print JSON. Taking turns spreads a machine's drift."""
    found: dict[str, list[Measurement]] = {side: [] for side in sides}
    for _ in range(rounds):
        for side, own in found.items():
            own.append(
                json.loads(subprocess.check_output([sys.executable, *sys.argv, *arguments, "--side", side]))
            )
    return found


def median_rate(rounds: list[Measurement]) -> float:
    return median(one["rate"] for one in rounds)


def spread(rounds: list[Measurement], decimals: int) -> str:
    rates = [one["rate"] for one in rounds]
    return f"{min(rates):.{decimals}f} to {max(rates):.{decimals}f}"


def machine(device: torch.device) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    return f"{device}, {name}, {torch.get_num_threads()} threads, torch {torch.__version__}"
