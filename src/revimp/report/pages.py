"""`report.html` and `report.md`."""

from pathlib import Path

from revimp.files import write_text
from revimp.history.wording import change_lines, comparison_lines, provenance
from revimp.plots.picture import Picture
from revimp.report import figures, summary, wording
from revimp.report.render import render
from revimp.report.run import Run, count


def write_pages(run: Run, folder: Path) -> None:
    rankings = {study.name: list(figures.rankings(study)) for study in run.studies}
    declared = {study.name: list(figures.declared(study)) for study in run.studies}
    distributions, timelines = figures.distributions(run), figures.timelines(run)
    for old in folder.glob(Picture.PATTERN):
        old.unlink()
    (folder / "figures").mkdir(exist_ok=True)
    for pictures in (*rankings.values(), *declared.values(), distributions.values(), timelines):
        for picture in pictures:
            (folder / picture.file).write_text(picture.svg, encoding="utf-8")
    compared = run.watch.comparison
    values = {
        "run": run,
        "rankings": rankings,
        "declared": declared,
        "distributions": distributions,
        "timelines": timelines,
        "headline": summary.headline(run),
        "baseline_line": summary.baseline_line(run),
        "chances": {
            (study.name, table): dict.fromkeys(
                wording.chances(study.folder.spec, study.analysis_of(claim))
                for claim, judgement in pairs
                if judgement.seeds
            )
            for study in run.studies
            for table, pairs in study.tables.items()
        },
        "count": count,
        "change_lines": change_lines,
        "drift_lines": [
            *(comparison_lines(compared) if compared and compared.before != compared.after else ()),
            *run.watch.damaged,
        ],
        "provenance": provenance(run.record) if run.record else {},
        "wording": wording,
    }
    for name in ("report.md", "report.html"):
        write_text(folder / name, render(f"{name}.jinja", **values))
