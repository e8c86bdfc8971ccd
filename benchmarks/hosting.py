"""The product as a lab runs it: its own command, on an empty home and database, on loopback."""

import csv
import io
import os
import socket
import subprocess
import sys
import time
import uuid
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from math import ceil, nan
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil
import psycopg2
from browsing import Browser, SimulatedSubject

COMMAND = Path(sys.executable).with_name("evalplatform")
SYSTEMS = ["Gold", "Neural", "Markov"]
WORDS = "the a river bridge old new finds follows garden train slowly while because near city wind".split()  # noqa: SIM905


def made_up_text(item: int, system: str) -> str:
    return " ".join(Random(f"{item}/{system}").choices(WORDS, k=20))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started(command: Sequence[object], folder: Path, env: Mapping[str, str]) -> Iterator[psutil.Popen]:
    """Its output goes to a log in the folder."""
    with (folder / "processes.log").open("ab") as log:
        process = psutil.Popen([*map(str, command)], cwd=folder, env=env, stdout=log, stderr=log)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait()


@dataclass(frozen=True)
class Server:
    process: psutil.Popen
    port: int

    def cpu_seconds(self) -> float:
        return sum(sum(one.cpu_times()[:2]) for one in [self.process, *self.process.children(True)])

    def subject(self, slug: str, number: int, query: str = "") -> SimulatedSubject:
        return SimulatedSubject(Browser(self.port), f"/s/{slug}/{query}", Random(number))


@contextmanager
def listening(command: Sequence[object], port: int, folder: Path, env: Mapping[str, str]) -> Iterator[Server]:
    with started(command, folder, env) as process:
        deadline = time.monotonic() + 300
        while not _accepts(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{(folder / 'processes.log').read_text()}")
            time.sleep(0.1)
        yield Server(process, port)


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@dataclass(frozen=True)
class Site:
    folder: Path
    env: dict[str, str]

    def run(self, *words: object) -> str:
        command = [*map(str, [COMMAND, *words])]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, encoding="utf-8")
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def table(self, slug: str, name: str) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.run("study", "export", slug, "--table", name))))

    def open_study(self, slug: str, items: int, **subjects: int) -> None:
        cells = [(item, system) for item in range(1, items + 1) for system in SYSTEMS]
        lines = [f"{item},{system},{made_up_text(item, system)}\n" for item, system in cells]
        (self.folder / "texts.csv").write_text("".join(["item,system,text\n", *lines]))
        tasks = "".join(f'[[tasks]]\nkind = "{kind}"\nsubjects = {n}\n' for kind, n in subjects.items())
        spec = f'slug = "{slug}"\ntitle = "Texts"\nstimuli = "texts.csv"\n{tasks}'
        (self.folder / "study.toml").write_text(spec)
        self.run("study", "create", "study.toml")
        self.run("study", "open", slug)

    @contextmanager
    def serving(self, processes: int = 1) -> Iterator[Server]:
        port = free_port()
        command = [COMMAND, "serve", "--port", port, "--processes", processes]
        with listening(command, port, self.folder, self.env) as server:
            Browser(port).get("/admin/login/")  # the first page loads its templates
            yield server

    def mismatches(self, slug: str, subjects: Sequence[SimulatedSubject]) -> int:
        """How many of a study's subjects lack a code, or have other judgements than were acknowledged."""
        stored: dict[str, list[tuple[str, str]]] = {}
        for row in self.table(slug, "judgements"):
            text = made_up_text(int(row["item"]), row["system"])
            stored.setdefault(row["subject"], []).append((text, row["answer"]))
        labels: dict[str | None, str] = {row["code"]: row["subject"] for row in self.table(slug, "subjects")}
        wrong = sum(stored.pop(labels.get(one.code, ""), None) != one.acknowledged for one in subjects)
        return max(wrong, len(stored))


@contextmanager
def new_site(postgres: str | None = None) -> Iterator[Site]:
    """On SQLite, or in a database that is made on that PostgreSQL server and dropped afterwards."""
    theirs = ("DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE", "EVALPLATFORM_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    with TemporaryDirectory() as folder, _new_database(postgres) if postgres else nullcontext("") as url:
        yield Site(Path(folder), env | {"EVALPLATFORM_HOME": f"{folder}/home", "DATABASE_URL": url})


@contextmanager
def _new_database(server: str) -> Iterator[str]:
    name = f"benchmark_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(server)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


def add_postgres(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--postgres", metavar="URL", help="also run there, as a user who may create databases"
    )


def databases(postgres: str | None) -> dict[str, str | None]:
    return {"SQLite": None} | ({"PostgreSQL": postgres} if postgres else {})


def percentiles(seconds: Sequence[float], *percents: int) -> list[str]:
    """In milliseconds, by the nearest rank."""
    ordered = sorted(seconds) or [nan]
    return [f"{1000 * ordered[ceil(len(ordered) * percent / 100) - 1]:,.0f}" for percent in percents]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_load() -> None:
    print(f"\n{os.cpu_count()} cores, with a load average of {os.getloadavg()[1]:.1f} over five minutes.")
