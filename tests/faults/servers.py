"""Servers and disks of a test's own, which it may stop, restart and fill. Each is a context manager."""

import errno
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import boto3
import psutil
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.services import eventually, free_port, program, require


class Postgres:
    def __init__(self):
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda p: float(p.parent.name))
        self._programs = installed[-1] if installed else Path(program("pg_ctl")).parent
        self._port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(dir="/tmp"))  # pytest's own is closed to the user postgres
        if os.geteuid() == 0:
            shutil.chown(self._folder, "postgres")
        self._call("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def _call(self, name, *words):
        as_postgres = ["runuser", "-u", "postgres", "--"] if os.geteuid() == 0 else []  # it refuses root
        command = [*as_postgres, self._programs / name, "-D", self._folder / "data", *words]
        subprocess.run(command, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._call("pg_ctl", "-l", self._folder / "log", "-o", options, "-w", "start")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the write-ahead log."""
        self._call("pg_ctl", "-m", mode, "-w", "stop")

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()


class Redis:
    """It keeps nothing over a restart."""

    def __init__(self):
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.client.close()
        self.stop()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def restart(self):
        self.stop()
        self.start()


class S3:
    """SeaweedFS on loopback, with one bucket. `env` makes an installation store there."""

    BUCKET, KEY, SECRET = "lab", "tests", "only-for-this-server"

    def __init__(self, folder):
        self._folder = folder
        self._ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self.url = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.env = {
            "EVALPLATFORM_STORAGE": f"s3://{self.BUCKET}/files",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=self.url,
            aws_access_key_id=self.KEY,
            aws_secret_access_key=self.SECRET,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def __enter__(self):
        self._folder.mkdir(parents=True, exist_ok=True)
        keys = [{"accessKey": self.KEY, "secretKey": self.SECRET}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            *(program("weed"), "-logtostderr", "server", "-s3", "-s3.config=s3.json", "-dir=."),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0"),
            "-master.peers=none",  # else it waits for an election
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            eventually(self._takes_a_file)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def _takes_a_file(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(BotoCoreError, ClientError):
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=self.BUCKET)
            self.client.put_object(Bucket=self.BUCKET, Key="first", Body=b"first")
            return self.client.delete_object(Bucket=self.BUCKET, Key="first")

    def stop(self):
        self._process.kill()
        self._process.wait()
        for name, port in self._ports.items():  # it has no option for where these go
            Path(f"/tmp/seaweedfs-{name.split('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def stored(self):
        return [found["Key"] for found in self.client.list_objects_v2(Bucket=self.BUCKET).get("Contents", [])]

    def addresses(self):
        """Of both ends of its sockets."""
        sockets = psutil.Process(self._process.pid).net_connections()
        return {end.ip for one in sockets for end in (one.laddr, one.raddr) if end}


class SmallDisk:
    """A tmpfs on the folder. Enter it before the processes that use it, so that they end first."""

    def __init__(self, folder, megabytes=64):
        self.folder, self._size = folder, f"size={megabytes}m"
        self._ballast = folder / "ballast"

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        command = ["mount", "-t", "tmpfs", "-o", self._size, "tmpfs", self.folder]
        require(subprocess.run(command).returncode == 0, "the right to mount a tmpfs, as root has")
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    def fill(self, leaving=0):
        """Leaves that many bytes free."""
        with self._ballast.open("ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(2**16))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            ballast.truncate(max(0, ballast.tell() - leaving))

    def empty(self):
        """Gives back what `fill` took."""
        self._ballast.unlink()
