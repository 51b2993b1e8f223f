"""Standardised least-squares coefficients."""

from typing import Literal

from revimp.analyses.context import Context
from revimp.analyses.table_methods import TableMethod
from revimp.analyses.values import Values, by_column, defined


class Regression(TableMethod):
    """Standardised least-squares coefficients on all rows: `a[input]`, `a.percent`, `a.std_error` and `a.p_value`."""

    kind: Literal["regression"]

    def run(self, context: Context) -> Values:
        from revimp.importance.regression import regression_importance

        X, y = self.numbers(context)
        if y.nunique() == 2:
            context.note(
                f"{y.name!r} has two values, but these coefficients and p-values are from least squares. "
                "For a logistic model's, use the kind `coefficients`."
            )
        result = regression_importance(X, y)
        return by_column(result, ["importance"]) | defined(by_column(result, ["percent", "std_error", "p_value"]))
