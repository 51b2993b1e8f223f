"""A ranking as files, and as lines for the terminal."""

from pathlib import Path

import pandas as pd

from revimp.files import write_csv, write_json, write_text
from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.rank.findings import Kind, counted, figure
from revimp.rank.learners import NAMES
from revimp.rank.request import FOLDS
from revimp.rank.result import Ranking
from revimp.report.render import render

FILES = IMPORTANCE, SUMMARY, REPORT = "importance.csv", "summary.json", "report.html"
MARKS = {SUMMARY: b'"beats_chance":', REPORT: b"Test against chance"}  # tell ours from others of these common names
MOST_PRINTED = 10
MOST_BARS = 20


def write_outputs(ranking: Ranking, out: Path) -> None:
    """All is made before anything is written, so that a failure leaves an earlier ranking whole."""
    columns, flags = ranking.measured.columns, _flags(ranking)
    rows = [(name, *values, "; ".join(flags.get(name, ()))) for name, *values in columns.itertuples()]
    parts = {"rows": rows, "pictures": _pictures(ranking), "facts": _facts(ranking)}
    page = render("rank.html.jinja", ranking=ranking, **parts, Kind=Kind, figure=figure)
    write_csv(out / IMPORTANCE, ["feature", *columns.columns, "flags"], rows)
    write_json(out / SUMMARY, _for_programs(ranking))
    write_text(out / REPORT, page)


def _flags(ranking: Ranking) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {}
    for finding in ranking.findings:
        for name in finding.columns if finding.kind in (Kind.LEAK, Kind.CORRELATED) else ():
            flags.setdefault(name, []).append("possible leak" if finding.kind is Kind.LEAK else "correlated")
    return flags


def _bars(frame: pd.DataFrame) -> str:
    top = frame.sort_values("importance", ascending=False, kind="stable")[:MOST_BARS]
    return charts.ranked_bars({name: charts.Bar(*values[:3]) for name, *values in top.itertuples()})


def _pictures(ranking: Ranking) -> list[Picture]:
    columns, sets = ranking.measured.columns, ranking.measured.sets
    key = f"How much worse the {ranking.plan.metric} gets on held-out rows. Lines are 95% intervals."
    cut = f" The top {MOST_BARS} of {len(columns):,}." if len(columns) > MOST_BARS else ""
    pictures = [Picture("Each column shuffled alone", key + cut, _bars(columns))]
    if ranking.sets:
        members = [columns.index[columns.index.isin(names)] for names, _ in ranking.sets]
        labels = [f"{names[0]} + {names[1] if len(names) == 2 else f'{len(names) - 1} more'}" for names in members]
        joined = pd.concat([sets.set_axis(labels), columns.drop([name for names in members for name in names])])
        pictures.append(Picture("Correlated columns shuffled together", key, _bars(joined)))
    return pictures


def _facts(ranking: Ranking) -> dict[str, str]:
    plan, request, measured = ranking.plan, ranking.plan.request, ranking.measured
    params = ", ".join(f"{key} {value}" for key, value in plan.learner.model.get("params", {}).items())
    ways = {
        "stratified by class": plan.split.get("stratified"),
        f"grouped by {plan.split.get('group')!r}": "group" in plan.split,
        "duplicates together": plan.split.get("duplicates_together"),
    }
    return {
        "Table": request.file.name,
        "Target": request.target,
        "Task": f"{plan.task} ({plan.task_reason})",
        "Rows": f"{len(plan.frame):,} used, {len(plan.source) - len(plan.frame):,} dropped",
        "Columns": f"{len(measured.columns):,} ranked of {plan.source.shape[1] - 1:,}",
        "Model": NAMES.get(request.model, request.model) + (params and f": {params}"),
        "Folds": ", ".join([str(FOLDS), *(way for way, used in ways.items() if used)]),
        "Shuffles": f"{plan.repeats:,} per column and fold",
        "Test against chance": "p < 0.001" if measured.p_value < 0.001 else f"p = {measured.p_value:.3f}",
        "Seed": str(request.seed),
    }


def _for_programs(ranking: Ranking) -> dict[str, object]:
    plan, measured = ranking.plan, ranking.measured
    return {
        "table": plan.request.file.name,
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
        "findings": [vars(finding) for finding in ranking.findings],
    }


def summary(ranking: Ranking, out: Path) -> str:
    plan, columns, findings = ranking.plan, ranking.measured.columns, ranking.findings
    top = columns[:MOST_PRINTED]
    names = [name[:40] if name.isprintable() else repr(name[:40]) for name in top.index]
    width = max(map(len, [*names, "column"]))
    table = [f"{'column':{width}}  importance  95% interval"] + [
        f"{name:{width}}  {figure(value):>10}  {figure(low)} to {figure(high)}"
        for name, (value, low, high, _) in zip(names, top.to_numpy(), strict=True)
    ]
    if len(columns) > len(top):
        table.append(f"and {counted(len(columns) - len(top), 'more column')}")
    told = []
    for kind in Kind:
        texts = [finding.text for finding in findings if finding.kind is kind]
        told += [f"{kind.capitalize()}: {text}" for text in texts[:5]]
        told += [f"{kind.capitalize()}: {len(texts) - 5:,} more in the report."] * (len(texts) > 5)
    about = f"{plan.task.capitalize()} of {plan.request.target!r} on {len(plan.frame):,} rows ({plan.task_reason})."
    blocks = [[ranking.headline, about, ranking.scores], table, told, [f"Wrote {out / IMPORTANCE} and {out / REPORT}."]]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)
