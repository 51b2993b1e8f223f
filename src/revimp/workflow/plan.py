"""The plan of a run: every job, the fingerprint of the content that it rests on, and whether it is due.

The main process makes the plan and copies each study's own code. Jobs read those, never the project's live files, so
an edit during the run changes nothing in it.
"""

import os
import pickle
import re
import shutil
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from revimp.files import digest
from revimp.history.store import History
from revimp.study.folder import StudyFolder
from revimp.workflow import fingerprint
from revimp.workflow.computations import Group, groups_of, job_counts, share_of_seeds
from revimp.workflow.fingerprint import Basis, Signatures
from revimp.workflow.location import run_folder
from revimp.workflow.project import Project
from revimp.workflow.status import Status

_FOLDERS = {"fetch": "fetched", "prepare": "prepared", "train": "trained", "analyse": "analysed"}
_FOLDERS |= {"judge": "judged", "record": "recorded", "drift": "compared", "report": "reported"}
# What the job server loads for a study's jobs to share. It only saves time: a job imports whatever else it needs.
_TABLE_IMPORTS = ["revimp.tables.prepare", "revimp.reading.read"]
_MODEL_IMPORTS = ["sklearn.linear_model", "revimp.models.fitted", "revimp.importance.shuffle.api", "numba"]


def trigger_of(root: Path, job: str) -> Path:
    """A job's input file that is newer than its output exactly when it is due, since Snakemake goes by dates."""
    return run_folder(root) / "triggers" / job


@dataclass(frozen=True)
class Order:
    """One job. `name` is its folder under `results/`, and `after` names the jobs whose output it reads."""

    name: str
    stage: str
    study: str
    number: int
    fingerprint: str
    after: list[str]
    due: bool
    imports: list[str]


@dataclass
class StudyPlan:
    """`code` is the study as its jobs see it: in the copy of its folder, once that is made."""

    code: StudyFolder
    basis: Basis
    groups: list[Group]
    jobs: dict[str, int]

    def seeds_in_job(self, number: int) -> int:
        """Each group's seeds count once."""
        seeds = [{seed for each in group.computations for seed in each.seeds} for group in self.groups]
        jobs = self.jobs["analyse"]
        return sum(len(share_of_seeds(list(each), position, number, jobs)) for position, each in enumerate(seeds))


@dataclass
class RunPlan:
    project: Project
    results: Path
    folder: Path
    studies: dict[str, StudyPlan] = field(default_factory=dict)
    orders: dict[str, Order] = field(default_factory=dict)
    package: Signatures = field(default_factory=dict)
    forced: Collection[str] = ()

    @classmethod
    def make(cls, project: Project, *, scratch: Path | None = None, forced: Collection[str] = ()) -> "RunPlan":
        """This changes nothing. With `scratch`, the jobs are to work there, and leave the project as it is.

        `forced` holds the rules and files given to Snakemake's `--forcerun`.
        """
        root = project.root.absolute()
        fingerprint.look_again()
        plan = cls(project, (scratch or root) / "results", run_folder(scratch or root), forced=forced)
        plan.package = fingerprint.signatures(fingerprint.package_files("compute"))
        for name in project.studies:
            plan._add_study(name)
        plan._add_conclusion()
        return plan

    def starts_over(self, study: str) -> bool:
        """Whether one of the study's jobs is forced to run, so that its stored work must not be reused."""
        rule = r"(\w+_)?(fetch|prepare|train|analyse)(_[a-z]+)?"  # another workflow may give it a prefix
        return any(re.fullmatch(rule, each) or f"results/studies/{study}/" in each for each in self.forced)

    def _add_study(self, name: str) -> None:
        study = self.project.study(name)
        basis = Basis.of(study)
        groups = groups_of(study, self.project.claimed(name), basis)
        jobs = dict(job_counts(groups, len(study.variants), self.project.settings.jobs_per_study))
        self.studies[name] = StudyPlan(study, basis, groups, jobs)
        specs = [variant.spec for variant in study.variants]
        # A study that broke is tried again from its start. Its finished work is kept all the same.
        statuses = [Status.find(folder) for folder in (self.results / "studies" / name).glob("*")]
        broke = any(status and status.error for status in statuses)

        files = {(file.source, file.sha256) for spec in specs for file in spec.files()}
        inputs = sorted((source, pinned or "", basis.inputs.get(source, "")) for source, pinned in files)
        fetched = [self._add("fetch", name, [basis.code, inputs], [], broke or self.starts_over(name))]

        tables = [
            [spec.settings("tables"), [basis.of_section(spec, "tables", table) for table in spec.tables]]
            for spec in specs
        ]
        imports = _TABLE_IMPORTS if study.spec.tables else []
        prepared = [self._add("prepare", name, tables, fetched, imports=imports)]

        work = [[(each.recipe, each.variants) for each in group.computations] for group in groups]
        if study.spec.models:
            imports = [*imports, *_MODEL_IMPORTS, *basis.packages.keys() & {"lightgbm", "xgboost"}]
        training = [work, jobs["train"], study.spec.seeds.model_dump(), study.spec.keep_models]
        trained = [
            self._add("train", name, training, fetched + prepared, number=number, imports=imports)
            for number in range(1, jobs["train"] + 1)
        ]
        seeds = [(each.seeds[0], len(each.seeds)) for group in groups for each in group.computations]
        for number in range(1, jobs["analyse"] + 1):
            after = fetched + prepared + trained
            self._add("analyse", name, [work, seeds, jobs["analyse"]], after, number=number, imports=imports)

    def _add_conclusion(self) -> None:
        project, of_studies = self.project, list(self.orders)
        files = {name: project.declared_files(name) for name in project.studies}
        files = {name: declared | self.studies[name].basis.own_files.digests() for name, declared in files.items()}
        judged = [self._add("judge", "", [fingerprint.code_digest("judge"), files], of_studies)]

        status = Status.find(self.results / self.name_of("record"))
        lost = bool(status and not (project.root / status.notes.get("file", "")).exists())
        code = fingerprint.code_digest("record")
        recorded = [self._add("record", "", [code, project.watched], of_studies + judged, lost)]

        rules = [project.settings.drift.model_dump(), History(project.root / "history").baseline_state()]
        compared = [self._add("drift", "", [code, rules], recorded)]

        looks = [fingerprint.code_digest("report"), list(map(fingerprint.version, fingerprint.REPORTING_LIBRARIES))]
        prepared = [order.name for order in self.orders_of("prepare")]
        self._add("report", "", looks, prepared + judged + recorded + compared)

    def _add(
        self,
        stage: str,
        study: str,
        content: Any,
        after: list[str],
        due: bool = False,
        *,
        number: int = 0,
        imports: list[str] | None = None,
    ) -> str:
        name = self.name_of(stage, study, number)
        order = Order(name, stage, study, number, digest(content), after, due, imports or [])
        due = not self.is_current(order) or due or any(self.orders[earlier].due for earlier in after)
        self.orders[name] = replace(order, due=due)
        return name

    @staticmethod
    def name_of(stage: str, study: str = "", number: int | str = 0) -> str:
        folder = f"{_FOLDERS[stage]}-{number}" if number else _FOLDERS[stage]
        return f"studies/{study}/{folder}" if study else f"run/{folder}"

    def order_of(self, output: Path) -> Order:
        """The job that makes this folder."""
        parts = output.parts[-3:] if output.parts[-3:-2] == ("studies",) else output.parts[-2:]
        return self.orders["/".join(parts)]

    def orders_of(self, stage: str) -> list[Order]:
        return [order for order in self.orders.values() if order.stage == stage]

    def is_current(self, order: Order) -> bool:
        """Whether its folder holds a sound result, made from this content and from the results now before it."""
        status = self._found(order.name)
        if status is None or status.error or status.fingerprint != order.fingerprint:
            return False
        return status.after == [earlier and earlier.identity for earlier in map(self._found, order.after)]

    def _found(self, name: str) -> Status | None:
        if name not in self._statuses:
            self._statuses[name] = Status.find(self.results / name)
        return self._statuses[name]

    @cached_property
    def _statuses(self) -> dict[str, Status | None]:
        return {}

    def errors(self) -> list[str]:
        """Why studies broke, among the jobs that have ended under this plan's fingerprints."""
        statuses = [(order, Status.find(self.results / order.name)) for order in self.orders.values() if order.study]
        ended = [status for order, status in statuses if status and status.fingerprint == order.fingerprint]
        return list(dict.fromkeys(f"{each.study} did not run. {each.error}" for each in ended if each.error))

    def is_reported(self) -> bool:
        """Whether the reports now describe this plan's content. The first job of any run withdraws them."""
        report = self.name_of("report")
        ran = Status.find(self.results / report) != self._found(report)
        return (ran or not self.orders[report].due) and (self.results / "outcome.json").exists()

    def hand_out(self) -> None:
        """Write the plan for the jobs, with a copy of each study's own code."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700, parents=True)  # a study may hold a password
        for name, study in self.studies.items():
            if study.basis.own_files.folders:
                # numba may keep its cache elsewhere, by the path of the code, so the path changes with the content.
                copy = self.folder / "code" / f"{name}-{study.basis.own_code[:16]}"
                study.code = replace(study.code, path=study.basis.own_files.copy_into(copy))
        for order in self.orders.values():
            self._date(order)
        (self.folder / "plan.pickle").write_bytes(pickle.dumps(self))

    def _date(self, order: Order) -> None:
        trigger = trigger_of(self.results.parent, order.name)
        trigger.parent.mkdir(parents=True, exist_ok=True)
        trigger.write_text(uuid.uuid4().hex)  # Snakemake ignores a newer file whose content it has seen
        stamp = self.results / order.name / ".snakemake_timestamp"
        if not order.due:
            os.utime(trigger, (1, 1))
        elif stamp.exists() and stamp.stat().st_mtime >= trigger.stat().st_mtime:  # made where the clock was ahead
            os.utime(trigger, (stamp.stat().st_mtime + 0.01,) * 2)

    @staticmethod
    def load(root: Path) -> "RunPlan":
        """The plan that this run's main process wrote."""
        return pickle.loads((run_folder(root) / "plan.pickle").read_bytes())
