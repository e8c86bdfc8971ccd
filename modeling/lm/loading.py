"""This module loads a causal model from a folder or the hub, and refuses one that would load wrongly."""

import inspect
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from modeling.lm.control_tokens import Marks, control_ids, document_marks, embedded_tokens, fit_to_embeddings
from modeling.lm.device import limit_threads
from modeling.lm.memory import BatchLimit, explaining_memory
from workspace.core.errors import InputError, first_line, naming

PROMPTS_PER_BATCH = 64
# Most models ignore padding if they take positions. The first two need none, and the last reads it anyway.
TAKES_PADDING = {"bloom": True, "mpt": True, "recurrent_gemma": False}

# Otherwise, loading a .bin checkpoint has the hub open a pull request on its repository.
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")


@dataclass(frozen=True)
class LanguageModel:
    """A language model is a loaded network with its tokenizer."""

    network: Any
    tokenizer: Any
    end_ids: frozenset[int]  # tokens that are no text, and end a continuation
    revision: str | None  # the hub's commit; a folder has none

    @property
    def context(self) -> int:
        """Return the most tokens that the model can read. One trained here knows only a block's worth."""
        return getattr(self.network.config, "trained_positions", None) or positions_of(self.network.config)

    @cached_property
    def marks(self) -> Marks:
        """Return the tokens that stand before and after a document."""
        return document_marks(self.tokenizer, self.network.config)

    @cached_property
    def embedded_tokens(self) -> int:
        return embedded_tokens(self.network.config)

    @cached_property
    def arguments(self) -> frozenset[str]:
        """Return the names of the arguments that the network takes."""
        return frozenset(inspect.signature(self.network.forward).parameters)

    @cached_property
    def takes_padding(self) -> bool:
        """Return whether padding on the left leaves a prompt as it is. A recurrent model would read it."""
        return TAKES_PADDING.get(self.network.config.model_type, "position_ids" in self.arguments)

    def readable(self, ids: list[int]) -> list[int]:
        """Return a chat's ids, and refuse one whose template writes a token that the model lacks."""
        if (last := max(ids, default=0)) >= self.embedded_tokens:
            raise InputError(
                f'The chat template of "{self.tokenizer.name_or_path}" writes '
                f"{self.tokenizer.convert_ids_to_tokens(last)}, which the model has no embedding for. "
                "Use the kind causal_lm."
            )
        return ids

    @cached_property
    def limit(self) -> BatchLimit:
        """Return the limit on the prompts that are continued at once."""
        return BatchLimit(PROMPTS_PER_BATCH, "prompts in a batch")

    @property
    def provenance(self) -> dict[str, str]:
        """Return the revision, precision, device and library versions, to be recorded with results."""
        return {
            **({"revision": self.revision} if self.revision else {}),
            "dtype": str(self.network.dtype).removeprefix("torch."),
            **runtime_versions(self.network.device),
            **self.limit.provenance,
        }


def positions_of(config: Any) -> int:
    """Return the number of positions that a configuration allows, which is huge if it sets no limit."""
    text = config.get_text_config()  # a model that also sees, such as Gemma 3, nests it
    return getattr(text, "max_position_embeddings", None) or getattr(text, "max_seq_len", None) or sys.maxsize


def runtime_versions(device: torch.device) -> dict[str, str]:
    """Return the device's name and the versions of torch and transformers."""
    return {"device": str(device), "torch": str(torch.__version__), "transformers": transformers.__version__}


def hub_revision(name: str, revision: str | None = None) -> str | None:
    """Return the hub's commit that the model was last loaded from, or None for a folder."""
    cached = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(cached).parent.name if isinstance(cached, str) else None


def load_config(name: str, revision: str | None = None) -> Any:
    """Load a model's configuration, and explain to the user why if that fails."""
    try:
        return AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        if Path(name).is_dir():
            raise InputError(
                f'The folder "{name}" holds no model that can be loaded: {first_line(error)}'
            ) from error
        raise InputError(
            f'The model "{name}" is not a folder, and the Hugging Face hub did not supply it: '
            f"{first_line(error)} "
            "If it is gated or private, set HF_TOKEN where jobs run, or run `hf auth login` there."
        ) from error


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    """Load a causal model's tokenizer, after checking all that can be checked without the weights."""
    config = load_config(name, revision)
    masked = any(kind.endswith("ForMaskedLM") for kind in config.architectures or [])
    if masked or config.is_encoder_decoder:
        raise InputError(f'The model "{name}" is a {config.model_type} model, not a causal language model.')
    tokenizer = load_any_tokenizer(name, revision)
    fit_to_embeddings(tokenizer, config)
    return tokenizer


def load_any_tokenizer(name: str, revision: str | None = None) -> Any:
    """Load the tokenizer of a model of any architecture."""
    with naming(f'The tokenizer of "{name}"'):
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without tokenizer files yields
        raise InputError(f'The model "{name}" has no tokenizer files. Save its tokenizer in the same folder.')
    return tokenizer


def save_tokenizer(tokenizer: Any, folder: Path) -> None:
    """Save a tokenizer without subfolders, which storage doesn't take.

    Several chat templates go into its configuration, in place of additional_chat_templates/.
    """
    tokenizer.save_pretrained(folder, save_jinja_files=not isinstance(tokenizer.chat_template, dict))


def place_on(device: torch.device, network: Any) -> Any:
    """Move a network to the device that will compute with it, and return the network."""
    limit_threads()
    with explaining_memory("the model's weights"):
        return network.to(device)


def load_model(
    name: str,
    device: torch.device,
    *,
    fp32: bool = False,
    dtype: str | None = None,
    revision: str | None = None,
) -> LanguageModel:
    """Load a causal model onto a device, ready for inference.

    Unless `dtype` or `fp32` says otherwise, it keeps its stored precision on CUDA and gets fp32 elsewhere.
    """
    tokenizer = load_tokenizer(name, revision)
    with naming(f'The model "{name}"'):
        result: Any = AutoModelForCausalLM.from_pretrained(
            name,
            revision=revision,
            # Half precision is slow on a CPU.
            dtype=dtype or ("auto" if device.type == "cuda" and not fp32 else torch.float32),
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
        )
    network, loaded = result
    if missing := sorted(loaded["missing_keys"]):
        raise InputError(f'The model "{name}" lacks weights that a causal model needs, such as {missing[0]}.')
    if network.config.model_type == "rwkv":
        # Against overflow in fp16, it halves some weights in place when it first infers. They would be saved
        # so, and `fast_layers` would hold the old ones.
        network.config.rescale_every = (network.config.rescale_every or 6) * (network.dtype == torch.float16)
    end_ids = control_ids(tokenizer, network.config, network.generation_config.eos_token_id)
    network.generation_config = GenerationConfig()  # the checkpoint's own would apply unrecorded
    place_on(device, network).eval()
    return LanguageModel(network, tokenizer, end_ids, hub_revision(name, revision))


_current: dict[tuple[object, ...], LanguageModel] = {}


def current_model(
    name: str, device: torch.device, *, dtype: str | None = None, revision: str | None = None
) -> LanguageModel:
    """Load a model, unless it was the last one asked for. That one is freed first, so only one is held."""
    if (key := (name, device, dtype, revision)) not in _current:
        _current.clear()
        _current[key] = load_model(name, device, dtype=dtype, revision=revision)
    return _current[key]
