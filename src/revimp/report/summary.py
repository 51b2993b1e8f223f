"""The answer in a few lines of plain text."""

from revimp.claims.claim import Claim
from revimp.claims.result import result_of
from revimp.history.drift import Kind
from revimp.history.wording import comparison_lines, listed
from revimp.quantities import Quantities
from revimp.report import wording
from revimp.report.run import Run, count
from revimp.study.folder import StudyFolder

MOST = 5


def headline(run: Run) -> str:
    problems = {
        "A study file names a quantity that does not exist.": run.mistakes,
        "The run broke.": run.breakages,
        f"{wording.plural(len(run.unexpected), 'verdict')} not as expected.": run.unexpected,
        f"Drift in {wording.plural(len(run.drift), 'value')}.": run.drift,
    }
    well = "Every verdict is as expected." if any(study.checkable for study in run.studies) else "No claim to check."
    return " ".join(text for text, found in problems.items() if found) or well


def baseline_line(run: Run) -> str:
    if not run.record or run.history_errors:
        return "Drift was not checked."
    if not (comparison := run.watch.comparison):
        return "No baseline yet: the first complete run with no unexpected verdict becomes it."
    if comparison.before == comparison.after:
        return "This run is the baseline for drift."
    if run.drift:
        return f"Compared with the baseline, run {comparison.before}. If this is right, run `revimp accept`."
    added = sum(change.kind is Kind.ADDED for change in comparison.changes)
    unwatched = f" It lacks {wording.plural(added, 'value')} of this run; to watch those too, run `revimp accept`."
    undecided = sum(change.kind is Kind.UNDECIDED for change in comparison.changes)
    unsure = f" {wording.plural(undecided, 'value')} changed, with too few seeds to tell why: raise `seeds.others`."
    return f"No drift from the baseline, run {comparison.before}." + unsure * bool(undecided) + unwatched * bool(added)


def as_written_summary(study: StudyFolder, claims: list[Claim], quantities: Quantities) -> str:
    """The verdicts on what a study's scripts give as written, to show before the seeds run."""
    result = result_of(study, claims, quantities)
    pairs = list(zip(claims, result.judgements, strict=True))
    return f"{study.name}, as written: {wording.counted(count(pairs))}" if pairs else ""


def summary(run: Run) -> str:
    lines = [headline(run)]
    lines += [f"  {study.name}: {wording.counted(count(study.pairs)) or 'no claims'}" for study in run.studies]
    lines += listed("Errors", run.breakages, None) + listed("Unknown quantities", run.mistakes, MOST)
    lines += listed("Unexpected", [wording.verdict_line(*pair) for pair in run.unexpected], MOST)
    lines += listed("Rare", [wording.verdict_line(*pair) for pair in run.rare], MOST)
    lines += listed("Skipped in the history", run.watch.damaged, MOST)
    if run.watch.comparison and (run.drift or run.unexpected):
        lines += comparison_lines(run.watch.comparison, MOST)
    elif run.watch.comparison:
        lines += listed("Changed since the baseline", run.watch.comparison.causes, 3)
    return "\n".join([*lines, baseline_line(run)])
