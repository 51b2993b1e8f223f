"""Which plots a study gets."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from revimp.claims.claim import Verdict
from revimp.claims.printed import Bound, Number
from revimp.claims.support import passing_ranges
from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.quantities import Quantities, Quantity, families
from revimp.report.run import Run, StudyRun
from revimp.study.analyses import Compare, External, Ranking, Weights

MOST_DISTRIBUTIONS = 200
MOST_WEIGHTS = 2_000


def _bar(quantity: Quantity, published: float | None = None) -> charts.Bar:
    low, high = (None, None) if quantity.seeds is None else np.quantile(quantity.values, [0.025, 0.975])
    return charts.Bar(quantity.median, low, high, published)


def _key(bars: list[charts.Bar]) -> str:
    parts = {
        "Bars are medians over the seeds; lines cover the central 95% of seeds.": any(
            bar.low is not None for bar in bars
        ),
        "◇ marks the published value.": any(bar.published is not None for bar in bars),
    }
    return " ".join(text for text, applies in parts.items() if applies)


def _ranked(title: str, bars: dict[str, charts.Bar]) -> Picture:
    cut = f" The {charts.MOST_BARS} largest of {len(bars):,}." if len(bars) > charts.MOST_BARS else ""
    return Picture(title, _key(list(bars.values())) + cut, charts.ranked_bars(bars))


def rankings(study: StudyRun) -> Iterator[Picture]:
    grouped = families(study.quantities)
    published = {claim.quantity: claim.statement.value for claim in study.claims if isinstance(claim.statement, Number)}
    for family, items in grouped.items():
        name = next(iter(items.values())).analysis
        analysis = study.folder.spec.analyses[name]
        ranks = isinstance(analysis, Ranking) and analysis.plot and family == name
        if ranks or (isinstance(analysis, External) and not family.endswith(".std")):
            bars = {item: _bar(each, published.get(f"{family}[{item}]")) for item, each in items.items()}
            yield _ranked((analysis.title or name) if ranks else family, bars)
    for name, analysis in study.folder.spec.analyses.items():
        if isinstance(analysis, Weights):
            layers = [items for family, items in grouped.items() if family.startswith(f"{name}.layer")]
            if 0 < sum(map(len, layers)) <= MOST_WEIGHTS:
                yield _network(analysis.title or name, layers)
        elif isinstance(analysis, Compare) and f"{name}.agreement" in grouped:
            yield from _comparison(name, analysis, grouped)


def _network(title: str, layers: list[Quantities]) -> Picture:
    senders = [list(dict.fromkeys(cell.rpartition(":")[0] for cell in layer)) for layer in layers]
    outputs = list(dict.fromkeys(cell.rpartition(":")[2] for cell in layers[-1]))
    weights = [
        np.reshape([each.values[0] for each in layer.values()], (len(units), -1))
        for layer, units in zip(layers, senders, strict=True)
    ]
    key = "A line is as thick as its weight is large: solid if positive, dashed if negative."
    random = next(iter(layers[0].values())).seeds is not None
    return Picture(title, key + " Under the first seed." * random, charts.network([*senders, outputs], weights))


def _comparison(name: str, analysis: Compare, grouped: dict[str, Quantities]) -> Iterator[Picture]:
    title, labels = analysis.title or name, list(analysis.rankings)
    for part, words in {
        "recovery": "rank correlation with the truth",
        "movement": "points of importance, of 100, that move between two seeds",
    }.items():
        if items := grouped.get(f"{name}.{part}"):
            yield _ranked(f"{title}: {words}", {label: _bar(each) for label, each in items.items()})
    matrix = np.ones((len(labels), len(labels)))
    for (column, one), (row, other) in combinations(enumerate(labels), 2):
        matrix[row, column] = grouped[f"{name}.agreement"][f"{one}:{other}"].median
    key = "Median rank correlation. A column's number is that of a row."
    yield Picture(f"{title}: agreement between methods", key, charts.agreement(labels, matrix))


def declared(study: StudyRun) -> Iterator[Picture]:
    known = families(study.quantities) | {name: {"": each} for name, each in study.quantities.items()}
    for plot in study.folder.spec.plots:
        if set(plot.families.values()) <= known.keys():
            series = {
                label: {item: _bar(each) for item, each in known[name].items()} for label, name in plot.families.items()
            }
            key = _key([bar for bars in series.values() for bar in bars.values()])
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
