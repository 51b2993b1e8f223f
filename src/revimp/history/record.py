"""The record of one run, as stored under `history/runs/`."""

from typing import Any

from pydantic import BaseModel

FORMAT = 1
_CHOICE_OF_SEEDS = ("seeds.first", "seeds.claimed", "seeds.others")


class StoredSeeds(BaseModel):
    """An analysis's random quantities: their medians, and the file under `history/values/` with every seed's value."""

    file: str
    medians: dict[str, float]


class StudyRecord(BaseModel):
    error: str | None = None
    code: str = ""
    versions: dict[str, str] = {}
    settings: dict[str, Any] = {}
    files: dict[str, str] = {}
    inputs: dict[str, str] = {}
    seeds: dict[str, str] = {}
    seconds: dict[str, float] = {}
    verdicts: dict[str, str] = {}
    fixed: dict[str, float] = {}
    random: dict[str, StoredSeeds] = {}

    def medians(self) -> dict[str, float]:
        return self.fixed | {name: value for each in self.random.values() for name, value in each.medians.items()}

    def conditions(self) -> tuple[Any, ...]:
        """While these stay, every seed must give the value that it gave before."""
        scripts = {name: digest for name, digest in self.files.items() if name not in ("study.yaml", "claims.csv")}
        settings = {key: value for key, value in self.settings.items() if key not in _CHOICE_OF_SEEDS}
        return self.code, self.versions, settings, scripts


class Provenance(BaseModel):
    commit: str | None = None
    dirty: bool | None = None
    python: str = ""
    platform: str = ""
    libraries: dict[str, str] = {}
    seconds: dict[str, float] = {}


class Record(BaseModel):
    """`watched` lists the studies that the project runs by default; `complete` means that all of them finished."""

    format: int = FORMAT
    run: str = ""
    time: str
    complete: bool
    as_expected: bool
    watched: list[str]
    provenance: Provenance
    studies: dict[str, StudyRecord]
