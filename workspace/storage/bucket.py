"""This module holds the storage that keeps files in an S3 bucket."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from boto3.exceptions import Boto3Error
from botocore import exceptions
from botocore.config import Config
from django.core.files import File
from storages.backends.s3 import S3Storage

from workspace.core.errors import InputError, first_line

IN_MEMORY = 8 * 1024**2  # bytes of an open file; by default a whole model would be held in memory
KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


def _explaining(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a storage method so that boto's errors become an InputError that says what to do."""

    def explained(storage: "BucketStorage", *args: object, **kwargs: object) -> Any:
        try:
            storage._connect()
            return method(storage, *args, **kwargs)
        except (exceptions.BotoCoreError, exceptions.ClientError, Boto3Error) as error:
            raise InputError(f"The storage {storage} {storage._fault(error)}") from error

    return explained


class BucketStorage(S3Storage):
    """This storage uses an S3 bucket, and explains its failures.

    The server, region and credentials are boto's own settings, such as AWS_ENDPOINT_URL.
    """

    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "max_memory_size": IN_MEMORY,
            # A .gz file would be marked as encoded, and some servers then unpack it on the way.
            "object_parameters": {"ContentType": "application/octet-stream"},
            "client_config": Config(connect_timeout=10, retries={"mode": "standard"}),
        }

    def __str__(self) -> str:
        return f"s3://{self.bucket_name}/{self.location}".rstrip("/")

    @_explaining
    def _open(self, name: str, mode: str = "rb") -> File:
        return super()._open(name, mode).open()  # downloads now, and not at some later read

    _save = _explaining(S3Storage._save)
    delete = _explaining(S3Storage.delete)
    exists = _explaining(S3Storage.exists)
    listdir = _explaining(S3Storage.listdir)
    size = _explaining(S3Storage.size)

    def _connect(self) -> None:
        try:
            self.connection  # noqa: B018
        except ValueError as error:
            raise InputError("AWS_ENDPOINT_URL must look like https://s3.example.org.") from error

    def _fault(self, error: Exception) -> str:
        """Return the end of a sentence that says what is wrong with the storage, and what to do."""
        if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
            return f"needs credentials. Set {KEYS}."
        if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
            server = urlsplit(self.connection.meta.client.meta.endpoint_url).netloc.rpartition("@")[2]
            return f"can't be reached at {server}. Is the server up, and is AWS_ENDPOINT_URL right?"
        if isinstance(error, exceptions.ClientError):
            if error.response.get("Error", {}).get("Code") == "NoSuchBucket":
                return "has no such bucket. Create it, or correct EVALPLATFORM_STORAGE."
            if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") in (401, 403):
                return f"refuses the credentials. Check {KEYS}, and what they may do."
        return f"can't be used: {first_line(error)}"
