"""The `rank` subcommand. It imports no numeric library until it runs, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from revimp.rank.request import DEFAULT_MODEL, DEFAULT_SEED, Task


def rank(
    file: Annotated[Path, Argument(metavar="FILE", help="The table: CSV, a workbook, Parquet, .rds, .dta and more.")],
    target: Annotated[str, Option(metavar="COL", help="The column to predict.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for importance.csv and report.html.")],
    task: Annotated[Task | None, Option(help="By default inferred from the target.")] = None,
    model: Annotated[
        str, Option(metavar="NAME", help="lightgbm, random_forest, linear, or a scikit-learn estimator's import path.")
    ] = DEFAULT_MODEL,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="auc, log_loss, brier, rmse, mse, mae, or a scikit-learn scorer.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2 * 10**9, metavar="N", help="For folds, models and shuffles.")] = (
        DEFAULT_SEED
    ),
    repeats: Annotated[
        int | None, Option(min=1, max=100_000, metavar="N", help="Shuffles per column and fold; by default 10 or 5.")
    ] = None,
    group: Annotated[str | None, Option(metavar="COL", help="Rows with the same value here share a fold.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="Test on later rows, and train on the past only.")] = None,
    independent: Annotated[
        bool, Option("--independent", help="Take the rows as independent: look for no groups or series.")
    ] = False,
    conditional: Annotated[bool, Option("--conditional", help="Ask what each column adds, given the others.")] = False,
    positive: Annotated[str | None, Option(metavar="CLASS", help="Which of two classes is the event.")] = None,
    keep_codes: Annotated[
        bool, Option("--keep-codes", help="Take a value such as -999 as a number, not as missing.")
    ] = False,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. May be repeated.")] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Rank a column that would be left out. May be repeated.")
    ] = None,
    save_study: Annotated[
        Path | None, Option(metavar="DIR", help="Also save the analysis as a study of the project in DIR.")
    ] = None,
    study: Annotated[str | None, Option(metavar="NAME", help="That study's name; by default the table's.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    member: Annotated[str | None, Option(metavar="NAME", help="The table in a zip or .rda file.")] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds names; if not, V1, V2, ...")
    ] = None,
    names: Annotated[str | None, Option(metavar="A,B,C", help="The columns' names, for a file without them.")] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark, '.' or ','.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text encoding.")] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A cell that means missing. May be repeated.")
    ] = None,
    as_text: Annotated[list[str] | None, Option(metavar="COL", help="Read a column as text. May be repeated.")] = None,
) -> None:
    """Rank the columns of one table. A column's importance is how much a cross-validated model needs it."""
    from revimp.rank.ranking import rank_table

    ranked = rank_table(
        file,
        target,
        out=out,
        task=task,
        model=model,
        metric=metric,
        seed=seed,
        repeats=repeats,
        group=group,
        time=time,
        independent=independent,
        conditional=conditional,
        positive=positive,
        keep_codes=keep_codes,
        drop=drop or [],
        keep=keep or [],
        save_study=save_study,
        study=study,
        sheet=sheet,
        member=member,
        header=header,
        names=[name.strip() for name in names.split(",")] if names else None,
        decimal=decimal,
        encoding=encoding,
        missing=missing or None,
        as_text=as_text or None,
    )
    print(ranked)
