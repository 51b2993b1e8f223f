"""The jobs of one study. Each imports what it needs, since every job is a new process."""

from contextlib import chdir
from typing import TYPE_CHECKING, Any

from revimp.errors import InputError, located
from revimp.files import replacing, write_csv
from revimp.own_code import load_function
from revimp.reading.fetch import fetch, public_url
from revimp.reading.inputs import Inputs
from revimp.tables.spec import Table
from revimp.workflow.job import Job

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_CELLS = 1_000_000


def fetch_inputs(job: Job) -> dict[str, Any]:
    inputs, digests = Inputs(job.output), {}
    for file in {(file.source, file.sha256): file for file in job.study.spec.files()}.values():
        digests[public_url(file.source)] = fetch(
            file.source,
            inputs.path(file),
            base=job.study.base_of(file.source),
            sha256=file.sha256,
            cache=job.project.state("downloads"),
            fresh=job.fresh,
            **job.project.settings.download.model_dump(),
        )
    return {"inputs": digests}


def prepare_tables(job: Job) -> dict[str, Any]:
    """Read each table once for all later jobs, try its steps, and leave the prepared table for people to look at."""
    from revimp.tables.prepare import PreparedTable

    notes = []
    for name, table in job.study.spec.tables.items():
        with located(f"{job.study.path / 'study.yaml'}, table {name!r}"):
            source = _source(table, job)
            notes += [f"Table {name!r}: {note}" for note in source.attrs.pop("notes", ())]
            whole = PreparedTable(table, source).whole
        with replacing(job.output / f"{name}.source.parquet") as scratch:
            source.to_parquet(scratch, index=False)
        shown = whole.head(PREVIEW_CELLS // whole.shape[1])
        cells = shown.to_numpy(dtype=object, na_value=None).tolist()
        write_csv(job.output / f"{name}{'' if len(shown) == len(whole) else '.head'}.csv", whole.columns, cells)
    return {"reading": notes}


def _source(table: Table, job: Job) -> "pd.DataFrame":
    import pandas as pd

    if table.file:
        return Inputs(job.folder_of("fetch")).read(table.file, columns=table.expected_columns())
    paths = {name: Inputs(job.folder_of("fetch")).path(file).resolve() for name, file in table.inputs.items()}
    function = load_function(job.study.path, str(table.function))
    with chdir(job.study.path):
        frame = function(**table.arguments, **paths)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{table.function} must return a pandas DataFrame, not a {type(frame).__name__}.")
    return frame.rename(columns=str)


def analyse(job: Job) -> None:
    import pyarrow.parquet as pq

    from revimp.quantity_files import write_rows
    from revimp.study.runner import Runner
    from revimp.tables.prepare import PreparedTable

    tables = {
        name: PreparedTable(
            table, pq.ParquetFile(job.folder_of("prepare") / f"{name}.source.parquet").read().to_pandas()
        )
        for name, table in job.study.spec.tables.items()
    }
    runner = Runner(job.study.spec, job.study.path, Inputs(job.folder_of("fetch")), tables)
    with located(job.study.path / "study.yaml"):
        rows = runner.run_share(
            job.project.seed_counts(job.study_name), job.number - 1, job.project.jobs(job.study_name)
        )
        if job.number == 1:
            runner.save_models(job.output / "models")
    write_rows(job.output / "quantities.parquet", rows)
