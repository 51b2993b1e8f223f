"""What the analyses of a neural network share. The network is trained by the study, or given as weight files."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, model_validator

from revimp.analyses.base import OnModel, Ranking
from revimp.analyses.context import Context
from revimp.analyses.values import Values, by_column
from revimp.errors import InputError
from revimp.reading.source import Input
from revimp.sections import Name

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted


class OnNetwork(OnModel):
    model: Name | None = Field(None, description="An `mlp` model of the study.")
    weights: list[Input] | None = Field(None, description="Or a file per layer: a row per sending unit, no biases.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.model and self.weights:
            raise ValueError("give either `model` or `weights`")
        return self

    def needs_model(self) -> bool:
        return not self.weights

    def on_layers(self, layers: "list[pd.DataFrame]", context: Context) -> Values:
        raise NotImplementedError

    def run(self, context: Context) -> Values:
        if self.weights:
            return self.on_layers([context.inputs.read(file, row_names=True) for file in self.weights], context)
        if not hasattr(context.fits[0].estimator, "initial_coefs_"):
            raise InputError(f"`{self.kind}` needs a model of kind `mlp`.")
        return super().run(context)

    def require_with_weights(self, key: str) -> None:
        """Check a key that is required with `weights` and refused with `model`, which supplies it itself."""
        if bool(getattr(self, key)) != bool(self.weights):
            raise ValueError(f"`{key}` is {'needed' if self.weights else 'not used'} here")


class NetworkMethod(OnNetwork, Ranking):
    output: int | None = Field(None, ge=0, description="Which of several outputs, from 0.")

    def options(self, fitted: "Fitted") -> dict[str, Any]:
        return {"names": fitted.names, "output": self.output}


def with_percent(result: "pd.DataFrame") -> Values:
    return by_column(result, ["importance", "percent"])
