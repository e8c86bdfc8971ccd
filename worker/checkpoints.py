"""A job's checkpoints in storage. Each is a folder that bears its attempt's number."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from worker.attempts import Attempt
from workspace.storage.folders import delete_folders, storing


@contextmanager
def checkpointing(
    attempt: Attempt, folder: Path, prefix: str, lock: AbstractContextManager[object]
) -> Iterator[list[str]]:
    """Stores the folder. The block records its keys, and only then is the checkpoint before it removed."""
    own = f"{prefix}/{attempt.job_id}-{attempt.number}"
    with storing(folder, own) as keys, attempt.holding(lock, checkpoint=True):
        yield keys
    prune(attempt, prefix, keys)


def prune(attempt: Attempt, prefix: str, keys: Sequence[str]) -> None:
    """Never touches a later attempt's files, which one that wakes late would otherwise do."""
    current, mine = {key.split("/")[-2] for key in keys}, (attempt.job_id, attempt.number)
    delete_folders(prefix, lambda name: name not in current and tuple(map(int, name.split("-")[:2])) <= mine)
