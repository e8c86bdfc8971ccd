"""A job's checkpoints are folders in storage, each named after the attempt that saved it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from worker.attempts import Attempt
from workspace.storage.folders import delete_folders, storing


@contextmanager
def checkpointing(
    attempt: Attempt, folder: Path, prefix: str, lock: AbstractContextManager[object]
) -> Iterator[list[str]]:
    """Store the folder as a checkpoint, and yield its keys for the block to record.

    The previous checkpoint is deleted only after the block has committed.
    """
    stem = f"{prefix}/{attempt.job_id}-{attempt.number}"
    with storing(folder, stem) as keys, attempt.holding(lock, checkpoint=True):
        yield keys
    prune(attempt, prefix, keys)


def prune(attempt: Attempt, prefix: str, keys: Sequence[str]) -> None:
    """Delete the checkpoints under the prefix, except the one that has these keys.

    Those of later attempts are kept too, or an attempt that wakes up late would delete them.
    """
    kept, ours = {key.split("/")[-2] for key in keys}, (attempt.job_id, attempt.number)
    delete_folders(prefix, lambda name: name not in kept and tuple(map(int, name.split("-")[:2])) <= ours)
