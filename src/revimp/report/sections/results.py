"""What a study found beyond its verdicts: its readings, the source's conclusions, and its plots."""

from collections.abc import Iterator

from revimp.claims.readings import Reading, choices_that_matter
from revimp.report import figures
from revimp.report.document import Block, Figures, Heading, Listing, Paragraph, Span, Text, TextTable, Tone
from revimp.report.run import JudgedStudy
from revimp.report.wording import badge, joined, p_value, percent, plain

MOST_TABLE_COLUMNS = 6
_TONES: dict[str, Tone] = {"survives": "good", "does not survive": "bad", "depends on the seed": "warn"}


def about(study: JudgedStudy) -> Iterator[Block]:
    if study.folder.spec.summary:
        yield Heading("What the source did", 3)
        yield Paragraph(study.folder.spec.summary.strip())


def readings(study: JudgedStudy) -> Iterator[Block]:
    tried = study.result.readings
    if not tried or not study.tables:
        return
    names, matter = list(tried[0].choices), choices_that_matter(tried)
    others = [name for name in names if name not in matter]
    sentences = [f"The source leaves {joined(names)} open, so {len(tried)} readings were tried."]
    if matter:
        sentences.append(
            f"Whether a table fits depends on {joined(matter)}{f', not on {joined(others)}' if others else ''}."
        )
    else:
        sentences.append("No choice changes whether a table fits.")
    sentences.append("The best fit comes first. The verdicts below are those of the study's own reading.")
    yield Heading("Which reading fits?", 3)
    yield Paragraph(" ".join(sentences))
    # Of many tables, show those that tell the readings apart.
    order = sorted(range(len(study.tables)), key=lambda at: len({each.tables[at].verdict for each in tried}) == 1)
    shown = sorted(order[:MOST_TABLE_COLUMNS])
    rows = [[_reading(each), *(_fit(each, at) for at in shown)] for each in tried]
    yield TextTable(["Reading", *(study.tables[at].name for at in shown)], rows, most=12)


def _reading(reading: Reading) -> Text:
    label = "; ".join(f"{name}: {value}" for name, value in reading.choices.items())
    return [label, Span("The study's own reading" if reading.is_first else reading.error, "note")]


def _fit(reading: Reading, at: int) -> Text:
    table = reading.tables[at]
    facts = [f"{table.differing:,} of {table.checked:,}"] if table.differing else []
    if table.p_value is not None:
        facts.append(p_value(table.p_value))
    return [badge(table.verdict), Span(", ".join(facts), "note")]


def conclusions(study: JudgedStudy) -> Iterator[Block]:
    items: list[Text] = []
    for each in study.result.conclusions:
        holds = "" if each.share is None else f"It holds for {percent(each.share)} of seeds. "
        test = f"{holds}Tested as “{each.test}”; the corrected result is “{plain(each.recomputed)}”."
        items.append([Span(f"{each.outcome.capitalize()}:", _TONES[each.outcome]), each.statement, Span(test, "note")])
    if items:
        yield Heading("Which conclusions survive correction?", 3)
        yield Listing(items, most=len(items))


def plots(study: JudgedStudy) -> Iterator[Block]:
    for heading, draw in {
        "Side by side": figures.side_by_side,
        "Results by method and model": figures.of_analyses,
    }.items():
        if pictures := list(draw(study)):
            yield Heading(heading, 3)
            yield Figures(pictures)
