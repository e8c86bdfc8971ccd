"""The methods. A new one is a module here, and a line in METHODS."""

from typing import Any

from pydantic.fields import FieldInfo

from modeling.classifiers.methods.bert import Bert
from modeling.classifiers.methods.generative import Generative
from modeling.classifiers.methods.lstm import Lstm
from modeling.classifiers.methods.method import FAST, PAPER, Method
from modeling.classifiers.methods.svm import BowSvm, NgramSvm
from workspace.fields import validated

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


def settings_of(method: str) -> set[str]:
    return {
        key for name in (MEMBERS if method == ENSEMBLE else [method]) for key in METHODS[name].model_fields
    }


def checked_settings(method: str, given: dict[str, Any]) -> dict[str, Any]:
    """Those of the given settings that the method has, validated."""
    kind = METHODS[method]
    own = {key: value for key, value in given.items() if key in kind.model_fields}
    return validated(kind, kind.preset(PAPER, own)).model_dump(include=set(own))
