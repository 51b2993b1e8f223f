"""What the jobs of one study share: its inputs, tables and store, and the handling of a variant that fails."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import cache_from_source
from pathlib import Path
from typing import TYPE_CHECKING

from revimp.errors import located
from revimp.files import digest
from revimp.reading.inputs import Inputs
from revimp.reading.source import files_in
from revimp.study.runner import Runner
from revimp.study.spec import Study
from revimp.workflow.computations import Computation, Group
from revimp.workflow.job import CodeChangedError, Job
from revimp.workflow.store import Store

if TYPE_CHECKING:
    from revimp.tables.prepare import PreparedTable


class StudyJob:
    """`failed` says, by the variant's number as text, why it did not run. The reading's failure is the study's."""

    def __init__(self, job: Job) -> None:
        self.job, self.name = job, job.order.study
        self.planned = job.plan.studies[self.name]
        self.specs = [variant.spec for variant in self.planned.code.variants]
        self.store = Store(job.output.parent / "work")
        self.failed: dict[str, str] = {}
        for status in reversed(job.earlier):
            self.failed |= status.notes.get("failed", {})
        self._table: tuple[str, PreparedTable] | None = None
        self._drop_outdated_caches()

    def _drop_outdated_caches(self) -> None:
        """Python's and numba's caches go by a file's size and date, and numba's overlook the modules that it uses."""
        in_place = self.planned.basis.in_place
        last_change = max((changed for _, changed in in_place.values()), default=0)
        for source in (path for path in in_place if path.suffix == ".py"):
            for cached in Path(cache_from_source(source)).parent.glob(f"{source.stem}.*"):
                try:
                    if cached.stat().st_mtime_ns < last_change:
                        cached.unlink()
                except OSError:  # another job was first, or the folder is not ours to change
                    continue

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.job.status_of("fetch", self.name)[0].folder)

    def input_digests(self, section: object) -> list[str]:
        contents = self.job.status_of("fetch", self.name)[0].notes["contents"]
        return [contents[digest(file.source)] for file in files_in(section)]

    def source_of(self, variant: int, table: str) -> dict[str, str]:
        """The `file` that `prepare` left, and the fingerprint of its `content`."""
        return self.job.status_of("prepare", self.name)[0].notes["sources"][variant].get(table, {})

    def alive(self, variants: Iterable[int]) -> list[int]:
        return [variant for variant in variants if str(variant) not in self.failed]

    @contextmanager
    def working_for(self, variants: list[int]) -> Iterator[None]:
        """A failure in the block breaks these variants, and the whole study only if the reading is among them."""
        try:
            with located(self.job.project.study(self.name).path / "study.yaml"):
                yield
        except Exception as failure:
            if 0 in variants or isinstance(failure, CodeChangedError):
                raise
            cause = self.job.explain(failure)
            for variant in variants:
                self.failed.setdefault(str(variant), cause)

    def key_of(self, computation: Computation) -> str:
        """The computation's place in the store: its recipe, and the content of all that it reads."""
        variant = computation.variants[0]
        spec = self.specs[variant]
        inputs = self.input_digests(spec.analyses[computation.analysis])
        return digest([computation.recipe, inputs, self._table_content(variant, computation.analysis)])[:24]

    def key_of_model(self, group: Group) -> str:
        first = group.computations[0]
        table = self._table_content(first.variants[0], first.analysis)
        return digest([group.recipe, table, self.first_seed(group)])[:24]

    def _table_content(self, variant: int, analysis: str) -> str | None:
        table = self.specs[variant].table_of(analysis)
        return self.source_of(variant, table).get("content") if table else None

    @staticmethod
    def first_seed(group: Group) -> int:
        return min(computation.seeds[0] for computation in group.computations)

    def runner(self, variant: int, analysis: str) -> Runner:
        """A runner that holds the analysis's table, and no fitted model yet."""
        spec = self.specs[variant]
        table = spec.table_of(analysis)
        tables = {table: self._prepared(spec, variant, table)} if table else {}
        return Runner(spec, self.planned.code.path, self.inputs, tables)

    def _prepared(self, spec: Study, variant: int, name: str) -> "PreparedTable":
        import pyarrow.parquet as pq

        from revimp.tables.prepare import PreparedTable

        file = self.source_of(variant, name)["file"]
        identity = digest([file, spec.tables[name].model_dump_json()])
        if self._table is None or self._table[0] != identity:
            self._table = None  # so that two large tables are never held at once
            source = pq.ParquetFile(self.job.status_of("prepare", self.name)[0].folder / file).read().to_pandas()
            self._table = identity, PreparedTable(spec.tables[name], source)
        return self._table[1]
