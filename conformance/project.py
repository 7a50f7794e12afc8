"""A generated project."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path


@dataclass(frozen=True)
class Project:
    """Test N cites the claim R-N and hands N to the product, which is how both sides are known to mean one test."""

    language: str
    files: Mapping[str, str]
    command: str
    tests: tuple[int, ...]

    @property
    def digest(self) -> str:
        return sha256(json.dumps([self.command, self.files], sort_keys=True).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
