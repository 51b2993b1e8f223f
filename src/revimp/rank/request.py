"""What the user asked `rank` for. Standard library only."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

DEFAULT_MODEL = "lightgbm"
DEFAULT_SEED = 1
FOLDS = 5


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


@dataclass(frozen=True)
class RankOptions:
    """None leaves a choice to `rank`. `reading` holds options of `read_table`. A frame has no `file`."""

    file: Path | None
    target: str
    task: Task | None = None
    model: str = DEFAULT_MODEL
    metric: str | None = None
    seed: int = DEFAULT_SEED
    repeats: int | None = None
    group: str | None = None
    time: str | None = None
    independent: bool = False
    conditional: bool = False
    positive: Any = None
    keep_codes: bool = False
    drop: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def table_name(self) -> str:
        return self.file.name if self.file else "the frame"
