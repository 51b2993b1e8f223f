"""General dominance."""

from typing import Literal

from pydantic import Field

from revimp.analyses.context import Context
from revimp.analyses.table_methods import ShareOfFit
from revimp.analyses.values import Values, by_column, defined


class Dominance(ShareOfFit):
    """Each input's share of R² on all rows, averaged over the orders of entry: `a[input]` and `a.percent`."""

    kind: Literal["dominance"]
    family: Literal["gaussian", "binomial"] = Field(
        "gaussian", description="Least squares, or logistic models with McFadden's R²."
    )

    def run(self, context: Context) -> Values:
        from revimp.importance.dominance import dominance

        X, y, weights = self.weighted_rows(context)
        if y.nunique() == 2 and "family" not in self.model_fields_set:
            context.note(
                f"{y.name!r} has two values, but these are shares of a least-squares R². "
                "For logistic models, set `family: binomial`."
            )
        result = dominance(X, y, groups=self.groups, sample_weight=weights, family=self.family)
        if "sampling_error" in result:
            error = result["sampling_error"].max()
            context.note(f"The shares are from random orders of entry, with standard errors of up to {error:.1g}.")
        return by_column(result, ["importance"]) | defined(by_column(result, ["percent"]))
