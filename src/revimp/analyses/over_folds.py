"""A study's folds and models as the cross-validation core takes them, for the kinds `shuffle` and `drop_column`."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import Ranking
from revimp.analyses.context import Context
from revimp.analyses.scoring import Scored
from revimp.analyses.values import Values, by_item, defined
from revimp.errors import InputError
from revimp.sections import Names

if TYPE_CHECKING:
    from revimp.importance.shuffle.cross_validation import FoldModel, FoldRows, Folds
    from revimp.importance.shuffle.result import Importances
    from revimp.models.fitted import Fitted


class FallInScore(Scored, Ranking):
    """A ranking by how far the score falls once an input is taken away."""

    groups: Literal["original"] | dict[str, Names] | None = Field(
        None, description="Name: columns taken together; `original` joins the columns that `one_hot` made."
    )

    def sizes(self, importances: np.ndarray) -> np.ndarray:
        """A column whose loss helps has no importance at all."""
        return importances.clip(min=0)

    def column_groups(self, fitted: "Fitted") -> dict[Any, list[int]]:
        """The positions of each item's inputs. An input stands alone where the study does not say otherwise."""
        from revimp.tables.steps import require

        names = fitted.names
        if self.groups == "original":
            groups = fitted.names_by_origin
        elif self.groups:
            grouped = [column for columns in self.groups.values() for column in columns]
            require(fitted.fold.inputs["test"], grouped)
            alone = {name: [name] for name in names if name not in grouped}
            if clash := alone.keys() & self.groups.keys():
                raise InputError(f"the group {min(clash)!r} has the name of a column outside it. Rename the group.")
            groups = self.groups | alone
        else:
            groups = {name: [name] for name in names}
        position = {name: at for at, name in enumerate(names)}
        return {item: [position[name] for name in columns] for item, columns in groups.items()}

    def folds(self, context: Context, splits: "list[FoldRows]", within: str | None = None) -> "Folds":
        from revimp.importance.shuffle.cross_validation import Folds

        table = context.table
        if self.rows == "training":
            splits = [(training, training) for training, _ in splits]
        strata = table.strata(within).loc[table.whole.index].to_numpy() if within else None
        return Folds(splits, table.whole[table.spec.target], table.groups, within=strata)

    def fold_model(self, fitted: "Fitted", split: "FoldRows", context: Context, groups: Any = None) -> "FoldModel":
        from revimp.importance.shuffle.cross_validation import FoldModel

        def data(rows: np.ndarray) -> tuple[Any, Any]:
            for part, positions in zip(("training", "test"), split, strict=True):
                if rows is positions:
                    return fitted.X[part], fitted.y[part]
            return _rows_of(fitted.X, split, rows), _rows_of(fitted.y, split, rows)

        return FoldModel(fitted.estimator, data, self.scorer(fitted, context), groups)


def splits_of(context: Context) -> "list[FoldRows]":
    """The positions, among the prepared rows, of the rows that each fold's model was fitted and is tested on."""
    numbers = context.table.whole.index
    targets = [fitted.fold.target for fitted in context.fits]
    return [(numbers.get_indexer(each["training"].index), numbers.get_indexer(each["test"].index)) for each in targets]


def _rows_of(parts: dict[str, Any], split: "FoldRows", rows: np.ndarray) -> Any:
    """The rows at these ascending positions, each from the part of the fold that holds it."""
    import pandas as pd

    in_training = np.flatnonzero(np.isin(split[0], rows))
    in_test = np.flatnonzero(np.isin(split[1], rows) & ~np.isin(split[1], split[0]))
    order = np.concatenate([split[0][in_training], split[1][in_test]]).argsort()
    if isinstance(parts["test"], pd.DataFrame):
        return pd.concat([parts["training"].iloc[in_training], parts["test"].iloc[in_test]]).iloc[order]
    return np.concatenate([parts["training"][in_training], parts["test"][in_test]])[order]


def uncertainty(result: "Importances", context: Context) -> Values:
    """The limits and p-values that exist."""
    frame = result.to_frame()
    values: Values = {}
    for statistic in ("low", "high", "p_value"):
        values |= by_item(result.names, frame[statistic], statistic)
    if not np.isfinite(frame["low"]).all():
        context.note("Too few rows or groups decide the score, so some importances have no interval.")
    return defined(values)
