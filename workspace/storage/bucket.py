from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from boto3.exceptions import Boto3Error
from botocore import exceptions
from botocore.config import Config
from django.core.files import File
from storages.backends.s3 import S3Storage

from workspace.core.errors import InputError, gist

IN_MEMORY = 8 * 1024**2  # bytes of an open file. By default, all of a model would be
KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


class BucketStorage(S3Storage):
    """The server, region and credentials are boto's own settings, such as AWS_ENDPOINT_URL."""

    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "max_memory_size": IN_MEMORY,
            # A .gz file would be marked as encoded, and some servers then unpack it on the way.
            "object_parameters": {"ContentType": "application/octet-stream"},
            "client_config": Config(connect_timeout=10, retries={"mode": "standard"}),
        }

    def __str__(self) -> str:
        return f"s3://{self.bucket_name}/{self.location}".rstrip("/")

    def _open(self, name: str, mode: str = "rb") -> File:
        with self._explaining():
            return super()._open(name, mode).open()  # downloads now, and not at some later read

    def _save(self, name: str, content: File) -> str:
        with self._explaining():
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with self._explaining():
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._explaining():
            return super().exists(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._explaining():
            return super().listdir(name)

    def size(self, name: str) -> int:
        with self._explaining():
            return super().size(name)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            self._connect()
            yield
        except (exceptions.BotoCoreError, exceptions.ClientError, Boto3Error) as error:
            raise InputError(f"The storage {self} {self._fault(error)}") from error

    def _connect(self) -> None:
        try:
            self.connection  # noqa: B018
        except ValueError as error:
            raise InputError("AWS_ENDPOINT_URL must look like https://s3.example.org.") from error

    def _fault(self, error: Exception) -> str:
        if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
            return f"needs credentials. Set {KEYS}."
        if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
            server = urlsplit(self.connection.meta.client.meta.endpoint_url).netloc.rpartition("@")[2]
            return f"can't be reached at {server}. Is the server up, and is AWS_ENDPOINT_URL right?"
        if isinstance(error, exceptions.ClientError):
            if error.response.get("Error", {}).get("Code") == "NoSuchBucket":
                return "has no such bucket. Create it, or mend EVALPLATFORM_STORAGE."
            if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") in (401, 403):
                return f"refuses the credentials. Check {KEYS}, and what they may do."
        return f"can't be used: {gist(error)}"
