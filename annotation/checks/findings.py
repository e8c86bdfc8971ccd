from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    BLOCK = "block"
    WARN = "warn"
    OK = "ok"


@dataclass(frozen=True)
class Finding:
    level: Level
    topic: str
    message: str

    def __str__(self) -> str:
        return f"[{self.level}] {self.topic}: {self.message}"
