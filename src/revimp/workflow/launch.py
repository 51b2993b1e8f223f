"""Runs Snakemake for the `revimp` command, which adds finer exit statuses and a short summary."""

import os
import shutil
import sys
import tempfile
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from revimp.errors import InputError
from revimp.workflow import processes
from revimp.workflow.location import require_project, run_folder, workflow_folder
from revimp.workflow.lock import hold_project
from revimp.workflow.results import Exit, Outcome, withdraw_reports
from revimp.workflow.server import job_server


def run_workflow(root: Path, flags: list[str], *, fresh: bool, progress: bool) -> Outcome:
    require_project(root)
    hold_project(root)
    _find_cache_folder(root)
    processes.stop_run_on_signals()
    try:
        outcome = _run(root, [*flags, "--forceall"] if fresh else flags, progress)
    except KeyboardInterrupt:
        outcome = None
    if outcome is None or processes.received:
        return Outcome(128 + processes.received[0], "Interrupted. The next run goes on from here.")
    return outcome


def _run(root: Path, flags: list[str], progress: bool) -> Outcome:
    absolute = root.absolute()  # Snakemake changes the working folder
    with tempfile.TemporaryFile("w+", errors="replace") as log:

        def printed() -> str:
            sys.stderr.flush()
            log.seek(0)
            return log.read().strip()

        with ExitStack() as stack:
            terminal = stack.enter_context(_errors_into(log))
            stack.enter_context(job_server(absolute))
            from revimp.workflow import start, watching

            try:
                parser, options = _parse(root, flags)
            except (SystemExit, Exception) as error:
                cause = printed().rpartition("\n")[2] if isinstance(error, SystemExit) else error
                raise InputError(f"Snakemake cannot start with the flags given. {cause}") from None
            log.seek(0)
            log.truncate()  # drop Snakemake's line about the profile
            if progress:
                stack.enter_context(watching.shown(absolute, terminal, start.jobs_began))
            try:
                status = _snakemake(parser, options)
            except SystemExit as refused:  # by the Snakefile's own checks
                return Outcome(int(refused.code or 0), printed())
            text = printed()
    if start.only_looks(options):
        return Outcome(status, text)
    if status and flags and not start.jobs_began.is_set():
        return _refusal(text, options)
    return _ending(root, options, status, text)


def _parse(root: Path, flags: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Snakemake seeks no profile in the project's folder, and lets `--config` replace a profile's whole `config`."""
    from snakemake.cli import parse_args

    named = ArgumentParser(add_help=False, allow_abbrev=False)
    named.add_argument("--workflow-profile")
    named.add_argument("--profile", action="append", default=[])
    given, others = named.parse_known_args(flags)
    own = ["--snakefile", str(workflow_folder() / "Snakefile"), "--directory", str(root)]
    own += ["--nolock", "--rerun-incomplete", "--workflow-profile", _profile(root, given.workflow_profile)]
    own += [f"--profile={profile}" for profile in given.profile]
    sys.argv = ["snakemake", *others, *own]
    parser, options = parse_args(sys.argv[1:])
    if any(flag.startswith(("--config", "-C")) for flag in others):
        options.config = [*(parse_args(own)[1].config or ()), *(options.config or ())]
    if options.cores is None and options.jobs is None:
        options.cores = os.cpu_count()
    return parser, options


def _profile(root: Path, name: str | None) -> str:
    """A path as it is given, or else the project's profile of that name, or else the one that revimp ships."""
    if name == "none":
        return name
    places = [Path(name), root / name] if name else []
    places += [folder / "profiles" / (name or "default") for folder in (root, workflow_folder())]
    for place in places:
        if place.is_file() or any(place.glob("*.yaml")):
            return str(place.absolute())
    raise InputError(f"There is no profile {name!r}, here or in {root / 'profiles'}.")


def _snakemake(parser: ArgumentParser, options: Namespace) -> int:
    """In this process, so that the run holds the project's lock and cannot outlive the command."""
    from snakemake.cli import args_to_api

    try:
        return Exit.AS_EXPECTED if args_to_api(options, parser) else Exit.BROKE
    except Exception as error:
        print(error, file=sys.stderr)
        return Exit.BROKE
    finally:
        # Its scheduler leaves wake-up timers behind, for which Python would wait a second at exit.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()


def _refusal(printed: str, options: Namespace) -> Outcome:
    """Snakemake failed before its first job, so the cause lies in what it was given."""
    cause = "\n".join(line for line in printed.splitlines() if not line.startswith(("Traceback", " ")))
    lines = ["Snakemake cannot start.", *cause.splitlines()[-3:]]
    if options.targets:
        lines.append(f"Is {options.targets[0]!r} a project folder, flag or target? Use: revimp run [DIR] [FLAGS]")
    return Outcome(Exit.BAD_INPUT, "\n".join(lines))


def _ending(root: Path, options: Namespace, status: int, printed: str) -> Outcome:
    from revimp.workflow.plan import RunPlan

    results = root / "results"
    plan = RunPlan.load(root) if (run_folder(root) / "plan.pickle").exists() else None
    if plan and plan.is_reported():
        outcome = Outcome.read(results / "outcome.json")
        return Outcome(outcome.status, f"{outcome.summary}\nReport: {results / 'report.html'}")
    if not status:
        return Outcome(status, "The targets named were made; no report was among them.")
    if options.targets and plan and plan.errors():
        return Outcome(Exit.BROKE, "\n".join(plan.errors()))
    withdraw_reports(results)
    lines = ["The run stopped before it could write a report."]
    free = shutil.disk_usage(root).free / 1e6
    if free < 100:  # a full disk also swallows the logs that would say so
        lines.append(f"Only {free:,.1f} MB are free on its disk.")
    lines += ["Snakemake's log ends:", *(f"  {line[:200]}" for line in printed.splitlines()[-12:])]
    lines.append(f"Logs are in {results / 'logs'} and {root / '.snakemake' / 'log'}.")
    return Outcome(Exit.BROKE, "\n".join(lines))


def _find_cache_folder(root: Path) -> None:
    """Snakemake and numba keep caches in the user's home folder. Where there is none to write to, use the project."""
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except (OSError, RuntimeError):
        os.environ["XDG_CACHE_HOME"] = str(root.absolute() / ".snakemake" / "cache")


@contextmanager
def _errors_into(file: TextIO) -> Iterator[TextIO]:
    """Send standard error, ours and our children's, to a file. Yields the stream that it had."""
    with os.fdopen(os.dup(2), "w") as original:
        os.dup2(file.fileno(), 2)
        try:
            yield original
        finally:
            sys.stderr.flush()
            os.dup2(original.fileno(), 2)
