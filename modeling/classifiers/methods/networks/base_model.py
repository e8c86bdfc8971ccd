"""This module loads the pretrained causal model that the generative method starts from."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modeling.classifiers.methods.networks.network import Encoded
from modeling.lm.checksums import folder_checksum
from modeling.lm.control_tokens import named_marks
from modeling.lm.device import find_device
from modeling.lm.loading import load_config, load_model, load_tokenizer, positions_of, runtime_versions
from modeling.lm.predictor import as_predictor
from workspace.core.errors import InputError, naming

REFERENCE = "base.json"  # stands beside adapters, and says which model they belong to


class PretrainedBase:
    """This is a pretrained language model in fp32, with the token that leads each text."""

    def __init__(self, name: str) -> None:
        self.name, self.model = name, load_model(name, find_device(), fp32=True)
        if not self.model.tokenizer.is_fast:
            raise InputError(f'The tokenizer of "{name}" must be a fast one.')
        self.revision = self.model.revision or folder_checksum(name)
        self.predictor = as_predictor(self.model.network)
        self._start = self.model.marks.start

    @property
    def provenance(self) -> dict[str, str]:
        versions = runtime_versions(self.predictor.device)
        return {"revision": str(self.revision), **versions, **self.predictor.limit.provenance}

    @property
    def marks(self) -> dict[str, list[int | None]]:
        """Return the tokens that stand before and after a text, as they are saved."""
        return {"document_marks": [self._start, self.model.marks.end]}

    def use_saved_marks(self, saved: dict[str, Any]) -> None:
        """Lead texts as a saved model's were led. The first release used the tokenizer's own start."""
        self._start = (saved.get("document_marks") or named_marks(self.model.tokenizer))[0]

    def save_reference(self, folder: Path) -> None:
        """Record in a folder of adapters that they belong to this model."""
        (folder / REFERENCE).write_text(json.dumps({"revision": self.revision} | self.marks))

    def check_reference(self, folder: Path) -> None:
        """Refuse a folder of adapters that belong to another revision, and lead texts as theirs were led."""
        with naming(f'The adapters in "{folder}"'):
            saved = json.loads((folder / REFERENCE).read_text())
            trained_on = saved["revision"]
        if self.revision != trained_on:
            raise InputError(f'The model "{self.name}" has changed since these adapters were trained on it.')
        self.use_saved_marks(saved)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        batch = self.model.tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=True,  # "<|endoftext|>" in a text is text
            return_offsets_mapping=True,
            verbose=False,
        )
        for text, ids in zip(texts, batch["input_ids"], strict=True):
            if not ids:
                raise InputError(f"The tokenizer finds no token in the text {text[:50]!a}.")
        return [
            Encoded([self._start, *ids], [end for _, end in offsets])
            for ids, offsets in zip(batch["input_ids"], batch["offset_mapping"], strict=True)
        ]


def context_length(name: str) -> int:
    """Return the most tokens that a model reads at once, and refuse an unusable tokenizer."""
    load_tokenizer(name)
    return positions_of(load_config(name))
