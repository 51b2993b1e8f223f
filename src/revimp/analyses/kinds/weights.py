"""A network's weights themselves."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import numpy as np

from revimp.analyses.context import Context
from revimp.analyses.networks import OnNetwork
from revimp.analyses.values import Values, by_cell
from revimp.plots.picture import Picture
from revimp.quantities import Quantities

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted

MOST_DRAWN = 2_000


class Weights(OnNetwork):
    """A network's weights, `a.layer1[from:to]` and so on, which the report draws."""

    kind: Literal["weights"]

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        import pandas as pd

        matrices, senders, layers = fitted.estimator.coefs_, fitted.names, []
        for depth, matrix in enumerate(matrices, 1):
            prefix = "output " if depth == len(matrices) else f"h{depth}."
            receivers = [f"{prefix}{unit + 1}" for unit in range(matrix.shape[1])]
            layers.append(pd.DataFrame(matrix, senders, receivers))
            senders = receivers
        return self.on_layers(layers, context)

    def on_layers(self, layers: "list[pd.DataFrame]", context: Context) -> Values:
        values: Values = {}
        for depth, layer in enumerate(layers, 1):
            values |= by_cell(layer, f"layer{depth}")
        return values

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        from revimp.plots import charts

        layers = list(families.values())
        if not 0 < sum(map(len, layers)) <= MOST_DRAWN:
            return []
        senders = [list(dict.fromkeys(cell.rpartition(":")[0] for cell in layer)) for layer in layers]
        outputs = list(dict.fromkeys(cell.rpartition(":")[2] for cell in layers[-1]))
        weights = [
            np.reshape([weight.values[0] for weight in layer.values()], (len(units), -1))
            for layer, units in zip(layers, senders, strict=True)
        ]
        key = "A line is as thick as its weight is large: solid if positive, dashed if negative."
        if next(iter(layers[0].values())).seeds is not None:
            key += " Under the first seed."
        return [Picture(self.title or name, key, charts.network([*senders, outputs], weights))]
