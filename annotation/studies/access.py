"""What a spec from the admin may name: its team's things, hub models, and for a superuser folders."""

import os
from pathlib import Path

from annotation.models import Study
from annotation.spec.study import StudySpec, parse_spec
from modeling.models import Corpus, TrainedModel
from modeling.training.access import check_model
from workspace.core.errors import InputError
from workspace.teams.scopes import Scope


def within(scope: Scope, spec: StudySpec, study: Study | None) -> StudySpec:
    """The spec to store in place of the study's own, if it has one."""
    for name in spec.corpora:
        if not Corpus.objects.filter(team=scope.team, name=name).exists():
            raise InputError(f'There is no stored corpus called "{name}".')
    for name in spec.models:
        check_model(scope, name, kept=study is not None and name in study.spec.models)
    return _with_full_paths(spec) if scope.may_name_paths else spec


def _with_full_paths(spec: StudySpec) -> StudySpec:
    """A job runs in another folder."""
    data = spec.as_data()
    for system in data.get("systems", ()):
        name = system.get("model")
        if name and os.path.isdir(name) and not TrainedModel.objects.filter(name=name).exists():  # noqa: PTH112  (a name may be too long for a path)
            system["model"] = name if Path(name).is_absolute() else str(Path(name).resolve())
    return parse_spec(data)
