"""The jobs that fetch a study's inputs and prepare its tables."""

import os
import shutil
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

from revimp.errors import InputError, located
from revimp.files import digest, file_digest, replacing, write_csv
from revimp.own_code import load_function
from revimp.reading.fetch import fetch, public_url
from revimp.reading.inputs import Inputs
from revimp.reading.source import files_in
from revimp.study.spec import Study
from revimp.tables.spec import Table
from revimp.workflow.job import Job, Notes
from revimp.workflow.study_job import StudyJob

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_CELLS = 1_000_000


def fetch_inputs(job: Job) -> Notes:
    study, basis = job.project.study(job.order.study), job.plan.studies[job.order.study].basis
    files = {(file.source, file.sha256): file for variant in study.variants for file in variant.spec.files()}
    contents = {}
    for file in files.values():
        contents[file.source] = fetch(
            file.source,
            Inputs(job.output).path(file),
            base=study.base_of(file.source),
            sha256=file.sha256,
            cache=job.project.root / ".snakemake" / "revimp" / "downloads",
            fresh=job.fresh,
            **job.project.settings.download.model_dump(),
        )
        if basis.inputs.get(file.source, contents[file.source]) != contents[file.source]:
            raise InputError(f"{file.source} changed as the run began. Run again.")
    if job.fresh or job.plan.starts_over(job.order.study):
        shutil.rmtree(job.output.parent / "work", ignore_errors=True)
    return {
        "inputs": {public_url(source): checksum for source, checksum in contents.items()},
        "contents": {digest(source): checksum for source, checksum in contents.items()},  # a URL may hold a secret
    }


def prepare_tables(job: Job) -> Notes:
    """Read each source once for all later jobs, and try the steps. The reading's tables are left for people to see."""
    study = StudyJob(job)
    sources: list[dict[str, Any]] = [{} for _ in study.specs]
    tried: dict[str, dict[str, Any]] = {}
    for variant, spec in enumerate(study.specs):
        with study.working_for([variant]):
            for name, table in spec.tables.items():
                identity = digest([name, table.model_dump_json()])
                if identity not in tried:
                    with located(f"table {name!r}"):
                        tried[identity] = _prepare(study, spec, name, preview=variant == 0)
                sources[variant][name] = tried[identity]
    notes = [f"Table {name!r}: {note}" for name, source in sources[0].items() for note in source["notes"]]
    return {"reading": notes, "sources": sources, "failed": study.failed}


def _prepare(study: StudyJob, spec: Study, name: str, *, preview: bool) -> dict[str, Any]:
    import pyarrow.parquet as pq

    from revimp.tables.prepare import PreparedTable

    table = spec.tables[name]
    # Steps and split are applied later, so variants that differ only in those share one source.
    options = {name: value if isinstance(value, str) else sorted(value) for name, value in table.read_options().items()}
    reading = [table.model_dump_json(exclude={"steps", "split"}), options]
    files = [[file.model_dump_json() for file in files_in(table)], study.input_digests(table)]
    key = digest([reading, files, study.planned.basis.of_section(spec, "tables", name)])[:24]
    kept = study.store.folder / key / "source.parquet"
    about = study.store.read(key, "source.json")
    if about and kept.exists() and file_digest(kept) == about["checksum"]:
        source = pq.ParquetFile(kept).read().to_pandas()
    else:
        source = _source(study, table)
        notes = list(source.attrs.pop("notes", ()))
        with replacing(kept) as scratch:
            source.to_parquet(scratch, index=False)
            study.job.require_unchanged_code()
        about = {"notes": notes, "checksum": file_digest(kept)}
        study.store.write(key, "source.json", about)
    whole = PreparedTable(table, source).whole
    if preview:
        shown = whole.head(PREVIEW_CELLS // whole.shape[1])
        file = f"{name}.csv" if len(shown) == len(whole) else f"{name}.head.csv"
        write_csv(study.job.output / file, whole.columns, shown.to_numpy(dtype=object, na_value=None).tolist())
    copy = study.job.output / (f"{name}.source.parquet" if preview else f"{name}.{key}.source.parquet")
    share_file(kept, copy)
    return {"file": copy.name, "key": key, "content": about["checksum"], "notes": about["notes"]}


def share_file(kept: Path, copy: Path) -> None:
    """A link where the file system has them, so that a large file takes its space once."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    try:
        os.link(kept, copy)
    except OSError:
        shutil.copyfile(kept, copy)


def _source(study: StudyJob, table: Table) -> "pd.DataFrame":
    import pandas as pd

    from revimp.tables.held_out import with_test_rows

    if table.file:
        frame = study.inputs.read(table.file, **table.read_options())
    else:
        paths = {name: study.inputs.path(file).resolve() for name, file in table.inputs.items()}
        function = load_function(study.planned.code.path, str(table.function))
        with chdir(study.planned.code.path):
            frame = function(**table.arguments, **paths)
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{table.function} must return a pandas DataFrame, not a {type(frame).__name__}.")
        frame = frame.rename(columns=str)
    return with_test_rows(frame, table, study.inputs)
