"""Connection weights, corrected by partial correlations."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from revimp.analyses.context import Context
from revimp.analyses.networks import NetworkMethod, with_percent
from revimp.analyses.values import Values
from revimp.errors import InputError
from revimp.reading.source import Input

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted


class ModifiedConnectionWeights(NetworkMethod):
    """Connection weights times each input's partial correlation with the target: `a[input]` and `a.percent`."""

    kind: Literal["modified_connection_weights"]
    correlations: Input | None = Field(None, description="With `weights`: each input's partial correlation.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.require_with_weights("correlations")
        return self

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.correlation import partial_correlations
        from revimp.importance.weights import modified_connection_weights

        y = fitted.y["training"]
        target = y == self.output if fitted.estimator.n_outputs_ > 1 else y
        correlations = partial_correlations(fitted.X["training"], target).to_numpy()
        return with_percent(modified_connection_weights(fitted.estimator, correlations, **self.options(fitted)))

    def on_layers(self, layers: "list[pd.DataFrame]", context: Context) -> Values:
        from revimp.importance.numeric import as_vector
        from revimp.importance.weights import modified_connection_weights

        assert self.correlations
        correlations = context.inputs.read(self.correlations, row_names=True)
        if 1 not in correlations.shape:
            raise InputError("`correlations` must hold one number per input, in one row or one column.")
        return with_percent(modified_connection_weights(layers, as_vector(correlations), output=self.output))
