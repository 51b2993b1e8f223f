"""The job that gathers every study's quantities and gives the verdicts, and how later jobs read its output."""

import numpy as np

from revimp.claims.result import StudyResult, broken, result_of
from revimp.files import write_csv, write_text
from revimp.quantities import Quantities
from revimp.quantity_files import read_quantities, read_rows, write_quantities
from revimp.study.gather import gather
from revimp.workflow.job import Job


def judge_studies(job: Job) -> None:
    listed = []
    for name, study in job.project.studies.items():
        claims, jobs = job.project.claims(name), job.status_of("analyse", name)
        quantities: Quantities = {}
        if error := next((status.error for status in jobs if status.error), None):
            result = broken(study, claims, error)
        else:
            try:
                quantities = gather(
                    study.spec, (row for status in jobs for row in read_rows(status.folder / "quantities.parquet"))
                )
                result = result_of(study, claims, quantities)
            except Exception as failure:  # one study must not hide the others
                quantities, result = {}, broken(study, claims, job.explain(failure))
        write_quantities(job.output / f"{name}.quantities.parquet", quantities)
        write_text(job.output / f"{name}.result.json", result.model_dump_json())
        for quantity, each in quantities.items():
            spread = [None] * 3 if each.seeds is None else [len(each.seeds), *np.quantile(each.values, [0.025, 0.975])]
            listed.append([name, quantity, each.median, *spread])
    write_csv(job.results / "quantities.csv", ["study", "quantity", "median", "seeds", "low", "high"], listed)


def judged(job: Job, name: str) -> tuple[StudyResult, Quantities]:
    [status] = job.status_of("judge")
    if status.error:
        return broken(job.project.study(name), job.project.claims(name), status.error), {}
    result = StudyResult.model_validate_json((status.folder / f"{name}.result.json").read_bytes())
    return result, read_quantities([status.folder / f"{name}.quantities.parquet"])
