"""Mean |SHAP|, and the direction of each input's effect."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import OnModel, Ranking, mean_over_folds
from revimp.analyses.class_labels import class_label
from revimp.analyses.context import Context
from revimp.analyses.effects import Effects, effect_pictures
from revimp.analyses.values import Values, by_item
from revimp.plots.picture import Picture
from revimp.quantities import Quantities

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class Shap(OnModel, Ranking):
    """Mean |SHAP| `a[input]`; with over two classes also `a.class[input:class]`; and `a.effect[input at value]`."""

    kind: Literal["shap"]
    rows: Literal["test", "training", "all"] = Field("test", description="The rows to explain.")
    background: Literal["test", "training", "all"] | None = Field(
        None, description="The rows for interventional values. By default trees need none, and a linear model `rows`."
    )
    max_background: int | None = Field(100, ge=1, description="A larger background is cut, as the shap package does.")
    classes: Literal["mean", "sum"] = Field(
        "mean", description="How the classes' values make `a[input]`. The shap package's stacked bars show the sum."
    )
    groups: Literal["original"] | None = Field(None, description="Sum the values of the columns that `one_hot` made.")
    effects: bool = Field(True, description="Also give the mean SHAP value at some of each input's values.")

    def run(self, context: Context) -> Values:
        effects = Effects(context.table) if self.effects else None
        folds = [self._mean_sizes(fitted, effects, context) for fitted in context.fits]
        means = mean_over_folds(folds)
        return means | effects.values(means) if effects else means

    def _mean_sizes(self, fitted: "Fitted", effects: Effects | None, context: Context) -> Values:
        from revimp.importance.shap.api import ExplainedRows

        X, row_numbers = _rows(fitted, self.rows)
        background = _rows(fitted, self.background)[0] if self.background else None
        groups = fitted.names_by_origin if self.groups else {name: [name] for name in fitted.names}
        group_of = {name: number for number, names in enumerate(groups.values()) for name in names}
        explained = ExplainedRows(fitted.estimator, X, background, self.max_background, n_jobs=1)
        numbers = explained.explainer.classes
        labels = [] if numbers is None else [class_label(fitted.fold.classes[each]) for each in numbers]
        if len(labels) == 2:
            if effects:
                context.note(f"A SHAP value above 0 speaks for the class {labels[1]!r}, and against {labels[0]!r}.")
            labels = []

        sizes: Any = 0.0
        for rows, values in explained.blocks(progress=False):
            if self.groups:
                values = _summed(values, [group_of[name] for name in fitted.names])
            sizes += np.abs(values).sum(axis=0) / len(row_numbers)
            if effects:
                effects.add(list(groups), labels, row_numbers[rows], values)
        found = by_item(groups, sizes.sum(axis=1) if self.classes == "sum" else sizes.mean(axis=1))
        for label, of_class in zip(labels, sizes.T, strict=False):
            found |= by_item([f"{name}:{label}" for name in groups], of_class, "class")
        return found

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        bars = super().figures(name, families, published)
        return [*bars, *effect_pictures(self.title or name, families)] if bars else []


def _rows(fitted: "Fitted", which: str) -> tuple[Any, np.ndarray]:
    """The model's inputs, and their row numbers in the table. `all` has each row once, in the table's order."""
    import pandas as pd

    if which != "all":
        return fitted.X[which], fitted.fold.inputs[which].index.to_numpy()
    parts = list(fitted.X.values())
    numbers, first = np.unique(np.concatenate([fitted.fold.inputs[part].index for part in fitted.X]), return_index=True)
    return np.concatenate(parts)[first] if isinstance(parts[0], np.ndarray) else pd.concat(parts).iloc[first], numbers


def _summed(values: np.ndarray, groups: list[int]) -> np.ndarray:
    """[rows, groups, outputs], from [rows, inputs, outputs]."""
    sums = np.zeros((len(values), max(groups) + 1, values.shape[2]))
    for column, group in enumerate(groups):
        sums[:, group] += values[:, column]
    return sums
