"""This module defines the interface of a classification method, and of the models that it trains.

A method's fields are its flags, its inputs in the admin, and the record of its settings.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol, Self

from pydantic import Field

from modeling.classifiers.data.sampling import has_unequal_texts, has_unequal_words
from modeling.classifiers.data.texts import LabelledText, fold_of, trainable
from workspace.fields import SpecPart, Text

if TYPE_CHECKING:  # Django loads the methods at start-up, and numpy would slow every command
    from modeling.classifiers.methods.scores import Scores

PAPER, FAST = "paper", "fast"
Advance = Callable[[float], None]  # is told the share of the work that is done
ModelName = Annotated[Text, Field(description="A model trained here, a Hugging Face name, or a folder.")]
ClassWeights = Annotated[
    bool | None, Field(description="Weigh the classes equally, and cut none. Default: if they differ.")
]


class Model(Protocol):
    """This is one trainable model: of a single class, or of all classes."""

    @property
    def provenance(self) -> dict[str, str]:
        """Return the versions, revision and device that the results depend on."""

    def train(self, texts: Sequence[LabelledText], advance: Advance) -> Iterator[None]:
        """Train on the texts, yielding after each epoch."""

    def score(self, texts: Sequence[str], advance: Advance) -> "Scores":
        """Score each text for each of the model's classes."""

    def save(self, folder: Path) -> None:
        """Write the model to a folder, from which the method's `load_model` reads it."""


class Method(SpecPart):
    """A method is a way to classify texts, whose fields are its settings."""

    name: ClassVar[str]
    title: ClassVar[str]
    has_losses: ClassVar[bool] = False  # its scores are language models' losses
    presets: ClassVar[dict[str, dict[str, Any]]]

    balance: bool = Field(
        False,
        description="Train every class on as many words as the smallest has. Default: for language models, "
        "if the classes differ.",
    )

    @property
    def per_class(self) -> bool:
        """Say whether each class's model is trained apart, in a job of its own."""
        return self.has_losses

    @property
    def needs_base(self) -> bool:
        """Say whether a saved model is of no use without the pretrained one."""
        return False

    @property
    def passes(self) -> int:
        """Return the number of passes over the training texts."""
        return 1

    @classmethod
    def preset(cls, name: str, given: dict[str, Any]) -> dict[str, Any]:
        """Return a preset's settings, with the given ones in place of its own."""
        return cls.presets[name] | given

    @classmethod
    def balancing(cls, given: dict[str, Any], texts: Sequence[LabelledText]) -> dict[str, Any]:
        """Return the settings that make the method fair to small classes, unless the user chose any.

        They are no field's default, so a stored run keeps the meaning that it had.
        """
        if "balance" in given or "class_weights" in given:
            return {}
        if "class_weights" in cls.model_fields:
            return {"class_weights": True} if has_unequal_texts(trainable(texts)) else {}
        return {"balance": True} if has_unequal_words(trainable(texts)) else {}

    @classmethod
    def for_experiment(cls, preset: str | None, given: dict[str, Any], texts: Sequence[LabelledText]) -> Self:
        """Settle the settings for a run on all these texts, which have their folds."""
        return cls.settle(preset, given | cls.balancing(given, texts), fold_of(texts, 1).train)

    @classmethod
    def settle(cls, preset: str | None, given: dict[str, Any], texts: Sequence[LabelledText]) -> Self:
        """Fill in every setting. Without a preset, they suit this machine and these training texts."""
        return cls(**cls.preset(preset or PAPER, given))

    def starting_from(self, folder: Path | None) -> Self:
        """Return the method as it loads its pretrained model from this folder, if one is given."""
        return self.model_copy(update={"model": str(folder)}) if folder else self

    def new_model(self, texts: Sequence[LabelledText], seed: int) -> Model:
        """Build an untrained model. `texts` are the training texts of all classes."""
        raise NotImplementedError

    def load_model(self, folder: Path) -> Model:
        """Read a model that was saved to this folder."""
        raise NotImplementedError


class NeuralMethod(Method):
    """A neural method trains a neural network, and so needs torch."""

    epochs: int = Field(ge=1, le=1000, description="With a dev part, the most to try: its best is chosen.")
    learning_rate: float = Field(gt=0, le=1, description="AdamW's rate at the start. It falls to zero.")
    batch_size: int = Field(ge=1, le=10_000, description="Blocks to a step; for BERT, texts.")
    precision: Literal["auto", "fp32", "bf16", "fp16"] = Field(
        "auto", description="The precision of training. Scoring is always in fp32."
    )

    @property
    def passes(self) -> int:
        return self.epochs

    @classmethod
    def settle(cls, preset: str | None, given: dict[str, Any], texts: Sequence[LabelledText]) -> Self:
        from modeling.lm.device import fastest_precision, find_device, suits_large_models

        device = find_device()
        settings = cls.preset(preset or (PAPER if suits_large_models(device) else FAST), given)
        if settings.get("precision", "auto") == "auto":
            settings["precision"] = fastest_precision(device)
        return cls(**settings)
