"""Each printed table in the paper's own layout, published beside recomputed, and how firm its ranking is."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from revimp.claims.claim import Verdict
from revimp.claims.firmness import Firmness
from revimp.claims.printed import Bound, Number
from revimp.claims.verdicts import Consequence, Judgement
from revimp.quantities import Quantities
from revimp.report import figures, table_answers
from revimp.report.document import Block, Figures, Folded, Heading, Paragraph, Span, Text, TextTable
from revimp.report.run import JudgedStudy, JudgedTable
from revimp.report.wording import as_printed, badge, of_seeds, p_value, percent, recomputed, remarks
from revimp.study.spec import Study

MOST_OPEN_CELLS = 60
MOST_COLUMNS = 20
MOST_TABLES_DRAWN = 20
PAGE_CHARACTERS = 90  # what fits across A4 beside the labels of the rows

PrintedLayout = dict[tuple[str, str], Judgement]
"""Cells by their row and column."""


def printed_tables(study: JudgedStudy) -> Iterator[Block]:
    drawn = 0
    for table in study.tables:
        yield Heading(table.name, 3, table.anchor)
        verdict = table.summary.verdict
        yield Paragraph([badge(verdict, f"{verdict.capitalize()}."), " ".join(table_answers.about_the_table(table))])
        yield Paragraph(Span(" ".join(_context(table, study.folder.spec)), "note"))
        cells = list(_cells(table, study.quantities))
        if verdict is Verdict.EXACT and len(table.judgements) > MOST_OPEN_CELLS:
            yield Folded(f"All {len(table.judgements):,} claims", cells)
        else:
            yield from cells
        for ranking in table.firmness:
            yield from _firmness(ranking)
        pictures = list(figures.distributions(table, study.quantities)) if drawn < MOST_TABLES_DRAWN else []
        if pictures:
            drawn += 1
            key = Span("Each histogram shows our value under every seed, and ◇ the published value.", "note")
            yield Folded("The least usual numbers, over the seeds", [Paragraph(key), Figures(pictures)])


def _context(table: JudgedTable, spec: Study) -> Iterator[str]:
    """Where the table stands in the source, what varies between seeds, and what stands in."""
    if place := _shared_place(table):
        yield f"In the source: {place.rstrip('.')}."
    sources = {
        what: varies
        for analysis in dict.fromkeys(each.analysis for each in table.judgements if each.seeds)
        for what, varies in spec.sources_of_randomness(analysis).items()
    }
    if sources:
        value = f"the median of {table.summary.seeds:,} seeds"
        if table.summary.as_written:
            value = "the script's own value"
        elif any(each.as_written for each in table.judgements):
            value = f"the script's own value in the columns that it gives, and else {value}"
        yield f"Where a number is random, ours is {value}."
        for start, wanted in {"Varies between seeds": True, "Fixed": False}.items():
            if named := [what for what, varies in sources.items() if varies == wanted]:
                yield f"{start}: {'; '.join(named)}."
    if not table.summary.differing:
        yield from (f"{stand_in}." for stand_in in table.stand_ins)


def _shared_place(table: JudgedTable) -> str:
    places = {each.claim.where for each in table.judgements}
    return places.pop() if len(places) == 1 else ""


def _cells(table: JudgedTable, quantities: Quantities) -> Iterator[Block]:
    layout = _layout(table.judgements, quantities)
    if layout:
        yield from _grids(layout)
    laid_out = {each.claim for each in layout.values()}
    with_places = not _shared_place(table)
    if rest := [each for each in table.judgements if each.claim not in laid_out]:
        yield _list(rest, quantities, with_places)
    if notable := [each for each in layout.values() if _needs_remark(each)]:
        yield Folded("Remarks on single numbers", [_list(notable, quantities, with_places)])


def _needs_remark(judgement: Judgement) -> bool:
    unusual = judgement.verdict is Verdict.RARE or (judgement.verdict is Verdict.DIFFERS and judgement.seeds)
    return bool(unusual or judgement.claim.reason or judgement.changes not in (None, Consequence.SIZE))


def _layout(judgements: Sequence[Judgement], quantities: Quantities) -> PrintedLayout:
    """Items are rows and families are columns; a single family of `a:b` items is a matrix. Empty if it is no grid."""
    numbers = [each for each in judgements if isinstance(each.claim.statement, Number | Bound) and each.analysis]
    keyed = [(quantities[each.claim.quantity].key, each) for each in numbers]
    layout: PrintedLayout = {}
    for key, judgement in keyed:
        if key.item is not None:
            layout.setdefault((key.item, key.family), judgement)
    if len({family for _, family in layout}) == 1 and all(item.count(":") == 1 for item, _ in layout):
        layout = {item.partition(":")[::2]: judgement for (item, _), judgement in layout.items()}
    rows, columns = {row for row, _ in layout}, {column for _, column in layout}
    is_grid = 1 < len(columns) <= MOST_COLUMNS and 2 * len(layout) > len(rows) * len(columns)
    return layout if is_grid else {}


def _grids(layout: PrintedLayout) -> Iterator[TextTable]:
    """A table that is wider than a printed page goes on below."""

    def cell(judgement: Judgement | None) -> Text:
        if judgement is None:
            return ""
        return [Span(judgement.claim.published, "number"), badge(judgement.verdict, recomputed(judgement))]

    rows, columns = (list(dict.fromkeys(labels)) for labels in zip(*layout, strict=True))
    headings = _without_shared_start(columns)
    widest = 4 + max(len(recomputed(judgement)) for judgement in layout.values())
    parts = math.ceil(len(columns) / max(PAGE_CHARACTERS // widest, 1))
    step = math.ceil(len(columns) / parts)
    for start in range(0, len(columns), step):
        lines = [[row, *(cell(layout.get((row, column))) for column in columns[start : start + step])] for row in rows]
        yield TextTable(["Published, then ours", *headings[start : start + step]], lines)


def _without_shared_start(names: list[str]) -> list[str]:
    """`rf.accuracy` and `rf.gini` are printed as `accuracy` and `gini`."""
    start = f"{names[0].partition('.')[0]}."
    if all(f"{name}.".startswith(start) for name in names):
        return [name.removeprefix(start) for name in names]
    return names


def _list(judgements: Sequence[Judgement], quantities: Quantities, with_places: bool) -> TextTable:
    rows: list[list[Text]] = []
    for each in judgements:
        is_number = isinstance(each.claim.statement, Number | Bound)
        spread = _spread(each, quantities) if is_number and each.seeds else ""
        rows.append(
            [
                [each.claim.claim, Span(each.claim.where if with_places else "", "note")],
                Span(each.claim.published, "number") if is_number else each.claim.published,
                [Span(recomputed(each), "number") if is_number else recomputed(each), Span(spread, "note")],
                [badge(each.verdict), Span(remarks(each), "note")],
            ]
        )
    return TextTable(["Claim", "Published", "Recomputed", "Verdict"], rows)


def _spread(judgement: Judgement, quantities: Quantities) -> str:
    ordered = np.sort(quantities[judgement.claim.quantity].values)
    outer = int(0.025 * len(ordered))
    low, high = (as_printed(float(ordered[at]), judgement.claim, random=True) for at in (outer, -1 - outer))
    return "" if low == high else f"95% of seeds: {low} to {high}"


def _firmness(ranking: Firmness) -> Iterator[Block]:
    sentences = [table_answers.about_the_ranking(ranking)]
    if ranking.seeds and ranking.ordered_top > 1:
        sentences.append(f"The first {ranking.ordered_top} keep their order for {of_seeds(ranking.order_holds)}.")
    if ranking.p_value is not None and not ranking.untypical:
        sentences.append(f"The published order is typical of the seeds' orders ({p_value(ranking.p_value)}).")
    yield Paragraph([Span(f"How firm is the ranking by {ranking.family}?", "strong"), " ".join(sentences)])
    columns = {"Item": [each.item for each in ranking.items]}
    columns["Published rank"] = [str(each.published) for each in ranking.items]
    if ranking.seeds:
        columns["Median rank"] = [str(each.median) for each in ranking.items]
        columns["95% of seeds"] = [_span(each.low, each.high) for each in ranking.items]
        columns[f"In the top {ranking.top}"] = [percent(each.in_top) for each in ranking.items]
    if ranking.top_in_variants:
        columns["Over readings"] = [_span(min(each.over_variants), max(each.over_variants)) for each in ranking.items]
    if len(columns) > 2:
        yield TextTable(list(columns), list(zip(*columns.values(), strict=True)), most=15)


def _span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}–{high}"
