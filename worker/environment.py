"""A job runs in an empty folder, where a hub name such as a/b can't turn out to be a path."""

import os
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection

PATHS = (
    *("HF_HOME", "HF_HUB_CACHE", "HF_TOKEN_PATH", "STANZA_RESOURCES_DIR", "XDG_CACHE_HOME"),
    *("PYTHONPATH", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"),
    *("AWS_CA_BUNDLE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
)


def portable_environment() -> dict[str, str]:
    """This process's, with its relative paths spelt out."""
    spelt = {"EVALPLATFORM_HOME": str(settings.HOME)}
    for name in filter(os.environ.get, PATHS):
        paths = os.environ[name].split(os.pathsep)
        spelt[name] = os.pathsep.join(str(Path(path).expanduser().absolute()) for path in paths)
    if os.environ.get("EVALPLATFORM_STORAGE") and isinstance(default_storage, FileSystemStorage):
        spelt["EVALPLATFORM_STORAGE"] = str(default_storage.location)
    if os.environ.get("DATABASE_URL") and connection.vendor == "sqlite":
        spelt["DATABASE_URL"] = "sqlite:///" + quote(str(Path(connection.settings_dict["NAME"]).absolute()))
    return os.environ | spelt
