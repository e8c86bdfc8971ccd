import os
import re

import torch

from workspace.errors import InputError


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
