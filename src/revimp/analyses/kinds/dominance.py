"""General dominance."""

from typing import Literal

from revimp.analyses.context import Context
from revimp.analyses.table_methods import TableMethod
from revimp.analyses.values import Values, by_column, defined


class Dominance(TableMethod):
    """Each input's share of R² on all rows, averaged over the orders of entry: `a[input]` and `a.percent`."""

    kind: Literal["dominance"]

    def run(self, context: Context) -> Values:
        from revimp.importance.dominance import dominance

        result = dominance(*self.numbers(context))
        return by_column(result, ["importance"]) | defined(by_column(result, ["percent"]))
