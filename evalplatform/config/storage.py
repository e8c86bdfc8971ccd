"""This module builds the setting that says where corpora, models and results are stored."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from workspace.core.errors import InputError

FOLDER = "workspace.storage.disk.FolderStorage"
BUCKET = "workspace.storage.bucket.BucketStorage"


def file_storage() -> dict[str, Any]:
    """Return Django's storage setting for EVALPLATFORM_STORAGE, a folder or s3://BUCKET/PREFIX.

    Without that variable, files go to a folder in the home.
    """
    place = os.environ.get("EVALPLATFORM_STORAGE")
    if not place:
        return {"BACKEND": FOLDER}
    if "://" not in place:
        return {"BACKEND": FOLDER, "OPTIONS": {"location": str(Path(place).expanduser().absolute())}}
    address = urlsplit(place)
    if address.scheme != "s3" or not address.netloc or {"@", ":"} & set(address.netloc):
        raise InputError("EVALPLATFORM_STORAGE must be a folder, or look like s3://bucket/prefix.")
    if not find_spec("storages") or not find_spec("boto3"):
        raise InputError('S3 storage needs an extra. Install it with: pip install "evalplatform[s3]"')
    # Without credentials, boto would ask the cloud's metadata address for some, wherever it runs.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    return {
        "BACKEND": BUCKET,
        "OPTIONS": {"bucket_name": address.netloc, "location": address.path.strip("/")},
    }
