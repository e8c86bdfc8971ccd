"""The kinds of task. Each is a package with scoring.py, statistics.py, form.py (Django) and strings.toml."""

from annotation.tasks.classification.scoring import Classification
from annotation.tasks.kind import TaskKind
from annotation.tasks.label.scoring import Labelling
from annotation.tasks.pairwise.scoring import Pairwise
from annotation.tasks.ranking.scoring import Ranking
from annotation.tasks.rating.scoring import Rating

TASK_KINDS: dict[str, TaskKind] = {
    kind.name: kind for kind in (Ranking(), Classification(), Pairwise(), Rating(), Labelling())
}
