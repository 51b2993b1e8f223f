"""How a study declares an analysis. The docstrings name the quantities of an analysis called `a`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from revimp.reading.source import Input
from revimp.sections import Function, Name, Names, Section, Seed


class BaseAnalysis(Section):
    title: str = Field("", description="Its name in the report.")
    seed: Seed | None = Field(None, description="The source's own seed: it runs once, and counts as deterministic.")


class Ranking(BaseAnalysis):
    """An analysis whose `a[input]` is an importance."""

    scale: Literal["raw", "percent", "max"] = Field(
        "raw", description="`a[input]` as it is, as percent of the absolute sum, or with the largest at 100."
    )
    plot: bool = Field(True, description="Draw its ranked bars in the report.")


class Describe(BaseAnalysis):
    """A table's `a.rows`, `a.columns`, and per column `a.distinct[x]`, `a.missing[x]` and `a.head[x:1]`."""

    kind: Literal["describe"]
    table: Name | None = Field(None, description="Needed where the study has several tables.")
    stage: Literal["prepared", "source"] = Field("prepared", description="After the steps, or before.")
    head: int = Field(0, ge=0, le=100, description="How many first values of each number column.")


class TableMethod(Ranking):
    """A method that needs no model, on all prepared rows: `a[input]`.

    `regression` adds `a.percent`, `a.std_error` and `a.p_value`; `dominance` adds `a.percent`; `mrmr` adds `a.order`.
    """

    kind: Literal["correlation", "partial_correlation", "regression", "dominance", "mrmr"]
    table: Name | None = Field(None, description="Needed where the study has several tables.")
    target: str | None = Field(None, description="Another target than the table's.")
    columns: Names | None = Field(None, description="The inputs; all other columns by default.")
    k: int | None = Field(None, ge=1, description="How many columns `mrmr` picks.")


class OwnMetric(Section):
    """A metric of the study's own: `function(y, predictions[repeats, rows])` returns a score per repeat."""

    function: Function = Field(description="`file.py:function`.")
    better: Literal["higher", "lower"] = Field(description="Its direction.")
    response: Literal["predict", "probability"] = Field("predict", description="What it scores.")
    order_only: bool = Field(False, description="It depends on order alone, and is given integer ranks. Faster.")


class Scored(Section):
    model: Name | None = Field(None, description="Needed where the study has several models.")
    metric: str | OwnMetric = Field(
        description="`auc`, `rmse`, `mse`, `mae`, `log_loss`, `brier`, a scikit-learn scorer's name, or your own."
    )
    rows: Literal["test", "training"] = Field("test", description="The rows to score.")


class Score(Scored, BaseAnalysis):
    """A model's score `a`, and under cross-validation its spread over the folds, `a.std`."""

    kind: Literal["score"]


class Shuffle(Scored, Ranking):
    """Shuffle importance `a[input]`; with `mean_drop` also its spread over the shuffles, `a.std[input]`."""

    kind: Literal["shuffle"]
    repeats: int = Field(30, ge=1, le=100_000, description="Shuffles per input.")
    summary: Literal["mean_drop", "share_worse", "relative_rise"] = Field(
        "mean_drop", description="The mean worsening, the share of shuffles that are worse, or the mean relative one."
    )
    groups: Literal["original"] | dict[str, Names] | None = Field(
        None, description="Name: columns shuffled together; `original` joins the columns that `one_hot` made."
    )
    within: str | None = Field(None, description="A column, before `one_hot`, whose values are strata to shuffle in.")


class ModelImportance(Ranking):
    """The model's own importance `a[input]`."""

    kind: Literal["model_importance"]
    model: Name | None = Field(None, description="Needed where the study has several models.")
    measure: Literal["impurity", "gain", "split_count", "coefficient"] = Field(
        description="`impurity` is scikit-learn's; `gain` is LightGBM's or XGBoost's total gain."
    )


class NetworkSource(Section):
    model: Name | None = Field(None, description="An `mlp` model of the study.")
    weights: list[Input] | None = Field(None, description="Or a file per layer: a row per sending unit, no biases.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.model and self.weights:
            raise ValueError("give either `model` or `weights`")
        return self


class NetworkMethod(NetworkSource, Ranking):
    """A neural network's `a[input]` and `a.percent[input]`.

    From weight files, `connection_weights` adds `a.products[input:unit]` and `garson` adds `a.totals[unit]`.
    """

    kind: Literal["connection_weights", "modified_connection_weights", "garson", "most_squares", "partial_derivatives"]
    output: int | None = Field(None, ge=0, description="Which of several outputs, from 0.")
    initial: Input | None = Field(None, description="With `weights`, for `most_squares`: the first layer at the start.")
    correlations: Input | None = Field(
        None, description="With `weights`, for `modified_connection_weights`: each input's partial correlation."
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {"most_squares": "initial", "modified_connection_weights": "correlations"}
        for key in needs.values():
            if bool(getattr(self, key)) != (bool(self.weights) and needs.get(self.kind) == key):
                raise ValueError(f"`{key}` is {'not used' if getattr(self, key) else 'needed'} here")
        if self.weights and self.kind == "partial_derivatives":
            raise ValueError("`partial_derivatives` needs data and biases: name a `model`")
        return self


class Weights(NetworkSource, BaseAnalysis):
    """A network's weights, `a.layer1[from:to]` and so on, which the report draws."""

    kind: Literal["weights"]


class Compare(BaseAnalysis):
    """Sets rankings side by side, by absolute importance.

    `a.agreement[one:other]` is their rank correlation. `a.movement[one]` is how many of 100 points of importance
    change hands from this seed to the next. With a truth, `a.recovery[one]` is the rank correlation with it.
    """

    kind: Literal["compare"]
    rankings: dict[str, Name] = Field(min_length=2, description="Label: analysis.")
    truth: dict[str, float] | None = Field(None, description="Input: true importance; only the order counts.")


class External(BaseAnalysis):
    inputs: dict[Name, Input] = Field({}, description="Name: file, fetched for it.")
    random: bool = Field(True, description="With false it gets one seed, and its values count as deterministic.")
    timeout: float = Field(3600, gt=0, description="Seconds allowed per batch of seeds.")
    version: list[str] | None = Field(None, min_length=1, description="A command whose new output causes a re-run.")
    libraries: Names = Field([], description="Python packages whose new version causes a re-run.")


class OwnFunction(External):
    """`function(seed, **inputs)` gets paths and returns `{quantity: value}`, under any names."""

    kind: Literal["function"]
    function: Function = Field(description="`file.py:function`.")


class Command(External):
    """A program, run in the study's folder with no shell, that writes a CSV of `quantity, seed, value`."""

    kind: Literal["command"]
    command: list[str] = Field(
        min_length=1,
        description="Arguments, with `{seeds}` (comma-separated), `{output}`, `{inputs.NAME}`, `{python}`.",
    )

    @model_validator(mode="after")
    def _has_placeholders(self) -> Self:
        for needed in ["{output}", "{seeds}"] if self.random and self.seed is None else ["{output}"]:
            if not any(needed in argument for argument in self.command):
                raise ValueError(f'`command` needs the argument "{needed}"')
        return self


Analysis = Annotated[
    Describe
    | TableMethod
    | Score
    | Shuffle
    | ModelImportance
    | NetworkMethod
    | Weights
    | Compare
    | OwnFunction
    | Command,
    Field(discriminator="kind"),
]
