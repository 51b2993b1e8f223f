"""Olden's connection weights."""

from typing import TYPE_CHECKING, Literal

from revimp.analyses.context import Context
from revimp.analyses.networks import NetworkMethod, with_percent
from revimp.analyses.values import Values, by_cell

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted


class ConnectionWeights(NetworkMethod):
    """The summed products of a network's weights: `a[input]`, `a.percent`, and from files `a.products[input:unit]`."""

    kind: Literal["connection_weights"]

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.weights import connection_weights

        return with_percent(connection_weights(fitted.estimator, **self.options(fitted)))

    def on_layers(self, layers: "list[pd.DataFrame]", context: Context) -> Values:
        from revimp.importance.weights import connection_weights, weight_products

        products = weight_products(layers, output=self.output)
        return with_percent(connection_weights(layers, output=self.output)) | by_cell(products, "products")
