"""A study's folder, and the declaration in it."""

from dataclasses import dataclass
from pathlib import Path

from revimp.errors import InputError
from revimp.own_code import base_folder
from revimp.study import yaml_file
from revimp.study.spec import Study
from revimp.study.variants import Variant, variants_of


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
