"""The `history/` folder. Records and value files are only ever added; `baseline.json` alone is replaced."""

import csv
import io
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from revimp.errors import InputError
from revimp.files import digest, read_json, write_json, write_text
from revimp.history.record import FORMAT, Record, StoredSeeds, StudyRecord
from revimp.quantities import Key, Quantities, Quantity

_RUN = re.compile(r"(\d{6,}-[\w-]+)\.json")


class DamagedError(InputError):
    """A file in the history does not hold what was written."""


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pointer = folder / "baseline.json"

    def runs(self) -> list[str]:
        """The runs' names, oldest first. They are numbered, so that a clock set back cannot reorder them."""
        names = os.listdir(self.folder / "runs") if (self.folder / "runs").is_dir() else []  # noqa: PTH208 (faster)
        return sorted(found[1] for found in map(_RUN.fullmatch, names) if found)

    def find(self, run: str) -> str:
        """The run that a number, a name, `last` or `baseline` stands for."""
        runs = self.runs()
        if run == "baseline":
            baseline = self.baseline()
            matches = [baseline.run] if baseline else []
        elif run == "last":
            matches = runs[-1:]
        else:
            matches = [name for name in runs if name == run or name.startswith(f"{run:0>6}-")]
        if len(matches) != 1:
            raise InputError(f"{self.folder}: {len(matches) or 'no'} runs match {run!r}. `revimp history` lists them.")
        return matches[0]

    def path_of(self, run: str) -> Path:
        return self.folder / "runs" / f"{run}.json"

    def read(self, run: str) -> Record:
        path = self.path_of(run)
        try:
            content = read_json(path)
            if (found := content["format"]) <= FORMAT:
                if content.pop("checksum") != digest(content):
                    raise ValueError
                return Record.model_validate(content)
        except (OSError, ValueError, LookupError, TypeError):
            raise DamagedError(f"{path} is damaged or missing. Restore it from git or a backup.") from None
        raise InputError(f"{path} has format {found}, and this revimp reads up to {FORMAT}. Upgrade revimp.")

    def read_sound(self, runs: list[str]) -> tuple[list[Record], list[str]]:
        """The records that are whole, and a message for each of the others."""
        records, damaged = [], []
        for run in runs:
            try:
                records.append(self.read(run))
            except DamagedError as error:
                damaged.append(str(error))
        return records, damaged

    def add(self, record: Record) -> Record:
        """Append a record. Without a baseline, the first complete run that went as expected becomes it."""
        runs = self.runs()
        number = int(runs[-1].partition("-")[0]) + 1 if runs else 1
        record = record.model_copy(update={"run": f"{number:06d}-{record.time.replace(':', '')}"})
        content = record.model_dump()
        write_json(self.path_of(record.run), content | {"checksum": digest(content)})
        if not self._pointer.exists() and record.complete and record.as_expected:
            for run in [*runs, record.run]:
                with suppress(DamagedError):
                    if (earlier := self.read(run)).complete and earlier.as_expected:
                        write_json(self._pointer, {"run": run, "accepted": False})
                        break
        return record

    def baseline(self) -> Record | None:
        """Its values per seed are checked too: a baseline that cannot be compared with must not pass in silence."""
        if not self._pointer.exists():
            return None
        try:
            return self._whole(self._pointed()[0])
        except DamagedError as error:
            raise InputError(f"The baseline cannot be used: {error} Or set a new one with `revimp accept`.") from None

    def baseline_state(self) -> str:
        """Changes when a person moves the baseline or it is damaged, but not when the first run becomes it."""
        try:
            baseline = self.baseline()
            return baseline.run if baseline and self._pointed()[1] else ""
        except InputError as error:
            return str(error)

    def accept(self) -> Record:
        record = self._whole(self.find("last"))
        if not record.complete:
            ended = [name for name, study in record.studies.items() if not study.error]
            lacking = ", ".join(name for name in dict.fromkeys([*record.watched, *record.studies]) if name not in ended)
            cause = f"{lacking} did not run to the end" if lacking else "a claim names an unknown quantity"
            raise InputError(f"Run {record.run} is incomplete: {cause}. Fix that, run again, then accept.")
        write_json(self._pointer, {"run": record.run, "accepted": True})
        return record

    def _pointed(self) -> tuple[str, bool]:
        try:
            pointer = read_json(self._pointer)
            return str(pointer["run"]), bool(pointer["accepted"])
        except (OSError, ValueError, LookupError, TypeError):
            raise DamagedError(f"{self._pointer} is damaged. Restore it from git or a backup.") from None

    def _whole(self, run: str) -> Record:
        record = self.read(run)
        for file in {seeded.file for study in record.studies.values() for seeded in study.random.values()}:
            self._values_text(file)
        return record

    def store_values(self, quantities: Quantities) -> dict[str, StoredSeeds]:
        """Keep the random quantities of each analysis as a table of seed by quantity, named after its content."""
        by_analysis: dict[str, Quantities] = {}
        for name, quantity in quantities.items():
            if quantity.seeds is not None:
                by_analysis.setdefault(quantity.analysis, {})[name] = quantity
        return {
            analysis: StoredSeeds(file=self._store(found), medians={name: each.median for name, each in found.items()})
            for analysis, found in by_analysis.items()
        }

    def _store(self, quantities: Quantities) -> str:
        names, text = sorted(quantities), io.StringIO()
        columns = [
            dict(zip(np.asarray(quantities[name].seeds).tolist(), quantities[name].values.tolist(), strict=True))
            for name in names
        ]
        rows = [[seed, *(column.get(seed) for column in columns)] for seed in sorted(set().union(*columns))]
        csv.writer(text, lineterminator="\n").writerows([["seed", *names], *rows])
        file = f"{digest(text.getvalue())[:24]}.csv"
        try:
            self._values_text(file)
        except DamagedError:  # new, or damaged: the name says what it must hold
            write_text(self.folder / "values" / file, text.getvalue())
        return file

    def _values_text(self, file: str) -> str:
        path = self.folder / "values" / file
        with suppress(OSError, ValueError):
            if digest(text := path.read_text(encoding="utf-8")).startswith(path.stem):
                return text
        raise DamagedError(f"{path} is damaged or missing. Restore it from git or a backup.")

    def quantities(self, study: StudyRecord, *, skip_files: frozenset[str] = frozenset()) -> Quantities:
        found = {name: Quantity(Key.parse(name), None, np.array([value])) for name, value in study.fixed.items()}
        for analysis, seeded in study.random.items():
            if seeded.file not in skip_files:
                (_, *names), *rows = csv.reader(io.StringIO(self._values_text(seeded.file)))
                cells = np.array([[float(cell or "nan") for cell in row] for row in rows])
                for name, column in zip(names, cells.T[1:], strict=True):
                    known = ~np.isnan(column)
                    found[name] = Quantity(Key.parse(name, analysis), cells[known, 0].astype(int), column[known])
        return found
