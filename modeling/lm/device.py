import os
import re

import torch

from workspace.core.errors import InputError


def find_device(name: str | None = None) -> torch.device:
    """The named device, else EVALPLATFORM_DEVICE's, else the best here. A missing one is never swapped."""
    name = (name or os.environ.get("EVALPLATFORM_DEVICE") or "auto").lower()
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    here = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name == "auto":
        return torch.device(here[0])
    numbered = re.fullmatch(r"cuda:(0|[1-9]\d*)", name)
    if name in here or (numbered and int(numbered[1]) < gpus):
        return torch.device(name)
    raise InputError(
        f'This machine has no device "{name}". Set the device to one of: auto, {", ".join(here)}.'
    )


def gigabytes(device: torch.device) -> float:
    """A CUDA card's memory; 0 for any other device."""
    return torch.cuda.get_device_properties(device).total_memory / 1e9 if device.type == "cuda" else 0


def suits_large_models(device: torch.device) -> bool:
    """Whether gpt2-medium trains in its memory, and in minutes."""
    return gigabytes(device) > 15


def tokens_per_pass(device: torch.device) -> int:
    """Enough to keep the device busy, and few enough for gpt2-medium to train in its memory."""
    return 8192 if gigabytes(device) > 38 else 2048 if suits_large_models(device) else 1024


def fastest_precision(device: torch.device) -> str:
    """Half precision only where the hardware multiplies in it. Elsewhere it is far slower than fp32."""
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return "bf16" if major >= 8 else "fp16" if major == 7 else "fp32"
    return "bf16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


def try_device() -> str:
    """Describes the device once it has done a sum. A card may be listed that torch has no kernels for."""
    device = find_device()
    torch.ones(2, device=device).sum().item()
    card = f", {torch.cuda.get_device_name(device)}, {gigabytes(device):.0f} GB" if gigabytes(device) else ""
    return f"{device}{card}, with torch {torch.__version__}"
