import shlex
import sys

from revimp.workflow.project import STUDY_NAME
from revimp.workflow.results import REPORTS
from revimp.workflow.start import begin_jobs, start

PLAN = start(config, main_process=workflow.is_main_process, cores=workflow.resource_settings.cores)
RESULTS = str(PLAN.project.root / "results")
SCRIPTS = str(workflow.current_basedir.join("../scripts"))

# With `exec`, the script is Snakemake's own child, and so can tell when Snakemake is gone.
JOB = "exec {params.call} {output[0]:q} {log:q} $PPID"
STAGE_GATE = "{params.call} {input:q} 2>&1 | tee {log:q} >&2"


wildcard_constraints:
    study=STUDY_NAME,
    number=r"\d+",


onstart:
    begin_jobs()


def folder(stage, study="", number=0):
    return directory(f"{RESULTS}/{PLAN.name_of(stage, study, number)}")


def folders(stage):
    return [f"{RESULTS}/{order.name}" for order in PLAN.orders_of(stage)]


def planned(stage):
    """A job's inputs: the folders of the jobs before it, and the slip that says whether it is due."""

    def inputs(wildcards):
        name = PLAN.name_of(stage, wildcards.get("study", ""), wildcards.get("number", 0))
        slip = f"{PLAN.project.root / PLAN.slip_of(name).relative_to(PLAN.results.parent)}"
        return [*(f"{RESULTS}/{earlier}" for earlier in PLAN.orders[name].after), slip]

    return inputs


def program(name, *arguments):
    """Snakemake does not track a param that depends on `output`, so paths and options rerun nothing by themselves."""
    return lambda wildcards, output: shlex.join([sys.executable, "-P", f"{SCRIPTS}/{name}.py", *arguments])


def call(stage):
    def command(wildcards, output):
        start = "fresh" if workflow.dag_settings.forceall else "reuse"
        return program(stage, str(PLAN.project.root), start)(wildcards, output)

    return command


def share_settings(stage, rule):
    """Resources and threads that are set for a stage, as in a cluster's profile, are its jobs'."""
    settings = workflow.resource_settings
    for by_rule in (settings.overwrite_resources, settings.overwrite_threads):
        if stage in by_rule:
            by_rule.setdefault(rule, by_rule.pop(stage))
