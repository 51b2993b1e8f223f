"""A network's partial derivatives."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from revimp.analyses.context import Context
from revimp.analyses.networks import NetworkMethod, with_percent
from revimp.analyses.values import Values

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class PartialDerivatives(NetworkMethod):
    """The summed squared derivatives of a network's output, on the training rows: `a[input]` and `a.percent`."""

    kind: Literal["partial_derivatives"]

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if self.weights:
            raise ValueError("`partial_derivatives` needs data and biases: name a `model`")
        return self

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.derivatives import partial_derivatives

        return with_percent(partial_derivatives(fitted.estimator, fitted.X["training"], **self.options(fitted)))
