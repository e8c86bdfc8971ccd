"""The kinds of task. Each is a package with scoring.py (pure), form.py (Django) and strings.toml."""

from annotation.tasks.classification.scoring import Classification
from annotation.tasks.kind import TaskKind
from annotation.tasks.ranking.scoring import Ranking

TASK_KINDS: dict[str, TaskKind] = {kind.name: kind for kind in (Ranking(), Classification())}
