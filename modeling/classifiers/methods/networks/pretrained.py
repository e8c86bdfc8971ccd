"""This module fine-tunes a pretrained causal model on one class: in full, or through LoRA adapters."""

import json
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoModelForCausalLM

from modeling.classifiers.methods.method import NeuralMethod
from modeling.classifiers.methods.networks.base_model import PretrainedBase
from modeling.classifiers.methods.networks.network import ClassLanguageModel, Encoded
from modeling.lm.loading import load_config, save_tokenizer
from workspace.core.errors import InputError, naming

LORA_SHARE = 0.02
LORA_RANK = 8


class PretrainedModel(ClassLanguageModel):
    """This is one class's copy of a pretrained language model."""

    def __init__(self, method: NeuralMethod, name: str, seed: int, block_size: int, dropout: bool) -> None:
        self._base = PretrainedBase(name)
        super().__init__(method, seed)
        self.predictor = self._base.predictor
        self.network: Any = self._base.model.network
        self.block_size = self.window = block_size
        self.dropout, self._lora = dropout, False

    def add_adapters(self, rank: int | None) -> None:
        """Add untrained LoRA adapters, which are then all that is trained and saved."""
        self.network, self._lora = _with_adapters(self.network, rank or LORA_RANK), True

    def load(self, folder: Path, *, lora: bool) -> Self:
        """Take what a saved model has beside its base's weights: how its texts were led, and any adapters."""
        if not lora:
            self._base.use_saved_marks(json.loads((folder / "config.json").read_text()))
            return self
        from peft import PeftModel

        self._base.check_reference(folder)
        with naming(f'The adapters in "{folder}"'):
            self.network, self._lora = PeftModel.from_pretrained(self.network, folder), True
        return self

    @property
    def provenance(self) -> dict[str, str]:
        return self._base.provenance | ({"peft": version("peft")} if self._lora else {})

    @property
    def stored_bytes(self) -> int:
        return sum(w.nbytes for w in self.network.parameters() if w.requires_grad or not self._lora)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        return self._base.encode(texts)

    def save(self, folder: Path) -> None:
        if self._lora:
            self.network.save_pretrained(folder, save_embedding_layers=False)
            (folder / "README.md").unlink(missing_ok=True)  # a blank form
            self._base.save_reference(folder)
        else:
            self.network.config.update(self._base.marks)
            self.network.save_pretrained(folder)
            save_tokenizer(self._base.model.tokenizer, folder)


def adapter_rank(name: str, asked: int | None) -> int:
    """Return the LoRA rank to use: the one asked for or a default, within LORA_SHARE of the model's size."""
    config = load_config(name)
    with torch.device("meta"):  # shapes alone
        network = AutoModelForCausalLM.from_config(config, trust_remote_code=False)
        size = network.num_parameters()
        per_rank = sum(w.numel() for w in _with_adapters(network, 1).parameters() if w.requires_grad)
    most = int(LORA_SHARE * size / per_rank)
    if (asked or 1) > most:
        advice = f"Its highest rank is {most}." if most else "It is small enough to fine-tune in full."
        raise InputError(
            f"Adapters of rank {asked or 1} would be over {LORA_SHARE:.0%} of this model. {advice}"
        )
    return asked or min(LORA_RANK, most)


def _with_adapters(network: Any, rank: int) -> Any:
    from peft import LoraConfig, get_peft_model

    # Mamba multiplies by the weights of these layers itself, which would pass their adapters by.
    bypassed = [
        f"{path}.{layer}"
        for path, module in network.named_modules()
        if hasattr(module, "A_log") and hasattr(module, "in_proj")
        for layer in ("x_proj", "dt_proj", "out_proj")
    ]
    if network.config.get_text_config() is not network.config:  # no text reaches the layers for images
        reading = set(network.get_decoder().modules())
        bypassed += [path for path, module in network.named_modules() if module not in reading]
    with warnings.catch_warnings(action="ignore"):  # peft says so when it adapts to GPT-2's transposed layers
        layers: dict[str, Any] = {"target_modules": "all-linear", "exclude_modules": bypassed or None}
        return get_peft_model(network, LoraConfig(r=rank, lora_alpha=2 * rank, **layers))
