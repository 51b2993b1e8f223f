"""Which plots a study gets."""

from collections.abc import Iterator

import numpy as np

from revimp.claims.claim import Verdict
from revimp.claims.printed import Bound, Number
from revimp.claims.support import passing_ranges
from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.plots.rankings import bar_of, key_to
from revimp.quantities import Quantities, families
from revimp.report.run import Run, StudyRun

MOST_DISTRIBUTIONS = 200


def rankings(study: StudyRun) -> Iterator[Picture]:
    published = {claim.quantity: claim.statement.value for claim in study.claims if isinstance(claim.statement, Number)}
    by_analysis: dict[str, dict[str, Quantities]] = {}
    for items in families(study.quantities).values():
        key = next(iter(items.values())).key
        by_analysis.setdefault(key.analysis, {})[key.statistic] = items
    for name, own in by_analysis.items():
        yield from study.folder.spec.analyses[name].figures(name, own, published)


def declared(study: StudyRun) -> Iterator[Picture]:
    known = families(study.quantities) | {name: {"": each} for name, each in study.quantities.items()}
    for plot in study.folder.spec.plots:
        if set(plot.families.values()) <= known.keys():
            series = {
                label: {item: bar_of(each) for item, each in known[name].items()}
                for label, name in plot.families.items()
            }
            key = key_to([bar for bars in series.values() for bar in bars.values()])
            yield Picture(plot.title, key, charts.side_by_side(series))


def distributions(run: Run) -> dict[tuple[str, str], Picture]:
    """By study and claim. Where there are too many, those with the least support are drawn."""
    random = [
        (study, claim, judgement)
        for study in run.studies
        for claim, judgement in study.pairs
        if judgement.seeds and isinstance(claim.statement, Number | Bound)
    ]
    random.sort(key=lambda each: (each[2].verdict is Verdict.EXACT, each[2].support))
    pictures = {}
    for study, claim, _ in random[:MOST_DISTRIBUTIONS]:
        values, statement = study.quantities[claim.quantity].values, claim.statement
        assert isinstance(statement, Number | Bound)
        number = statement.limit if isinstance(statement, Bound) else statement
        passing = passing_ranges(values, number) if isinstance(statement, Number) else []
        svg = charts.distribution(
            values * number.shown, number.value * number.shown, np.multiply(passing, number.shown).tolist()
        )
        pictures[study.name, claim.claim] = Picture(f"{claim.claim} over the seeds, with the published value", "", svg)
    return pictures


def timelines(run: Run) -> list[Picture]:
    key = "Its median in past runs; the dashed line is the baseline."
    return [
        Picture(series.name, key, charts.timeline(series.medians, series.baseline)) for series in run.watch.timeline
    ]
