"""Which plots a study gets."""

from collections.abc import Iterator

from revimp.claims.cells import number_of
from revimp.claims.claim import Verdict
from revimp.claims.printed import Bound, Number
from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.plots.rankings import bar_of, key_to
from revimp.quantities import Quantities, families
from revimp.report.run import JudgedStudy, JudgedTable
from revimp.report.wording import MARKS

MOST_DISTRIBUTIONS = 12


def of_analyses(study: JudgedStudy) -> Iterator[Picture]:
    claims = [each.claim for each in study.result.judgements]
    published = {claim.quantity: claim.statement.value for claim in claims if isinstance(claim.statement, Number)}
    by_analysis: dict[str, dict[str, Quantities]] = {}
    for items in families(study.quantities).values():
        key = next(iter(items.values())).key
        by_analysis.setdefault(key.analysis, {})[key.statistic] = items
    for name, own in by_analysis.items():
        yield from study.folder.spec.analyses[name].figures(name, own, published)


def side_by_side(study: JudgedStudy) -> Iterator[Picture]:
    known = families(study.quantities) | {name: {"": each} for name, each in study.quantities.items()}
    for plot in study.folder.spec.plots:
        if set(plot.families.values()) <= known.keys():
            series = {
                label: {item: bar_of(each) for item, each in known[name].items()}
                for label, name in plot.families.items()
            }
            key = key_to([bar for bars in series.values() for bar in bars.values()])
            yield Picture(plot.title, key, charts.side_by_side(series))


def distributions(table: JudgedTable, quantities: Quantities) -> Iterator[Picture]:
    """The numbers that move with the seed. Of many, those that differ and those with the least support are drawn."""
    moving = [
        each
        for each in table.judgements
        if each.seeds and isinstance(each.claim.statement, Number | Bound) and (each.support or 0) < 1
    ]
    moving.sort(key=lambda each: (each.verdict is not Verdict.DIFFERS, each.support))
    for judgement in moving[:MOST_DISTRIBUTIONS]:
        claim, number = judgement.claim, number_of(judgement.claim)
        svg = charts.distribution(quantities[claim.quantity].values * number.shown, number.value * number.shown)
        yield Picture(f"{claim.claim}: {MARKS[judgement.verdict][0]} {judgement.verdict}", "", svg)
