"""The authors' own script, unchanged."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from revimp.analyses.base import AsWritten, Seeded
from revimp.analyses.context import Context
from revimp.analyses.external import External
from revimp.analyses.programs import filled_in
from revimp.errors import InputError
from revimp.own_code import base_folder
from revimp.reading.source import Input
from revimp.scripting.script import Script, located_interpreter
from revimp.sections import Names


class AuthorsScript(External):
    """An R or Python script, R Markdown or Quarto file or notebook: run as written, then with every seed replaced."""

    kind: Literal["script"]
    file: Names = Field(min_length=1, description="The script, or several to run in order in one session.")
    root: str | None = Field(None, description="The folder to copy for it. By default the script's own.")
    values: dict[str, str] = Field(
        {}, description="Name: expression, evaluated at its end. By default, the small tables that it leaves or prints."
    )
    set: dict[str, Any] = Field({}, description="Name: value, in place of its own top-level assignment.")
    arguments: Names = Field([], description="Its command-line arguments.")
    interpreter: Names = Field([], description="The command that runs it. By default `Rscript`, or revimp's Python.")
    inputs: dict[str, Input] = Field({}, description="Path in the copy: file, fetched for it.")
    random: bool = Field(True, description="With false it runs only as written.")
    timeout: float = Field(3600, gt=0, description="Seconds allowed per run.")

    sets_own_seeds: ClassVar[bool] = True

    @field_validator("values")
    @classmethod
    def _plain_names(cls, values: dict[str, str]) -> dict[str, str]:
        for name in values:
            if not re.fullmatch(r"[\w.-]{1,100}", name):
                raise ValueError(f"the name {name!r} may hold only letters, digits, '.', '_' and '-', 100 at most")
        return values

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.seed is not None:
            raise ValueError("a script sets its own seeds. Remove `seed`, or give the script's variable under `set`")
        for name in self.inputs:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(f"the input {name!r} must be a path inside the script's folder")
        return self

    def code_folders(self) -> list[str]:
        return [self.root] if self.root else [str(Path(file).parent) for file in self.file]

    def version_command(self) -> list[str]:
        if self.version:
            return self.version
        return ["{python}", "-P", "-m", "revimp.scripting.versions", *self.file, "--", *self.interpreter]

    def as_written(self, context: Context) -> AsWritten:
        from revimp.scripting.reruns import repeatable

        numbers, seeds_matter, notes = repeatable(self._script(context), try_seeds=self.random)
        if seeds_matter and not self.random:
            raise InputError(f"it is declared `random: false`, but is not repeatable. {notes[-1]}")
        for note in notes:
            context.note(note)
        return AsWritten(numbers, seeds_matter)

    def run_seeds(self, context: Context, seeds: Sequence[int]) -> Seeded:
        from revimp.scripting.reruns import under_seeds

        for seed, numbers, failures in under_seeds(self._script(context), seeds):
            for failure in failures:
                place = failure.partition("\n")[0]
                context.note(f"The script failed under a seed, which was replaced. It stopped at {place}")
            yield seed, numbers

    def _script(self, context: Context) -> Script:
        base = base_folder(context.folder, self.file[0]).absolute()
        files = [_tidy(base / file) for file in self.file]
        for name, path in zip(self.file, files, strict=True):
            if not path.is_file():
                raise InputError(f"there is no file {name!r} in the study's folder.")
        root = _tidy(base / self.root) if self.root else Path(os.path.commonpath([path.parent for path in files]))
        if not all(path.is_relative_to(root) for path in files):
            raise InputError(
                f"`root` is {self.root!r}, which does not hold the script. Name both from the study's folder."
            )
        return Script(
            root,
            [path.relative_to(root).as_posix() for path in files],
            values=self.values,
            settings=self.set,
            arguments=self.arguments,
            interpreter=located_interpreter(filled_in(self.interpreter), context.folder),
            timeout=self.timeout,
            inputs={name: context.inputs.path(file) for name, file in self.inputs.items()},
        )


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path))
