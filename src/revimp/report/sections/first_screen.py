"""What a reader sees first: whether each paper and each table reproduces, and the gaps that matter most."""

from collections import Counter
from collections.abc import Iterator, Sequence

from revimp.claims.claim import Verdict
from revimp.claims.conclusions import TestedConclusion
from revimp.claims.gaps import gravest_first
from revimp.claims.verdicts import Judgement
from revimp.report import answers, table_answers
from revimp.report.document import Answer, Block, Columns, Heading, Link, Listing, Paragraph, Span, Text, TextTable
from revimp.report.run import JudgedStudy, JudgedTable
from revimp.report.wording import badge, plural, remarks, values_line

MOST_TABLES, MOST_NOTES = 12, 4
MOST_OPEN_GAPS, MOST_GAPS = 4, 10


def answer(study: JudgedStudy, subject: str) -> Answer:
    headline, tone = answers.headline(study)
    return Answer(f"{subject} {headline}.", " ".join(answers.about_the_paper(study)), tone)


def overview(study: JudgedStudy) -> Iterator[Block]:
    problems = [study.result.error] if study.result.error else study.result.mistakes
    if problems:
        yield Heading("Errors", 3)
        yield Listing(problems)
    yield Columns(list(_tables(study)), [*_gaps(study), *_notes(study), *_findings(study)])


def _tables(study: JudgedStudy) -> Iterator[Block]:
    if not study.tables:
        yield Paragraph("This study has no checkable claim.")
        return
    # Failing tables lead, and the rest keep the paper's order.
    tables = sorted(study.tables, key=lambda table: table.summary.verdict not in (Verdict.DIFFERS, Verdict.NOT_RUN))
    rows = [[Link(table.name, table.anchor), badge(table.summary.verdict), _in_words(table)] for table in tables]
    yield TextTable(["Printed table", "Verdict", "In words"], rows, most=MOST_TABLES, prose=True)


def _in_words(table: JudgedTable) -> Text:
    return " ".join(table_answers.about_the_table(table) + table_answers.about_its_rankings(table))


def _gaps(study: JudgedStudy) -> Iterator[Block]:
    differing = gravest_first(each for each in study.result.judgements if each.verdict is Verdict.DIFFERS)
    if differing:
        heading = f"What differs with {answers.own_reading(study)}" if study.result.readings else "What differs"
        yield Heading(f"{heading}, the gravest first" if len(differing) > 1 else heading, 3)
        items = [_gap(each) for each in differing[:MOST_GAPS]]
        if len(differing) > MOST_GAPS:
            items.append("The rest are marked in their tables below.")
        yield Listing(items, most=MOST_OPEN_GAPS)


def _gap(judgement: Judgement) -> Text:
    return [Span(f"{judgement.claim.claim}.", "strong"), values_line(judgement), Span(remarks(judgement), "note")]


def _notes(study: JudgedStudy) -> Iterator[Block]:
    """What the analyses remarked as they ran, once each. A count is given where only some seeds made the remark."""
    seeds = {each.analysis: len(each.values) for each in study.quantities.values() if each.seeds is not None}
    remarked: dict[str, list[str]] = {}
    for analysis, sentences in study.result.notes.items():
        for sentence, count in sentences.items():
            is_usual = count in (1, seeds.get(analysis))
            remarked.setdefault(sentence, []).append(analysis if is_usual else f"{analysis}, {plural(count, 'time')}")
    if remarked:
        yield Heading("Notes", 3)
        items: list[Text] = [[sentence, Span(f"({'; '.join(where)})", "aside")] for sentence, where in remarked.items()]
        yield Listing(items, most=MOST_NOTES)


def _findings(study: JudgedStudy) -> Iterator[Block]:
    if study.result.findings or study.result.conclusions:
        yield Heading("Findings", 3)
        yield Listing([*study.result.findings, *_survival(study.result.conclusions)])


def _survival(conclusions: Sequence[TestedConclusion]) -> list[str]:
    counts = Counter(each.outcome for each in conclusions)
    several = {"survives": "survive", "does not survive": "do not survive", "depends on the seed": "depend on the seed"}
    outcomes = ", ".join(f"{counts[one]} {one if counts[one] == 1 else several[one]}" for one in several if counts[one])
    return [f"Of the conclusions tested after correction, {outcomes}."] if counts else []
