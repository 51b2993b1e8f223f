"""A study's folder: its declaration, the files that it names, and its own code."""

import re
from dataclasses import dataclass
from pathlib import Path

from revimp.errors import InputError
from revimp.files import file_digest
from revimp.own_code import base_folder, files_under
from revimp.study import yaml_file
from revimp.study.spec import Study
from revimp.study.variants import Variant, variants_of

_OWN_CODE = re.compile(r"\.(function|command)$|\.arguments\.")
_NEVER_READ = re.compile(
    r"^(study\.yaml|claims\.csv|README)|(^|/)(\.(?!Rprofile$|Renviron$)|__pycache__|Rplots\.pdf)|~$"
)


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    variants: list[Variant]

    @classmethod
    def open(cls, path: Path) -> "StudyFolder":
        file = path / "study.yaml"
        study = cls(path, yaml_file.load_with(file, variants_of))
        if not study.spec.model_fields_set:
            raise InputError(f"{file} is empty. Declare the study there, or remove its folder.")
        return study

    @property
    def spec(self) -> Study:
        """The study's reading: the first value of each choice."""
        return self.variants[0].spec

    @property
    def name(self) -> str:
        return self.path.name

    def base_of(self, source: str) -> Path:
        """The folder from which a relative path counts: the study's, or else the project's."""
        return base_folder(self.path, source)

    def code_digests(self) -> dict[str, str]:
        """A checksum for whatever the study's own code may read: each file in the folder, and any that it names."""
        own = [value for key, value in self.spec.settings("tables", "analyses").items() if _OWN_CODE.search(key)]
        words = [str(word) for value in own for word in (value if isinstance(value, list) else [value])]
        names = {part for word in words for part in (word, word.rpartition(":")[0], word.partition("=")[2])}
        if own:
            inside = (path.relative_to(self.path).as_posix() for path in files_under(self.path))
            names |= {name for name in inside if not _NEVER_READ.search(name)}
        names -= {file.source for file in self.spec.files()}
        names = {name for name in names if len(name) < 250}
        paths = {name: (self.base_of(name) if name.endswith(".py") else self.path) / name for name in sorted(names)}
        return {name: file_digest(path) for name, path in paths.items() if path.is_file()}
