"""What the Snakefile does before any rule: take the project, check its configuration, and plan the run.

It also runs for a dry run or a listing, so it changes nothing outside `.snakemake/`.
"""

import atexit
import io
import shutil
import sys
import threading
from argparse import Namespace
from collections.abc import Mapping
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from revimp.errors import BusyError, InputError
from revimp.workflow.lock import hold_project
from revimp.workflow.plan import RunPlan
from revimp.workflow.processes import stop_run_on_signals
from revimp.workflow.project import Project
from revimp.workflow.results import Exit, refuse_overwriting, withdraw_reports

_LOOKING = (
    "dryrun lint dag rulegraph filegraph d3dag list_rules list_target_rules summary detailed_summary list_changes "
    "list_input_changes list_params_changes list_untracked print_compilation unlock report archive "
    "cleanup_metadata cleanup_shadow delete_all_output delete_temp_output"
)

jobs_began = threading.Event()


def start(config: Mapping[str, Any], *, main_process: bool, cores: int | None) -> RunPlan:
    """`config` holds overrides of the settings, and may give the project's folder as `project`."""
    overrides = dict(config)
    root = Path(overrides.pop("project", "."))
    if not main_process:
        return RunPlan.load(root)
    try:
        hold_project(root)
        if cores is not None and cores < 1:  # Snakemake would wait for ever
            raise InputError(f"No job can run on {cores} cores. Give --cores 1 or more, or all.")
        refuse_overwriting(root / "results")
        plan = RunPlan.make(Project.open(root, overrides), forced=_forced())
        atexit.register(shutil.rmtree, plan.folder, ignore_errors=True)
        plan.hand_out()
        return plan
    except BusyError as error:
        print(error, file=sys.stderr)
        raise SystemExit(Exit.BROKE) from None
    except (InputError, OSError) as error:
        if _asked_to_run():
            withdraw_reports(root / "results")
        print(error, file=sys.stderr)
        raise SystemExit(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.BROKE) from None


def begin_jobs() -> None:
    """For `onstart`, which comes after Snakemake has set its own handler of SIGTERM."""
    jobs_began.set()
    stop_run_on_signals()


def only_looks(options: Namespace) -> bool:
    """Whether Snakemake's options ask for something other than running jobs."""
    return any(getattr(options, name, None) for name in _LOOKING.split())


def _asked_to_run() -> bool:
    options = _command_line()
    return options is not None and not only_looks(options)


def _forced() -> list[str]:
    return list(getattr(_command_line(), "forcerun", None) or ())


def _command_line() -> Namespace | None:
    """While it reads the Snakefile, Snakemake has not yet said what it is to do. The command line says."""
    from snakemake.cli import get_argument_parser

    try:
        with redirect_stderr(io.StringIO()):
            return get_argument_parser().parse_known_args(sys.argv[1:])[0]
    except SystemExit:  # it is another program's
        return None
