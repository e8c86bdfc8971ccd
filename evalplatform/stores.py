"""Where corpora, models and results are kept."""

from typing import Any


def file_storage() -> dict[str, Any]:
    return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
