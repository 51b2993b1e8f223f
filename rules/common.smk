import shlex
import sys

from revimp.workflow.plan import trigger_of
from revimp.workflow.project import STUDY_NAME
from revimp.workflow.results import REPORTS
from revimp.workflow.start import begin_jobs, start

PLAN = start(config, main_process=workflow.is_main_process, cores=workflow.resource_settings.cores)
ROOT = PLAN.project.root
RESULTS = str(ROOT / "results")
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
    """A job's inputs: the folders of the jobs before it, and the trigger that says whether it is due."""

    def inputs(wildcards):
        name = PLAN.name_of(stage, wildcards.get("study", ""), wildcards.get("number", 0))
        return [*(f"{RESULTS}/{earlier}" for earlier in PLAN.orders[name].after), str(trigger_of(ROOT, name))]

    return inputs


def program(name, *arguments):
    """Snakemake does not track a param that depends on `output`, so paths and options rerun nothing by themselves."""
    return lambda wildcards, output: shlex.join([sys.executable, "-P", f"{SCRIPTS}/{name}.py", *arguments])


def call(stage):
    def command(wildcards, output):
        start = "fresh" if workflow.dag_settings.forceall else "reuse"
        return program(stage, str(ROOT), start)(wildcards, output)

    return command


# Resources and threads that are set for a stage, as in a cluster's profile, are meant for its jobs.
for by_rule in (workflow.resource_settings.overwrite_resources, workflow.resource_settings.overwrite_threads):
    for stage, job_rule in {"prepare": "prepare_tables", "train": "train_models", "analyse": "analyse_seeds"}.items():
        if stage in by_rule:
            by_rule.setdefault(job_rule, by_rule[stage])
