"""The verdicts as CSV and JSON: per claim, per printed table and per variant."""

from functools import cache
from pathlib import Path

from revimp.claims.verdicts import Judgement, TableVerdict
from revimp.files import write_csv, write_json
from revimp.report.answers import headline
from revimp.report.run import JudgedTable, Run

_VERDICTS = (
    "study,claim,published,recomputed,verdict,as_expected,expect,table,quantity,where,reason,gap,relative_gap,seeds,"
    "support,support_low,support_high,note,changes,doubt"
)
_FIT = "table,verdict,p_value,cells,checked,differing"
_TABLES = f"study,{_FIT},seeds,as_written,ranking,stand_in,pattern,explanation,paper"
_VARIANTS = f"study,variant,{_FIT},rank,paper"


def write_verdicts(run: Run, folder: Path) -> None:
    header = _VERDICTS.split(",")
    facts = [_about_claim(study.name, each) for study in run.studies for each in study.result.judgements]
    rows = [[each[column] for column in header] for each in facts]
    write_csv(folder / "verdicts.csv", header, rows)
    write_json(folder / "verdicts.json", [dict(zip(header, row, strict=True)) for row in rows])


def _about_claim(study: str, judgement: Judgement) -> dict[str, object]:
    claim, low, high = judgement.claim, None, None
    if judgement.seeds and judgement.support is not None:
        low, high = binomial_interval(round(judgement.support * judgement.seeds), judgement.seeds)
    return {
        **vars(judgement),
        **vars(claim),
        "study": study,
        "expect": claim.expect or "",
        "as_expected": judgement.as_expected,
        "support_low": low,
        "support_high": high,
    }


@cache
def binomial_interval(hits: int, trials: int) -> tuple[float, float]:
    """The exact 95% interval of Clopper and Pearson (1934)."""
    from scipy.special import betaincinv

    low = betaincinv(hits, trials - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, trials - hits, 0.975) if hits < trials else 1
    return float(low), float(high)


def write_tables(run: Run, path: Path) -> None:
    rows = []
    for study in run.studies:
        paper, _ = headline(study)
        for table in study.tables:
            summary = table.summary
            words = ["; ".join(table.stand_ins), " ".join(summary.patterns), " ".join(summary.explanations)]
            rows.append([study.name, *_fit(summary), summary.seeds, summary.as_written, _ranking(table), *words, paper])
    write_csv(path, _TABLES.split(","), rows)


def write_variants(run: Run, path: Path) -> None:
    rows = []
    for study in run.studies:
        for rank, reading in enumerate(study.result.readings, 1):
            paper = reading.standing
            rows += [[study.name, reading.label, *_fit(table), rank, paper] for table in reading.tables]
    write_csv(path, _VARIANTS.split(","), rows)


def _fit(table: TableVerdict) -> list[object]:
    return [table.name, table.verdict, table.p_value, table.counts.total(), table.checked, table.differing]


def _ranking(table: JudgedTable) -> str:
    if any(each.untypical for each in table.firmness):
        return "untypical"
    if any(each.untested for each in table.firmness):
        return "untested"
    return "typical" if any(each.p_value is not None for each in table.firmness) else ""
