"""The generative method adapts a pretrained language model to each class. The lowest loss wins.

The paper fine-tunes a copy for each class. With little text, adapters on one frozen model do as well, sooner.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from modeling.classifiers.data.texts import LabelledText, by_class, classes_of, word_count
from modeling.classifiers.methods.method import FAST, PAPER, Model, ModelName, NeuralMethod
from workspace.core.errors import FieldError, InputError

LORA_RATE = 1e-3  # adapters start from nothing, and hardly move at a full model's rate
FEWEST_STEPS = 16  # in an epoch, where no preset is named
WORDS_TO_FINE_TUNE = 25_000  # in every class, where no preset is named; docs/accuracy.md has the curve
# These settings mean nothing for a frozen model, so giving one asks for fine-tuning.
FINE_TUNING = (
    *("epochs", "learning_rate", "batch_size", "precision"),
    *("dropout", "freeze_embeddings", "lora", "lora_rank"),
)


class Generative(NeuralMethod):
    """These are the settings of the generative method."""

    name = "generative"
    title = "Generative"
    has_losses = True
    presets = {
        PAPER: {
            "model": "openai-community/gpt2-medium",
            "epochs": 3,
            "learning_rate": 1.5e-4,
            "batch_size": 16,
        },
        FAST: {
            "model": "distilbert/distilgpt2",
            "epochs": 2,
            "learning_rate": 1.5e-4,
            "batch_size": 2,
            "dropout": False,
            "freeze_embeddings": True,
        },
    }

    model: ModelName
    fine_tune: bool = Field(
        True,
        title="Fine-tune",
        description="Train a copy of the model for each class, and not just an adapter on one frozen model. "
        "Default: with the preset paper, a setting of fine-tuning, or no preset and much text.",
    )
    block_size: int = Field(
        512, ge=2, le=100_000, description="Tokens in a training block and a scoring window."
    )
    dropout: bool = Field(True, description="Train with the model's dropout.")
    freeze_embeddings: bool = Field(False, description="Leave the token embeddings as they are.")
    lora: bool = Field(
        False, title="LoRA", description="Train and store adapters only: at most 2% of the model per class."
    )
    lora_rank: int | None = Field(
        None, ge=1, le=1024, title="LoRA rank", description="Default: 8, or less to stay within 2%."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in_unused(cls, settings: Any) -> Any:
        is_frozen = isinstance(settings, dict) and not settings.get("fine_tune", True)
        return cls.presets[FAST] | settings if is_frozen else settings

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Record no setting that had no effect, as it would be reported in a paper."""
        return {key: value for key, value in dump(self).items() if self.fine_tune or key not in FINE_TUNING}

    @property
    def per_class(self) -> bool:
        return self.fine_tune

    @property
    def passes(self) -> int:
        return self.epochs if self.fine_tune else 1

    @property
    def needs_base(self) -> bool:
        return self.lora or not self.fine_tune

    @classmethod
    def preset(cls, name: str, given: dict[str, Any]) -> dict[str, Any]:
        tuning = [key for key in FINE_TUNING if key in given and given[key] != "auto"]
        if not given.get("fine_tune", name == PAPER or bool(tuning)):
            if tuning:
                setting = tuning[0].replace("_", " ").capitalize()
                raise FieldError(
                    tuning[0], f"{setting}: this applies only to fine-tuning, which is turned off."
                )
            return {"model": cls.presets[name]["model"], "fine_tune": False} | given
        lora = given.get("lora", "lora_rank" in given)
        adapters = {"lora": True, "learning_rate": LORA_RATE} if lora else {}
        return cls.presets[name] | {"fine_tune": True} | adapters | given

    @classmethod
    def settle(cls, preset: str | None, given: dict[str, Any], texts: Sequence[LabelledText]) -> Self:
        from modeling.classifiers.methods.networks.base_model import PretrainedBase, context_length
        from modeling.classifiers.methods.networks.pretrained import adapter_rank

        fewest_words = min(map(word_count, by_class(texts).values()), default=0)
        if not preset and fewest_words >= WORDS_TO_FINE_TUNE:
            given = {"fine_tune": True} | given
        method = super().settle(preset, given, texts)
        block_size = min(method.block_size, context_length(method.model))
        if "block_size" in given and block_size < method.block_size:
            raise InputError(f'Block size: "{method.model}" reads at most {block_size:,} tokens at once.')
        may_be_unfit = not method.fine_tune and "model" in given and "fine_tune" not in given
        if may_be_unfit and PretrainedBase(method.model).predictor.head is None:
            print(
                f'"{method.model}" changes its logits after the output layer, so it is fine-tuned.',
                file=sys.stderr,
            )
            return cls.settle(preset, given | {"fine_tune": True}, texts)
        rank = adapter_rank(method.model, method.lora_rank) if method.lora else None
        fitted = {"block_size": block_size, "lora_rank": rank}
        if not preset and "batch_size" not in given and method.fine_tune:
            # The paper's 8,192 tokens to a step would give a small corpus a handful of steps.
            blocks = fewest_words // block_size
            fitted["batch_size"] = min(method.batch_size, max(1, blocks // FEWEST_STEPS))
        return method.model_copy(update=fitted)

    def new_model(self, texts: Sequence[LabelledText], seed: int) -> Model:
        from modeling.classifiers.methods.networks.frozen import FrozenModel
        from modeling.classifiers.methods.networks.pretrained import PretrainedModel

        if not self.fine_tune:
            return FrozenModel(self.model, classes_of(texts), self.block_size)
        model = PretrainedModel(self, self.model, seed, self.block_size, self.dropout)
        if self.lora:
            model.add_adapters(self.lora_rank)
        elif self.freeze_embeddings:
            model.network.get_input_embeddings().requires_grad_(False)
        return model

    def load_model(self, folder: Path) -> Model:
        from modeling.classifiers.methods.networks.frozen import FrozenModel
        from modeling.classifiers.methods.networks.pretrained import PretrainedModel

        if not self.fine_tune:
            return FrozenModel(self.model, [], self.block_size).load(folder)
        name = self.model if self.lora else str(folder)
        return PretrainedModel(self, name, 0, self.block_size, self.dropout).load(folder, lora=self.lora)
