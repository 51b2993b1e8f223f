"""Garson's algorithm."""

from typing import TYPE_CHECKING, Literal

from revimp.analyses.context import Context
from revimp.analyses.networks import NetworkMethod, with_percent
from revimp.analyses.values import Values, by_item

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted


class Garson(NetworkMethod):
    """Shares of a network's absolute weights: `a[input]`, `a.percent`, and from files `a.totals[unit]`."""

    kind: Literal["garson"]

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.weights import garson

        return with_percent(garson(fitted.estimator, **self.options(fitted)))

    def on_layers(self, layers: "list[pd.DataFrame]", context: Context) -> Values:
        from revimp.importance.weights import garson, hidden_totals

        totals = hidden_totals(layers, output=self.output)
        return with_percent(garson(layers, output=self.output)) | by_item(totals.index, totals, "totals")
