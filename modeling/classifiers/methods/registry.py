"""This module lists the classifier methods, and checks the settings that one is asked for with.

docs/extending.md shows how to add a method.
"""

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
    """A request records how a method was asked for. The worker's machine settles the other settings."""

    preset: Label | None
    given: dict[str, Any]
    checksum: Label | None  # of a model's folder


def members_of(method: str) -> tuple[str, ...]:
    """Return the methods that do a method's work: the ensemble's members, or else the method itself."""
    return MEMBERS if method == ENSEMBLE else (method,)


def settings_of(method: str) -> set[str]:
    """Return the names of the settings that a method takes."""
    return {key for name in members_of(method) for key in METHODS[name].model_fields}


def checked_settings(method: str, given: dict[str, Any]) -> dict[str, Any]:
    """Validate and return those of the given settings that the method has."""
    kind = METHODS[method]
    settings = {key: value for key, value in given.items() if key in kind.model_fields}
    return validated(kind, kind.preset(PAPER, settings)).model_dump(include=set(settings))


def requests_for(method: str, preset: str | None, given: dict[str, Any]) -> dict[str, Request]:
    """Return a request for each of the methods that do a method's work."""
    return {name: _request(name, preset, given) for name in members_of(method)}


def _request(method: str, preset: str | None, given: dict[str, Any]) -> Request:
    settings = checked_settings(method, given)
    checksum = folder_checksum(settings["model"]) if "model" in settings else None
    if checksum:  # a worker may run in another folder
        settings["model"] = str(Path(settings["model"]).expanduser().resolve())
    is_neural = issubclass(METHODS[method], NeuralMethod)
    return Request(preset=preset if is_neural else None, given=settings, checksum=checksum)
