"""Loading a causal model from a folder or the Hugging Face hub, refusing what would load wrong in silence."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from workspace.core.errors import InputError, gist, naming


@dataclass(frozen=True)
class LanguageModel:
    network: Any
    tokenizer: Any
    end_ids: frozenset[int]  # tokens that are no text, and end a continuation
    revision: str | None  # the hub's commit; a folder has none

    @property
    def context(self) -> int:
        """The most tokens that the model can read. One trained here has learnt only a block's positions."""
        return getattr(self.network.config, "trained_positions", None) or positions_of(self.network.config)

    @property
    def provenance(self) -> dict[str, str]:
        return {
            **({"revision": self.revision} if self.revision else {}),
            "dtype": str(self.network.dtype).removeprefix("torch."),
            **machinery(self.network.device),
        }


def positions_of(config: Any) -> int:
    return getattr(config, "max_position_embeddings", None) or sys.maxsize


def start_id(tokenizer: Any) -> int:
    """The token that leads a document, so that its first token is predicted too."""
    for mark in (tokenizer.bos_token_id, tokenizer.eos_token_id):
        if mark is not None:
            return mark
    raise InputError(f'The tokenizer of "{tokenizer.name_or_path}" has no start or end token.')


def machinery(device: torch.device) -> dict[str, str]:
    return {"device": str(device), "torch": str(torch.__version__), "transformers": transformers.__version__}


def hub_revision(name: str, revision: str | None = None) -> str | None:
    """The commit that the model was last loaded from."""
    config_file = (
        None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json", revision=revision)
    )
    return Path(config_file).parent.name if isinstance(config_file, str) else None


def load_config(name: str, revision: str | None = None) -> Any:
    try:
        return AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        if Path(name).is_dir():
            raise InputError(
                f'The folder "{name}" holds no model that can be loaded: {gist(error)}'
            ) from error
        raise InputError(
            f'The model "{name}" is not a folder, and the Hugging Face hub did not supply it: {gist(error)} '
            "If it is gated or private, set HF_TOKEN where jobs run, or run `hf auth login` there."
        ) from error


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    """A causal model's. Also checks all that can be checked without the weights."""
    config = load_config(name, revision)
    masked = any(kind.endswith("ForMaskedLM") for kind in config.architectures or [])
    if masked or config.is_encoder_decoder:
        raise InputError(f'The model "{name}" is a {config.model_type} model, not a causal language model.')
    return load_any_tokenizer(name, revision)


def load_any_tokenizer(name: str, revision: str | None = None) -> Any:
    with naming(f'The tokenizer of "{name}"'):
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without tokenizer files yields
        raise InputError(f'The model "{name}" has no tokenizer files. Save its tokenizer in the same folder.')
    return tokenizer


def load_model(
    name: str,
    device: torch.device,
    *,
    fp32: bool = False,
    dtype: str | None = None,
    revision: str | None = None,
) -> LanguageModel:
    tokenizer = load_tokenizer(name, revision)
    with naming(f'The model "{name}"'):
        both: Any = AutoModelForCausalLM.from_pretrained(
            name,
            revision=revision,
            # Half precision is slow on a CPU.
            dtype=dtype or ("auto" if device.type == "cuda" and not fp32 else torch.float32),
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
        )
    network, loaded = both
    if missing := sorted(loaded["missing_keys"]):
        raise InputError(f'The model "{name}" lacks weights that a causal model needs, such as {missing[0]}.')
    declared = network.generation_config.eos_token_id
    end_ids = {*tokenizer.all_special_ids, *(declared if isinstance(declared, list) else [declared])} - {None}
    network.generation_config = GenerationConfig()  # the checkpoint's own would apply unrecorded
    return LanguageModel(
        network.to(device).eval(), tokenizer, frozenset(end_ids), hub_revision(name, revision)
    )


_current: dict[tuple[object, ...], LanguageModel] = {}


def current_model(
    name: str, device: torch.device, *, dtype: str | None = None, revision: str | None = None
) -> LanguageModel:
    """Loads the model unless it was the last one asked for, which is let go first: one is held at a time."""
    if (key := (name, device, dtype, revision)) not in _current:
        _current.clear()
        _current[key] = load_model(name, device, dtype=dtype, revision=revision)
    return _current[key]
