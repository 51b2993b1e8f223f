"""A study's inputs, once they are fetched."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from revimp.errors import InputError
from revimp.files import digest
from revimp.reading.fetch import public_url
from revimp.reading.source import File

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Inputs:
    folder: Path

    def path(self, file: File) -> Path:
        """The copy keeps the end of its name, since other people's code may go by the suffix."""
        name = re.sub(r"[^\w.-]", "_", PurePosixPath(public_url(file.source)).name)[-80:]
        return self.folder / f"{digest(file.source)[:8]}-{name}"

    def read(self, file: File, **options: Any) -> "pd.DataFrame":
        from revimp.reading.read import read_table

        try:
            return read_table(self.path(file), **file.model_dump(exclude={"source", "sha256"}), **options)
        except InputError as error:  # people know the original, not our copy
            raise InputError(str(error).replace(str(self.path(file)), public_url(file.source))) from None
