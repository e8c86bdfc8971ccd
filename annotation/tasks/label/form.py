from annotation.tasks.base.forms import ChoiceForm


class Form(ChoiceForm):
    kind = "label"

    def options(self) -> list[tuple[str, str]]:
        return [(name, name) for name in self.task.classes]
