"""A ranking's report."""

from collections.abc import Iterator

import pandas as pd

from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.rank.findings import Topic, figure
from revimp.rank.learners import NAMES
from revimp.rank.request import FOLDS
from revimp.rank.result import RankedTable
from revimp.report import document as doc
from revimp.report.html import as_html

MOST_BARS = 20
_HOW_TO_READ = [
    "A column's importance is how much worse the model predicts rows that it has not seen, once that column's values "
    "are shuffled among them. It is in the metric's own unit, and averaged over the folds.",
    "It shows what this model relies on, and a direction shows how the model uses it. Neither is a cause. A column "
    "near 0 may still be related to the target, through other columns.",
    "An interval allows for what another sample would bring: other rows, and another fitted model. Each is for one "
    "column: among many useless columns, a few will lie above 0 by luck. If two overlap widely, their order is open.",
]


def page(ranked: RankedTable) -> str:
    target = ranked.plan.request.target
    blocks: list[doc.Block] = [
        doc.Heading(f"What predicts {target}?", 1),
        doc.Answer(ranked.headline, ranked.scores, "bad" if ranked.doubtful else "good"),
        doc.Columns(list(_findings(ranked)), [doc.Figures(_bar_charts(ranked))]),
        *_directions(ranked),
        doc.Heading("Ranking"),
        doc.Paragraph("A row is bold where its interval lies above 0."),
        _ranking(ranked),
        doc.Heading("How to read it"),
        doc.Listing(_HOW_TO_READ),
        doc.Heading("What was done"),
        doc.Facts(list(_facts(ranked).items())),
    ]
    return as_html(f"revimp: what predicts {target}", blocks)


def _findings(ranked: RankedTable) -> Iterator[doc.Block]:
    for topic in Topic:
        if texts := [finding.text for finding in ranked.findings if finding.kind is topic]:
            yield doc.Heading(topic.capitalize(), 3)
            yield doc.Listing(texts, most=3)
    if not ranked.findings:
        yield doc.Heading("Checks", 3)
        yield doc.Paragraph("All rows and columns were used, and no check found anything to report.")


def _bars(frame: pd.DataFrame) -> str:
    top = frame.sort_values("importance", ascending=False, kind="stable")[:MOST_BARS]
    return charts.ranked_bars({name: charts.Bar(*values[:3]) for name, *values in top.itertuples()})


def _bar_charts(ranked: RankedTable) -> list[Picture]:
    columns, sets = ranked.measured.columns, ranked.measured.sets
    key = f"How much worse the {ranked.plan.metric} gets on held-out rows. Lines are 95% intervals."
    cut = f" The top {MOST_BARS} of {len(columns):,}." if len(columns) > MOST_BARS else ""
    pictures = [Picture("Each column shuffled alone", key + cut, _bars(columns))]
    if ranked.sets:
        labels = [f"{first} + {rest[0] if len(rest) == 1 else f'{len(rest)} more'}" for first, *rest in ranked.members]
        others = columns.drop([name for names in ranked.members for name in names])
        pictures.append(
            Picture("Correlated columns shuffled together", key, _bars(pd.concat([sets.set_axis(labels), others])))
        )
    return pictures


def _directions(ranked: RankedTable) -> Iterator[doc.Block]:
    if not ranked.measured.directions:
        return
    yield doc.Heading("Direction")
    yield doc.Paragraph(
        "The mean prediction if every row had one value in this column, and kept its others. "
        "The band shows how the folds' models differ."
    )
    pictures = []
    for name, each in ranked.measured.directions.items():
        curve = charts.curve(each.values, each.mean, low=each.low, high=each.high)
        pictures.append(Picture(name, each.sentence(name), curve))
    yield doc.Figures(pictures)


def _ranking(ranked: RankedTable) -> doc.TextTable:
    rows: list[list[doc.Text]] = []
    for place, (name, importance, low, high, _, flags) in enumerate(ranked.to_frame().itertuples(), 1):
        cells = [str(place), name, figure(importance), f"{figure(low)} to {figure(high)}"]
        marked: list[str | doc.Span] = [doc.Span(cell, "strong") if low > 0 else cell for cell in cells]
        rows.append([marked[0], [marked[1], doc.Span(flags, "note")] if flags else marked[1], *marked[2:]])
    return doc.TextTable(["#", "Column", "Importance", "95% interval"], rows)


def _folds(split: dict[str, object]) -> str:
    ways = {
        "stratified": "stratified by class",
        "group": f"grouped by {split.get('group')!r}",
        "time": f"each trained on its past in {split.get('time')!r}",
        "blocks": f"from {split.get('blocks')} blocks of neighbouring rows",
        "gap": f"with a gap of {split.get('gap')} around each tested block",
        "duplicates_together": "duplicates together",
    }
    return ", ".join([str(FOLDS), *(way for key, way in ways.items() if split.get(key))])


def _facts(ranked: RankedTable) -> dict[str, str]:
    plan, request, measured = ranked.plan, ranked.plan.request, ranked.measured
    model = NAMES.get(request.model, request.model)
    params = ", ".join(f"{key} {value}" for key, value in plan.learner.model.get("params", {}).items())
    among = ", among rows that are alike in the other columns" if request.conditional else ""
    return {
        "Table": request.table_name,
        "Target": request.target,
        "Task": f"{plan.task} ({plan.task_reason})",
        "Rows": f"{len(plan.frame):,} used, {len(plan.source) - len(plan.frame):,} dropped",
        "Columns": f"{len(measured.columns):,} ranked of {plan.source.shape[1] - 1:,}",
        "Model": f"{model}: {params}" if params else model,
        "Folds": _folds(plan.split),
        "Shuffles": f"{plan.repeats:,} per column and fold{among}",
        "Test against chance": "p < 0.001" if measured.p_value < 0.001 else f"p = {measured.p_value:.3f}",
        "Seed": str(request.seed),
    }
