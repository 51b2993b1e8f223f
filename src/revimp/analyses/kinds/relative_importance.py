"""The measures of R's relaimpo."""

from typing import Literal

from pydantic import Field

from revimp.analyses.context import Context
from revimp.analyses.table_methods import ShareOfFit
from revimp.analyses.values import Values, by_column, by_item


class RelativeImportance(ShareOfFit):
    """Shares of a linear model's R² on all rows, as R's relaimpo gives them.

    `a.lmg[input]`, `a.first`, `a.last`, `a.betasq`, `a.pratt`, `a.genizi` and `a.car`. `a[input]` is the first of
    `measures`.
    """

    kind: Literal["relative_importance"]
    measures: list[Literal["lmg", "first", "last", "betasq", "pratt", "genizi", "car"]] | None = Field(
        None, min_length=1, description="By default all; with a group or a factor of 3 levels, lmg, first and last."
    )
    normalise: bool = Field(False, description="Make each measure sum to 1, as `rela = TRUE` does.")

    def run(self, context: Context) -> Values:
        from revimp.importance.relative import relative_importance

        X, y, weights = self.weighted_rows(context)
        result = relative_importance(
            X, y, measures=self.measures, groups=self.groups, sample_weight=weights, normalise=self.normalise
        )
        return by_item(result.index, result.iloc[:, 0]) | by_column(result, result.columns)
