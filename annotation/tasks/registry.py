"""The kinds of task. Each is a package with scoring.py, statistics.py, form.py (Django) and strings.toml."""

from annotation.tasks.base.kind import TaskKind
from annotation.tasks.classification.kind import Classification
from annotation.tasks.label.kind import Labelling
from annotation.tasks.pairwise.kind import Pairwise
from annotation.tasks.ranking.kind import Ranking
from annotation.tasks.rating.kind import Rating

TASK_KINDS: dict[str, TaskKind] = {
    kind.name: kind for kind in (Ranking(), Classification(), Pairwise(), Rating(), Labelling())
}
