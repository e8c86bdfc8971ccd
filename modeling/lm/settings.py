"""This module defines the settings of training and sampling. Their fields become flags and form inputs."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from workspace.core.errors import InputError
from workspace.fields import SpecPart, Text, validated

SHAPE = ("layers", "heads", "width", "vocabulary")
DISTRIBUTION = ("processes", "machines", "main_address")
# These may change when a run is resumed. The other settings decide which text a step sees.
ADJUSTABLE = ("learning_rate", "precision", "checkpoint_every", *DISTRIBUTION)
STATE = "optimiser.safetensors"  # what a checkpoint holds beside a model's files
MAX_WEIGHTS = 3 * 10**9
LANGUAGE_CODE = r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$"


class Settings(SpecPart):
    """These are the training settings that every kind of model has."""

    kind: ClassVar[str]
    noun: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]] = {}

    seed: int = Field(0, ge=0, lt=2**32, description="For the held-out text and all draws. Default: 0.")
    held_out: float = Field(
        1.0, ge=0.001, le=40, description="Percent of each source to hold out. Default: 1."
    )

    @classmethod
    def settle(cls, preset: str | None, given: dict[str, Any]) -> Self:
        """Return validated settings from a preset and the values that the user gave, which win."""
        return validated(cls, given)


class ChainSettings(Settings):
    """These are the settings for training a Markov chain."""

    kind = "markov"
    noun = "Markov chain"

    sentences: int = Field(
        1_000_000, ge=1, le=10_000_000, description="The most to use, drawn at random. Default: a million."
    )
    language: str = Field("en", pattern=LANGUAGE_CODE, description="For splitting sentences. Default: en.")


class NetworkSettings(Settings):
    """These are the settings for training a neural model, from scratch or from a base."""

    kind = "causal_lm"
    noun = "neural model"
    presets = {
        "small": {
            **dict(zip(SHAPE, (4, 4, 256, 8000), strict=True)),
            "block_size": 128,
            "batch_size": 16,
            "learning_rate": 2e-3,
            "warmup_steps": 200,
            "steps": 3500,
            "weight_decay": 0.1,
            "dropout": False,
            "checkpoint_every": 250,
        },
        "geppetto": {
            **dict(zip(SHAPE, (12, 12, 768, 30_000), strict=True)),
            "block_size": 100,
            "batch_size": 32,
            "learning_rate": 5e-5,
            "warmup_steps": 10_000,
            "steps": 620_000,
            "checkpoint_every": 5000,
        },
        "continue": {
            "block_size": 128,
            "batch_size": 8,
            "learning_rate": 5e-5,
            "warmup_steps": 50,
            "steps": 1000,
            "checkpoint_every": 100,
        },
    }

    base: Text | None = Field(
        None, description="Continue from this model: one trained here, a folder, or a name on the hub."
    )
    layers: int | None = Field(None, ge=1, le=128, description="Transformer layers of a new model.")
    heads: int | None = Field(None, ge=1, le=256, description="Attention heads. They must divide the width.")
    width: int | None = Field(None, ge=2, le=16_384, description="Size of the embeddings and layers.")
    vocabulary: int | None = Field(None, ge=257, le=1_000_000, description="Tokens of the new tokenizer.")
    block_size: int = Field(ge=8, le=100_000, description="Tokens in a block.")
    batch_size: int = Field(ge=1, le=100_000, description="Blocks in a step, over all processes.")
    steps: int = Field(ge=1, le=10**9, description="Updates of the weights.")
    learning_rate: float = Field(gt=0, description="AdamW's peak rate, which then decays linearly to zero.")
    warmup_steps: int = Field(ge=0, le=10**9, title="Warm-up steps", description="Steps of rising rate.")
    weight_decay: float = Field(0.0, ge=0, le=1, description="Applies to matrices. 0 is plain Adam.")
    dropout: bool = Field(True, description="Train with the model's dropout.")
    precision: Literal["fp32", "bf16", "fp16"] | None = Field(
        None, description="Default: the fastest on the machine."
    )
    checkpoint_every: int = Field(ge=1, description="Steps between checkpoints, held-out losses and samples.")
    processes: int = Field(1, ge=1, le=64, description="On each machine: one for each GPU.")
    machines: int = Field(1, ge=1, le=1024, description="The other machines run `model join`.")
    main_address: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9][\w.-]*:[0-9]{1,5}$",
        description="HOST:PORT at which the other machines reach the worker.",
    )

    @classmethod
    def settle(cls, preset: str | None, given: dict[str, Any]) -> Self:
        values = cls.presets[preset or ("continue" if "base" in given else "small")]
        if "base" in given:
            if fixed := [name for name in SHAPE if name in given]:
                raise InputError(f"{fixed[0].capitalize()}: a continued model has that of its base.")
            values = {name: value for name, value in values.items() if name not in SHAPE}
        return validated(cls, values | given).checked()

    def checked(self) -> Self:
        """Return the settings, after checking that their values fit together."""
        if not self.base:
            if not (self.layers and self.heads and self.width and self.vocabulary):
                raise InputError("Name the base model to continue from.")
            if self.width % self.heads:
                raise InputError(f"Heads: {self.heads} don't divide a width of {self.width}.")
            if (weights := self.width * (12 * self.layers * self.width + self.vocabulary)) > MAX_WEIGHTS:
                raise InputError(
                    f"That model would have {weights:,} weights, and the most is {MAX_WEIGHTS:,}."
                )
        if self.batch_size < self.all_processes:
            raise InputError(f"Batch size: each of the {self.all_processes} processes needs a block.")
        if self.machines > 1 and not self.main_address:
            raise InputError("Main address: several machines need one, such as 10.0.0.5:29500.")
        return self

    @property
    def all_processes(self) -> int:
        return self.processes * self.machines


KINDS: dict[str, type[Settings]] = {kind.kind: kind for kind in (NetworkSettings, ChainSettings)}


class SamplingSettings(SpecPart):
    """These are the settings for sampling from a model. The defaults are GePpeTto's."""

    seed: int = Field(0, ge=0, lt=2**53, description="Decides every random draw. Default: 0.")
    temperature: float = Field(1.0, ge=0.01, le=100, description="Default: 1.")
    top_k: int = Field(50, ge=0, description="0 keeps every token; 1 is greedy. Default: 50.")
    top_p: float = Field(0.95, gt=0, le=1, description="Default: 0.95.")

    @property
    def sampling(self) -> dict[str, float]:
        """Return only the sampling settings, without the fields that a subclass adds."""
        return {name: getattr(self, name) for name in SamplingSettings.model_fields}
