"""The methods. A new one is a module here, and a line in METHODS."""

from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from modeling.classifiers.methods.bert import Bert
from modeling.classifiers.methods.generative import Generative
from modeling.classifiers.methods.lstm import Lstm
from modeling.classifiers.methods.method import FAST, PAPER, Method, NeuralMethod
from modeling.classifiers.methods.svm import BowSvm, NgramSvm
from modeling.lm.checksums import folder_checksum
from workspace.fields import Label, SpecPart, validated

METHODS: dict[str, type[Method]] = {
    method.name: method for method in (Generative, BowSvm, NgramSvm, Bert, Lstm)
}
# The ensemble trains nothing: it is the mean of its members' scores.
ENSEMBLE, MEMBERS = "ensemble", (Generative.name, NgramSvm.name)
TITLES = {name: method.title for name, method in METHODS.items()} | {ENSEMBLE: "Ensemble"}
PRESETS = (PAPER, FAST)
SETTINGS: dict[str, FieldInfo] = {}
for _method in METHODS.values():
    SETTINGS |= _method.model_fields | SETTINGS


class Request(SpecPart):
    """How a method was asked for. A worker's machine settles the rest."""

    preset: Label | None
    given: dict[str, Any]
    checksum: Label | None  # of a model's folder


def members_of(method: str) -> tuple[str, ...]:
    """The methods that do its work."""
    return MEMBERS if method == ENSEMBLE else (method,)


def settings_of(method: str) -> set[str]:
    return {key for name in members_of(method) for key in METHODS[name].model_fields}


def checked_settings(method: str, given: dict[str, Any]) -> dict[str, Any]:
    """Those of the given settings that the method has, validated."""
    kind = METHODS[method]
    own = {key: value for key, value in given.items() if key in kind.model_fields}
    return validated(kind, kind.preset(PAPER, own)).model_dump(include=set(own))


def requests_for(method: str, preset: str | None, given: dict[str, Any]) -> dict[str, Request]:
    return {name: _request(name, preset, given) for name in members_of(method)}


def _request(method: str, preset: str | None, given: dict[str, Any]) -> Request:
    own = checked_settings(method, given)
    checksum = folder_checksum(own["model"]) if "model" in own else None
    if checksum:  # a worker may run in another folder
        own["model"] = str(Path(own["model"]).expanduser().resolve())
    is_neural = issubclass(METHODS[method], NeuralMethod)
    return Request(preset=preset if is_neural else None, given=own, checksum=checksum)
