"""What the methods share that rank a table's columns with no model."""

from typing import TYPE_CHECKING

from pydantic import Field

from revimp.analyses.base import OnTable, Ranking
from revimp.analyses.context import Context
from revimp.sections import Names

if TYPE_CHECKING:
    import pandas as pd


class TableMethod(OnTable, Ranking):
    """It uses all prepared rows, whatever the split."""

    target: str | None = Field(None, description="Another target than the table's.")
    columns: Names | None = Field(None, description="The inputs; all other columns by default.")
    k: int | None = Field(None, ge=1, description="For `mrmr` only: how many columns it picks.")

    def inputs_and_target(self, context: Context) -> "tuple[pd.DataFrame, pd.Series]":
        """As they are in the prepared table, but for a target of two labels, which becomes 0 and 1."""
        from pandas.api.types import is_numeric_dtype

        from revimp.tables.factors import levels_of
        from revimp.tables.steps import require

        table = context.table
        target = self.target or table.spec.target
        names = self.columns or [name for name in (*table.input_names, table.spec.target) if name != target]
        require(table.whole, [*names, target])
        y = table.whole[target]
        if not is_numeric_dtype(y) and y.nunique() == 2:
            first, second = table.classes if target == table.spec.target else levels_of(y)
            y = y.astype(object).map({first: 0, second: 1})
            context.note(f"The target {target!r} counts as 1 where it is {second!r}, and as 0 where it is {first!r}.")
        return table.whole[names], y

    def numbers(self, context: Context) -> "tuple[pd.DataFrame, pd.Series]":
        """The same, for a method that takes nothing but numbers."""
        import pandas as pd

        from revimp.tables.numeric import as_matrix

        X, y = self.inputs_and_target(context)
        return pd.DataFrame(as_matrix(X), columns=X.columns), pd.Series(as_matrix(y.to_frame())[:, 0], name=y.name)


class ShareOfFit(TableMethod):
    """A method that shares out a model's R². A text or factor column enters as the group of its dummies."""

    groups: dict[str, Names] | None = Field(None, description="Name: columns that enter and leave a model together.")
    weights: str | None = Field(None, description="A column of weights for the rows. It is then not an input.")

    def weighted_rows(self, context: Context) -> "tuple[pd.DataFrame, pd.Series, pd.Series | None]":
        from pandas.api.types import is_string_dtype

        from revimp.tables.factors import is_factor
        from revimp.tables.numeric import as_matrix
        from revimp.tables.steps import require

        X, y = self.inputs_and_target(context)
        weights = None
        if self.weights:
            require(context.table.whole, [self.weights])
            X, weights = X.drop(columns=self.weights, errors="ignore"), context.table.whole[self.weights]
        # Its error names the step that fills missing values.
        as_matrix(X[[name for name, each in X.items() if not (is_factor(each) or is_string_dtype(each.dtype))]])
        as_matrix(y.to_frame())
        return X, y, weights
