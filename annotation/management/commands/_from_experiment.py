from typing import Any

from annotation.management.commands._actions import StudyActions
from annotation.studies.from_experiment import Labelled, study_of_experiment
from modeling.identification.experiments import find_experiment
from workspace.cli.flags import add_field, given_in
from workspace.fields import validated


class LabellingActions(StudyActions):
    def add_actions(self) -> None:
        super().add_actions()
        parser = self.action(self.label)
        parser.add_argument("experiment")
        for name, field in Labelled.model_fields.items():
            add_field(parser, name, field)

    def label(self, experiment: str, **options: Any) -> None:
        """Make a draft in which people label an identification experiment's texts, and print its slug."""
        asked = validated(Labelled, given_in(options, Labelled.model_fields))
        slug = study_of_experiment(find_experiment(experiment), asked).slug
        self.stdout.write(slug)
        self.say(f"Next: evalplatform study open {slug}")
