"""A bundle as the spec of a new study."""

from typing import Any

from annotation.bundle.contents import Bundle
from annotation.design.strings import COMMON, default_strings
from annotation.spec.study import StudySpec, parse_spec


def replication_spec(bundle: Bundle, slug: str) -> StudySpec:
    """The texts are ready-made, so no model or corpus is needed. The seed gives the same seats again."""
    old = bundle.spec
    data = old.model_dump(include={"title", "language", "seed", "idle_minutes", "quality"})
    # The rest of [recruiting] belongs to one run, on one platform.
    data["recruiting"] = old.recruiting.model_dump(
        include={"screening", "practice", "break_every", "debrief"}
    )
    tasks = []
    for task in old.tasks:
        usual = task.model_copy(update={"strings": {}}).wording(old.language)
        own: dict[str, Any] = _reworded(usual, bundle.wording[task.kind])
        question = own.pop("question", task.question)
        tasks.append(
            task.model_dump() | {"question": question, "machine_answer": task.means_machine, "strings": own}
        )
    strings = _reworded(default_strings(COMMON, old.language), bundle.wording[old.tasks[0].kind])
    return parse_spec(
        data
        | {
            "slug": slug,
            "stimuli": "stimuli.csv",
            "gold": old.gold_system,
            "tasks": tasks,
            "strings": strings,
        }
    )


def _reworded(usual: dict[str, str], seen: dict[str, str]) -> dict[str, str]:
    """What subjects saw stands, even where the defaults have changed since."""
    return {key: seen[key] for key, text in usual.items() if seen.get(key, text) != text}
