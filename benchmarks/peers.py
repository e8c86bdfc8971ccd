"""Potato and Pearmut, asking the three-way question that our classification task asks.

Each runs from a virtual environment of its own. A subject sends what the tool's own page would.
"""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from browsing import CHOICES, Browser, Refused
from hosting import Server, free_port, listening, made_up_text

QUESTION = "Was this text written by a computer?"


def version_in(environment: Path, package: str) -> str:
    code = f"from importlib.metadata import version; print(version({package!r}))"
    return subprocess.check_output([environment / "bin/python", "-c", code], text=True).strip()


@dataclass
class PotatoSubject:
    browser: Browser
    name: str
    page: str = ""

    @property
    def item(self) -> str | None:
        inputs = re.findall(r'<input[^>]*name="instance_id"[^>]*>', self.page)
        return re.findall(r'value="([^"]*)"', inputs[0])[0] if inputs else None

    def join(self) -> None:
        self.page = self.browser.get(f"/?pid={self.name}")

    def answer(self) -> None:
        item = self.item
        answer: dict[str, Any] = {"annotations": {"machine:yes": "yes"}, "span_annotations": []}
        stored = json.loads(self.browser.post_json("/updateinstance", answer | {"instance_id": item}))
        self.page = self.browser.post_json("/annotate", {"action": "next_instance", "instance_id": item})
        if stored["status"] != "success" or self.item == item:
            raise Refused(f"Potato did not take the answer to {item}")


@contextmanager
def potato(environment: Path, subjects: int, items: int) -> Iterator[tuple[Server, list[Any]]]:
    scheme = {"annotation_type": "radio", "name": "machine", "description": QUESTION, "labels": CHOICES}
    config = {
        "annotation_task_name": "Texts",
        "task_dir": ".",
        "output_annotation_dir": "answers",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "login": {"type": "url_direct", "url_argument": "pid"},
        "annotation_schemes": [scheme],
    }
    lines = [json.dumps({"id": str(item), "text": made_up_text(item, "Gold")}) for item in range(items)]
    with TemporaryDirectory() as scratch:
        folder, port = Path(scratch), free_port()
        (folder / "config.yaml").write_text(json.dumps(config))
        (folder / "items.jsonl").write_text("\n".join(lines))
        command = [environment / "bin/potato", "start", "config.yaml", "--host", "127.0.0.1", "--port", port]
        with listening(command, port, folder, _plain_env()) as server:
            yield server, [PotatoSubject(Browser(port), f"s{number}") for number in range(subjects)]


@dataclass
class PearmutSubject:
    browser: Browser
    who: dict[str, str]
    shown: Any = None

    def join(self) -> None:
        self.shown = json.loads(self.browser.post_json("/get-next-item", self.who))

    def answer(self) -> None:
        item, actions = self.shown["info"]["item_i"], [{"time": time.time(), "action": "submit"}]
        payload = {"annotation": ["yes"], "item": self.shown["payload"], "actions": actions}
        self.browser.post_json("/log-response", self.who | {"item_i": item, "payload": payload})
        self.join()
        if self.shown.get("info", {}).get("item_i") == item:
            raise Refused(f"Pearmut did not take the answer to {item}")


@contextmanager
def pearmut(environment: Path, subjects: int, items: int) -> Iterator[tuple[Server, list[Any]]]:
    names = [f"s{number}" for number in range(subjects)]
    task = [
        [{"text": made_up_text(item, "Gold"), "form": "choices", "choices": CHOICES}] for item in range(items)
    ]
    info = {"assignment": "task-based", "protocol": "DA", "users": names}
    with TemporaryDirectory() as scratch:
        folder, port, env = Path(scratch), free_port(), _plain_env()
        (folder / "c.json").write_text(
            json.dumps({"campaign_id": "c", "info": info, "data": [task] * subjects})
        )
        add = [str(environment / "bin/pearmut"), "add", "c.json"]
        subprocess.run(add, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
        # `pearmut run` would listen on every interface. The long keep-alive spares our client a retry.
        command = [environment / "bin/uvicorn", "pearmut.app:app", "--host", "127.0.0.1", "--port", port]
        with listening(
            [*command, "--no-access-log", "--timeout-keep-alive", 120], port, folder, env
        ) as server:
            yield server, [PearmutSubject(Browser(port), {"campaign_id": "c", "user_id": n}) for n in names]


def _plain_env() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
