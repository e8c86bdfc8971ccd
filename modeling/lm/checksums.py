"""This module tells whether a model's folder still holds the same model."""

import hashlib
from pathlib import Path

from workspace.core.errors import InputError

MODEL_SUFFIXES = {".safetensors", ".bin", ".json", ".model"}


def folder_checksum(name: str) -> str | None:
    """Return a checksum of a folder's weights, configuration and tokenizer, or None if it isn't a folder."""
    if not Path(name).is_dir():
        return None
    checksum = hashlib.sha256()
    try:
        for path in sorted(Path(name).iterdir()):
            if path.suffix in MODEL_SUFFIXES and path.is_file():
                with path.open("rb") as file:
                    checksum.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(f"Can't read {error.filename}: {error.strerror}.") from error
    return checksum.hexdigest()[:40]
