"""What to run, and with which interpreter."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from revimp.own_code import base_folder

DRIVERS = Path(__file__).parent / "drivers"


@dataclass(frozen=True)
class Script:
    """`files` are named from `root`, the folder that is copied.

    `values` holds expressions by name, and `settings` what takes the place of the script's own assignments.
    `contents` lists what to copy if that is not all of `root`, and `inputs` what to add, both by path in the copy.
    """

    root: Path
    files: Sequence[str]
    values: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    arguments: Sequence[str] = ()
    interpreter: Sequence[str] = ()
    timeout: float = 3600
    contents: Mapping[str, Path] | None = None
    inputs: Mapping[str, Path] = field(default_factory=dict)


def default_interpreter(language: str) -> list[str]:
    return ["Rscript"] if language == "R" else [sys.executable]


def located_interpreter(command: Sequence[str], folder: Path) -> list[str]:
    """A program's path counts from the study's folder, or else from the project's. Links stay, as a venv needs."""
    if not command or "/" not in command[0]:
        return list(command)
    program = os.path.expanduser(command[0])  # noqa: PTH111 (pathlib raises without a home folder)
    return [os.path.normpath(base_folder(folder.absolute(), program) / program), *command[1:]]
