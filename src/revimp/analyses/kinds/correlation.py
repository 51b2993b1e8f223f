"""Each input's correlation with the target."""

from typing import Literal

from revimp.analyses.context import Context
from revimp.analyses.table_methods import TableMethod
from revimp.analyses.values import Values, by_item


class Correlation(TableMethod):
    """Pearson's correlation with the target, `a[input]`, on all rows; or that with the other inputs held fixed."""

    kind: Literal["correlation", "partial_correlation"]

    def run(self, context: Context) -> Values:
        from revimp.importance.correlation import correlations, partial_correlations

        X, y = self.numbers(context)
        return by_item(X.columns, correlations(X, y) if self.kind == "correlation" else partial_correlations(X, y))
