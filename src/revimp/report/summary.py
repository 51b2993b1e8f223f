"""The answer in a few lines of plain text."""

from revimp.claims.as_written import as_written
from revimp.claims.claim import Claim, Verdict
from revimp.claims.gaps import gravest_first
from revimp.claims.judge import by_table
from revimp.claims.support import Recomputed
from revimp.history.drift import Kind
from revimp.history.wording import comparison_lines, listed
from revimp.quantities import Quantities
from revimp.report import answers, table_answers
from revimp.report.run import JudgedStudy, Run, unexpected_in
from revimp.report.wording import counted, plural, verdict_line
from revimp.study.folder import StudyFolder

MOST = 5


def summary(run: Run) -> str:
    lines = [line for study in run.studies for line in _about(study)]
    lines.append(run_status(run))
    lines += listed("Errors", run.breakages, None) + listed("Unknown quantities", run.mistakes, MOST)
    lines += listed("Unexpected", unexpected_lines(run), MOST)
    lines += listed("Skipped in the history", run.watch.damaged, MOST)
    if run.watch.comparison and (run.drift or run.unexpected):
        lines += comparison_lines(run.watch.comparison, MOST)
    elif run.watch.comparison:
        lines += listed("Changed since the baseline", run.watch.comparison.causes, 3)
    return "\n".join([*lines, baseline_line(run)])


def _about(study: JudgedStudy) -> list[str]:
    """The headline, the counts, and each table that a reader must know more of."""
    lines = [f"{study.name} {answers.headline(study)[0]}.", f"  {study.name}: {counted(study.counts) or 'no claims'}"]
    notable = [
        " ".join([f"{table.name}:", *table_answers.about_the_table(table), *table_answers.about_its_rankings(table)])
        for table in study.tables
        if table.summary.verdict in (Verdict.DIFFERS, Verdict.RARE)
        or table.summary.as_written is not None
        or any(each.untypical or each.untested for each in table.firmness)
    ]
    more = [f"… and {plural(len(notable) - MOST, 'more table')}"] if len(notable) > MOST else []
    return lines + [f"  {line}" for line in [*notable[:MOST], *more, *answers.about_the_seeds(study)]]


def run_status(run: Run) -> str:
    """What a scheduled run asks: did all go as expected?"""
    problems = {
        "A study file names a quantity that does not exist.": run.mistakes,
        "The run broke.": run.breakages,
        f"{plural(len(run.unexpected), 'verdict')} not as expected.": run.unexpected,
        f"Drift in {plural(len(run.drift), 'value')}.": run.drift,
    }
    checked = any(table.checked for study in run.studies for table in study.result.tables)
    well = "Every verdict is as expected." if checked else "No claim to check."
    return " ".join(text for text, found in problems.items() if found) or well


def unexpected_lines(run: Run) -> list[str]:
    return [verdict_line(study.name, each) for study in run.studies for each in gravest_first(unexpected_in(study))]


def baseline_line(run: Run) -> str:
    comparison = run.watch.comparison
    if not run.record or run.history_errors:
        return "Drift was not checked."
    if not comparison:
        return "No baseline yet: the first complete run with no unexpected verdict becomes it."
    if comparison.before == comparison.after:
        return "This run is the baseline for drift."
    if run.drift:
        return f"Compared with the baseline, run {comparison.before}. If this is right, run `revimp accept`."
    text = f"No drift from the baseline, run {comparison.before}."
    if undecided := sum(change.kind is Kind.UNDECIDED for change in comparison.changes):
        text += f" {plural(undecided, 'value')} changed, with too few seeds to tell why: raise `seeds.others`."
    if added := sum(change.kind is Kind.ADDED for change in comparison.changes):
        text += f" It lacks {plural(added, 'value')} of this run; to watch those too, run `revimp accept`."
    return text


def as_written_summary(study: StudyFolder, claims: list[Claim], quantities: Quantities) -> str:
    """What the study's scripts give as written, to show before the seeds run. A miss is no verdict yet."""
    written, lines = as_written(claims, Recomputed(quantities)), []
    for table, cells in by_table(written).items():
        missed = sum(not written[claim].exact.all() for claim in cells)
        rest = "; the seeds will decide on the rest" if missed else ""
        lines.append(f"{table}: {len(cells) - missed:,} of {len(cells):,} exact{rest}")
    return "\n".join(listed(f"{study.name}, as written", lines, 2 * MOST))
