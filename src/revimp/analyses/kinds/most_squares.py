"""How far training moved each input's weights."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from revimp.analyses.context import Context
from revimp.analyses.networks import NetworkMethod, with_percent
from revimp.analyses.values import Values
from revimp.reading.source import Input

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted


class MostSquares(NetworkMethod):
    """The summed squared change of each input's weights in training: `a[input]` and `a.percent`."""

    kind: Literal["most_squares"]
    initial: Input | None = Field(None, description="With `weights`: the first layer before training.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.require_with_weights("initial")
        return self

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.weights import most_squares

        return with_percent(most_squares(fitted.estimator, fitted.estimator.initial_coefs_, names=fitted.names))

    def on_layers(self, layers: "list[pd.DataFrame]", context: Context) -> Values:
        from revimp.importance.weights import most_squares

        assert self.initial
        return with_percent(most_squares(layers, context.inputs.read(self.initial, row_names=True)))
