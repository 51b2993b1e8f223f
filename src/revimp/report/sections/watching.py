"""What a scheduled run asks: did all go as expected, and did anything move since the baseline?"""

from collections.abc import Iterator

from revimp.history.comparison import Comparison
from revimp.history.wording import change_lines, provenance
from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.report.document import Block, Columns, Facts, Figures, Folded, Heading, Link, Listing, Paragraph, Span
from revimp.report.run import Run
from revimp.report.summary import baseline_line, run_status, unexpected_lines


def status(run: Run) -> Iterator[Block]:
    failed = run.mistakes or run.breakages or run.unexpected or run.drift
    verdicts = Span(run_status(run), "bad" if failed else "aside")
    yield Paragraph([verdicts, Span(_baseline(run), "aside"), Link("Details", "history")])
    yield Listing(run.history_errors[:1])


def _baseline(run: Run) -> str:
    return baseline_line(run).replace("`", "")


def this_run(run: Run) -> Iterator[Block]:
    yield Heading("This run, and drift", anchor="history")
    yield Paragraph([f"Run {run.record.run}." if run.record else "", run_status(run), _baseline(run)])
    yield from _titled("Unexpected verdicts", unexpected_lines(run))
    comparison = run.watch.comparison
    if comparison and (comparison.changes or comparison.causes or comparison.verdicts or comparison.not_compared):
        yield _comparison(comparison)
        key = "Its median in past runs; the dashed line is the baseline."
        yield Figures(
            [Picture(each.name, key, charts.timeline(each.medians, each.baseline)) for each in run.watch.timeline]
        )
    yield from _titled("Skipped in the history", run.watch.damaged)
    if run.record:
        for heading, facts in provenance(run.record).items():
            yield Folded(f"Provenance: {heading}", [Facts(list(facts.items()))])


def _comparison(comparison: Comparison) -> Columns:
    moved = [
        *_titled("What moved", change_lines(comparison, True) or ["Nothing."]),
        *_titled("Different, but no drift", change_lines(comparison, False)),
    ]
    causes = [
        *_titled("What changed since the baseline", comparison.causes or ["Nothing that is recorded."], most=30),
        *_titled("Verdicts that changed", comparison.verdicts),
        *_titled("Not compared", comparison.not_compared),
    ]
    return Columns(moved, causes)


def _titled(heading: str, lines: list[str], most: int = 12) -> list[Block]:
    return [Heading(heading, 3), Listing(lines, most)] if lines else []
