"""Shuffle importance."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import Ranking
from revimp.analyses.context import Context
from revimp.analyses.scoring import Scored, scorer_for
from revimp.analyses.values import Values, by_item
from revimp.errors import InputError
from revimp.sections import Names

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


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

    def sources_of_randomness(self) -> dict[str, bool]:
        return {"the shuffles": True}

    def sizes(self, importances: np.ndarray) -> np.ndarray:
        """A shuffle that helps shows no importance at all."""
        return importances.clip(min=0)

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.shuffle import permutation_importance

        X, frame, groups = fitted.X[self.rows], fitted.fold.inputs[self.rows], self.column_groups(fitted)
        if groups and isinstance(X, np.ndarray):
            groups = {name: [frame.columns.get_loc(column) for column in columns] for name, columns in groups.items()}
        result = permutation_importance(
            fitted.estimator,
            X,
            fitted.y[self.rows],
            scoring=scorer_for(self.metric, fitted, context.folder)[0],
            n_repeats=self.repeats,
            n_jobs=1,
            random_state=context.seed,
            groups=groups,
            within=context.table.strata(self.within).loc[frame.index].to_numpy() if self.within else None,
            progress=False,
        )
        items = groups or fitted.names
        if self.summary == "mean_drop":
            return by_item(items, result.importances_mean) | by_item(items, result.importances_std, "std")
        return by_item(items, getattr(result, self.summary))

    def column_groups(self, fitted: "Fitted") -> dict[str, list[Any]] | None:
        """Every input in some group: alone, where the study does not say otherwise."""
        from revimp.tables.steps import require

        if self.groups is None:
            return None
        if self.groups == "original":
            return fitted.names_by_origin
        grouped = [column for columns in self.groups.values() for column in columns]
        require(fitted.fold.inputs["test"], grouped)
        alone = {name: [name] for name in fitted.names if name not in grouped}
        if clash := alone.keys() & self.groups.keys():
            raise InputError(f"the group {min(clash)!r} has the name of a column outside it. Rename the group.")
        return self.groups | alone
