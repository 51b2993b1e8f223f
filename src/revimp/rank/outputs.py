"""A ranking as files."""

from pathlib import Path

from revimp.files import write_csv, write_json, write_text
from revimp.rank.page import page
from revimp.rank.result import RankedTable

FILES = IMPORTANCE, SUMMARY, REPORT = "importance.csv", "summary.json", "report.html"
MARKS = {SUMMARY: b'"beats_chance":', REPORT: b"Test against chance"}  # tell ours from others of these common names


def write_outputs(ranking: RankedTable, out: Path) -> str:
    """All is made before anything is written, so that a failure leaves an earlier ranking whole."""
    frame, summary, report = ranking.to_frame(), _for_programs(ranking), page(ranking)
    write_csv(out / IMPORTANCE, ["feature", *frame.columns], list(frame.itertuples()))
    write_json(out / SUMMARY, summary)
    write_text(out / REPORT, report)
    return f"Wrote {out / IMPORTANCE} and {out / REPORT}."


def _for_programs(ranking: RankedTable) -> dict[str, object]:
    plan, measured = ranking.plan, ranking.measured
    return {
        "table": plan.request.table_name,
        "target": plan.request.target,
        "task": plan.task,
        "rows": len(plan.frame),
        "rows_dropped": len(plan.source) - len(plan.frame),
        "left_out": plan.source.columns.difference([*measured.columns.index, plan.request.target], sort=False).tolist(),
        "model": plan.learner.model,
        "split": plan.split,
        "repeats": plan.repeats,
        "seed": plan.request.seed,
        "metric": plan.metric,
        "score": measured.score,
        "guess_score": measured.guess,
        "p_value": measured.p_value,
        "beats_chance": ranking.beats_chance,
        "headline": ranking.headline,
        "directions": {name: {"of": each.outcome, "shape": each.shape} for name, each in measured.directions.items()},
        "findings": [vars(finding) for finding in ranking.findings],
    }
