"""How a study declares a model."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue, field_validator

from revimp.sections import Name, Section

_SEED_NAMES = {"random_state", "seed", "random_seed"}


class BaseModelSpec(Section):
    table: Name | None = Field(None, description="Needed where the study has several tables.")
    stands_in_for: str = Field("", description="The source's implementation, where it is another; shown in the report.")
    seeded: bool = Field(
        True, description="Whether the seed can change the fit. With false it is fitted once per split, with seed 0."
    )

    @property
    def random(self) -> bool:
        return self.seeded and not _SEED_NAMES & set(getattr(self, "params", ()))

    @field_validator("params", check_fields=False)
    @classmethod
    def _no_seed_is_no_seed(cls, params: dict[str, JsonValue]) -> dict[str, JsonValue]:
        """Papers print scikit-learn's default, `random_state=None`, which fixes nothing."""
        return {key: value for key, value in params.items() if value is not None or key not in _SEED_NAMES}


class Learner(BaseModelSpec):
    """LightGBM, or scikit-learn's random forest or multi-layer perceptron."""

    kind: Literal["lightgbm", "random_forest", "mlp"]
    task: Literal["classification", "regression"] | None = Field(
        None, description="By default classification where the target is text or has two values."
    )
    params: dict[str, JsonValue] = Field({}, description="The library's own parameters.")


class Glm(BaseModelSpec):
    """An unpenalised generalised linear model. As in R, a column that earlier ones explain wholly gets no weight."""

    kind: Literal["glm"]
    family: Literal["gaussian", "binomial", "poisson"] = Field("gaussian", description="With its canonical link.")

    @property
    def random(self) -> bool:
        return False


class Estimator(BaseModelSpec):
    """Any scikit-learn estimator."""

    kind: Literal["estimator"]
    path: str = Field(pattern=r"^\w+(\.\w+)+$", description="Its import path, such as `sklearn.linear_model.Ridge`.")
    params: dict[str, JsonValue] = Field({}, description="Its parameters.")


Model = Annotated[Learner | Glm | Estimator, Field(discriminator="kind")]
