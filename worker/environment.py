"""This module builds the environment variables of a job's process.

A job runs in an empty folder, so that a hub name such as a/b is never taken for a path. Relative paths in the
environment must therefore be made absolute.
"""

import os
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection

PATH_VARIABLES = (
    *("HF_HOME", "HF_HUB_CACHE", "HF_TOKEN_PATH", "STANZA_RESOURCES_DIR", "XDG_CACHE_HOME"),
    *("PYTHONPATH", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"),
    *("AWS_CA_BUNDLE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
)


def portable_environment() -> dict[str, str]:
    """Return this process's environment, with its relative paths made absolute."""
    changes = {"EVALPLATFORM_HOME": str(settings.HOME)}
    for name in filter(os.environ.get, PATH_VARIABLES):
        paths = os.environ[name].split(os.pathsep)
        changes[name] = os.pathsep.join(str(Path(path).expanduser().absolute()) for path in paths)
    if os.environ.get("EVALPLATFORM_STORAGE") and isinstance(default_storage, FileSystemStorage):
        changes["EVALPLATFORM_STORAGE"] = str(default_storage.location)
    if os.environ.get("DATABASE_URL") and connection.vendor == "sqlite":
        changes["DATABASE_URL"] = "sqlite:///" + quote(str(Path(connection.settings_dict["NAME"]).absolute()))
    return os.environ | changes
