"""A pretrained causal model, fine-tuned on one class: in full, or through LoRA adapters."""

import json
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoModelForCausalLM

from modeling.classifiers.methods.generative import Generative
from modeling.classifiers.methods.networks.network import ClassLanguageModel, Encoded
from modeling.lm.checksums import folder_checksum
from modeling.lm.device import find_device
from modeling.lm.loading import LanguageModel, load_config, load_model, load_tokenizer, machinery, start_id
from modeling.lm.predictor import as_predictor
from workspace.core.errors import InputError, naming

LORA_SHARE = 0.02
LORA_RANK = 8


class PretrainedModel(ClassLanguageModel):
    def __init__(self, method: Generative, name: str, seed: int) -> None:
        self._base: LanguageModel = load_model(name, find_device(), fp32=True)
        super().__init__(method, seed)
        self.revision = self._base.revision or folder_checksum(name)
        self.predictor = as_predictor(self._base.network)
        self.network: Any = self._base.network
        self.block_size = self.window = method.block_size
        self.dropout, self._lora = method.dropout, method.lora
        tokenizer = self._base.tokenizer
        if not tokenizer.is_fast:
            raise InputError(f'The tokenizer of "{name}" must be a fast one.')
        self._start = start_id(tokenizer)

    @classmethod
    def new(cls, method: Generative, seed: int) -> Self:
        model = cls(method, method.model, seed)
        if method.lora:
            model.network = _with_adapters(model.network, method.lora_rank or LORA_RANK)
        elif method.freeze_embeddings:
            model.network.get_input_embeddings().requires_grad_(False)
        return model

    @classmethod
    def load(cls, method: Generative, folder: Path) -> Self:
        if not method.lora:
            return cls(method, str(folder), 0)
        from peft import PeftModel

        model = cls(method, method.model, 0)
        with naming(f'The adapters in "{folder}"'):
            trained_on = json.loads((folder / "base.json").read_text())["revision"]
            model.network = PeftModel.from_pretrained(model.network, folder)
        if model.revision != trained_on:
            raise InputError(
                f'The model "{method.model}" has changed since these adapters were trained on it.'
            )
        return model

    @property
    def provenance(self) -> dict[str, str]:
        adapters = {"peft": version("peft")} if self._lora else {}
        return {"revision": str(self.revision), **machinery(self.predictor.device), **adapters}

    @property
    def stored_bytes(self) -> int:
        return sum(w.nbytes for w in self.network.parameters() if w.requires_grad or not self._lora)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        found = self._base.tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=True,  # "<|endoftext|>" in a text is text
            return_offsets_mapping=True,
            verbose=False,
        )
        for text, ids in zip(texts, found["input_ids"], strict=True):
            if not ids:
                raise InputError(f"The tokenizer finds no token in the text {text[:50]!a}.")
        return [
            Encoded([self._start, *ids], [end for _, end in offsets])
            for ids, offsets in zip(found["input_ids"], found["offset_mapping"], strict=True)
        ]

    def save(self, folder: Path) -> None:
        if self._lora:
            self.network.save_pretrained(folder, save_embedding_layers=False)
            (folder / "README.md").unlink(missing_ok=True)  # a blank form
            (folder / "base.json").write_text(json.dumps({"revision": self.revision}))
        else:
            self.network.save_pretrained(folder)
            self._base.tokenizer.save_pretrained(folder)


def fitted_to_model(method: Generative, *, keep_block_size: bool) -> dict[str, Any]:
    """The settings that depend on the model's shape."""
    load_tokenizer(method.model)
    config = load_config(method.model)
    context = getattr(config, "max_position_embeddings", None) or method.block_size
    if keep_block_size and method.block_size > context:
        raise InputError(f'Block size: "{method.model}" reads at most {context:,} tokens at once.')
    return {
        "block_size": min(method.block_size, context),
        "lora_rank": _lora_rank(config, method.lora_rank) if method.lora else None,
    }


def _lora_rank(config: Any, asked: int | None) -> int:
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

    with warnings.catch_warnings(action="ignore"):  # peft says so when it adapts to GPT-2's transposed layers
        return get_peft_model(network, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"))
