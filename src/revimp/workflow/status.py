"""What a job leaves in its folder last of all: how it ended, and the fingerprint of what it was made from."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from revimp.files import read_json, write_json


@dataclass(frozen=True)
class Status:
    """`identity` is new each time that the job runs. `after` lists those of the jobs whose output it read."""

    stage: str
    study: str
    seconds: float
    error: str | None
    fingerprint: str
    identity: str
    after: list[str]
    notes: dict[str, Any]
    folder: Path

    @classmethod
    def read(cls, folder: Path) -> "Status":
        return cls(**read_json(folder / "status.json"), folder=folder)

    @classmethod
    def find(cls, folder: Path) -> "Status | None":
        """None if the job has not ended, or ended under an earlier release."""
        try:
            return cls.read(folder)
        except (OSError, ValueError, TypeError):
            return None

    def write(self) -> None:
        write_json(self.folder / "status.json", {key: value for key, value in asdict(self).items() if key != "folder"})
