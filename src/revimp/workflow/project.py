"""A project: a folder with `config/`, where `results/` and `history/` are made."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from revimp.errors import InputError, located, suggest
from revimp.files import file_digest
from revimp.study import yaml_file
from revimp.study.folder import StudyFolder
from revimp.study.settings import Settings

if TYPE_CHECKING:
    from revimp.claims.claim import Claim

STUDY_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}"


def check_study_name(name: str) -> None:
    if not re.fullmatch(STUDY_NAME, name):
        raise InputError(f"The study name {name!r} may hold only letters, digits, '_', '-' and '.'. Rename it.")


def read_settings(root: Path) -> Settings:
    path = root / "config" / "config.yaml"
    return yaml_file.load(path, Settings) if path.exists() else Settings()


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, root: Path, overrides: Mapping[str, Any]) -> "Project":
        """Read and check all configuration, so that a mistake in it stops a run before any job starts."""
        content = read_settings(root).model_dump()
        for key, value in overrides.items():
            nested = isinstance(value, Mapping) and isinstance(content.get(key), dict)
            content[key] = content[key] | value if nested else value
        project = cls(root, yaml_file.validate(content, Settings, "--config"))
        project.check()
        return project

    def check(self) -> None:
        from revimp.claims.claim import statement_about

        if not self.studies:
            raise InputError(f"{self.root / 'config' / 'studies'} holds no study to run. `revimp init` adds some.")
        for name, study in self.studies.items():
            self.claims(name)
            if self.declared_files(name) != _declared_files(study.path):
                raise InputError(f"{study.path} changed as the run began. Run again.")
            for number, each in enumerate(study.spec.conclusions, 1):
                with located(f"{study.path / 'study.yaml'}, at conclusions.{number}"):
                    statement_about(each.quantity, each.test, study.spec, {"."})

    @cached_property
    def _opened(self) -> dict[str, StudyFolder]:
        return {}

    @cached_property
    def _claims(self) -> dict[str, list["Claim"]]:
        return {}

    @cached_property
    def _digests(self) -> dict[str, dict[str, str]]:
        return {}

    def study(self, name: str) -> StudyFolder:
        if name not in self._opened:
            check_study_name(name)
            folder = self.root / "config" / "studies" / name
            self._digests[name] = _declared_files(folder)
            self._opened[name] = StudyFolder.open(folder)
        return self._opened[name]

    def declared_files(self, name: str) -> dict[str, str]:
        """The checksums of study.yaml and claims.csv, as they were read."""
        self.study(name)
        return self._digests[name]

    def claims(self, name: str) -> list["Claim"]:
        from revimp.claims.claim import read_claims

        if name not in self._claims:
            self._claims[name] = read_claims(self.study(name))
        return self._claims[name]

    def _selected(self, settings: Settings) -> list[str]:
        folder = self.root / "config" / "studies"
        known = sorted(path.name for path in folder.glob("[!._]*") if path.is_dir())
        for name in settings.studies or ():
            if name not in known:
                raise InputError(f"{folder}: there is no study {name!r}. {suggest(name, known)}")
        return list(dict.fromkeys(settings.studies or (name for name in known if not self._is_on_request(name))))

    def _is_on_request(self, name: str) -> bool:
        with suppress(OSError):  # written as usual, it need not be parsed
            if re.search(
                rb"(?m)^on_request: true\s*$", (self.root / "config/studies" / name / "study.yaml").read_bytes()
            ):
                return True
        try:
            return self.study(name).spec.on_request
        except InputError:  # it is reported if the study is to run, and stops no run of the others
            return False

    @cached_property
    def watched(self) -> list[str]:
        """The studies that the project runs by default."""
        return self._selected(read_settings(self.root))

    @cached_property
    def studies(self) -> dict[str, StudyFolder]:
        return {name: self.study(name) for name in self._selected(self.settings)}

    def claimed(self, name: str) -> list[str]:
        """The quantities that the study's claims name."""
        return [claim.quantity for claim in self.claims(name) if claim.statement]

    def seed_counts(self, name: str) -> dict[str, int]:
        return self.study(name).spec.seed_counts(self.claimed(name))


def _declared_files(folder: Path) -> dict[str, str]:
    paths = (folder / "study.yaml", folder / "claims.csv")
    return {path.name: file_digest(path) for path in paths if path.is_file() and os.access(path, os.R_OK)}
