"""This module keeps the checkpoints of a part that runs as a job in the installation's storage."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from modeling.identification.runs import locked, storage_prefix
from modeling.models import Part
from worker.attempts import Attempt
from worker.checkpoints import checkpointing
from workspace.storage.folders import fetched


@dataclass(frozen=True)
class StoredCheckpoints:
    """These are one part's checkpoints. The part's row lists the files of the last."""

    attempt: Attempt
    part: Part

    @property
    def prefix(self) -> str:
        return f"{storage_prefix(self.part.run)}/checkpoints-{self.part.pk}"

    def last(self) -> AbstractContextManager[Path | None]:
        if not self.part.files:
            return nullcontext()
        print("Going on from a checkpoint.")
        return fetched(self.part.files)

    @contextmanager
    def new(self) -> Iterator[Path]:
        with TemporaryDirectory() as scratch:
            yield Path(scratch)
            lock = locked(self.part.run.experiment)
            with checkpointing(self.attempt, Path(scratch), self.prefix, lock) as self.part.files:
                self.part.save(update_fields=["files"])
