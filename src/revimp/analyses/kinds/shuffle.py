"""Shuffle importance."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from revimp.analyses.context import Context
from revimp.analyses.over_folds import FallInScore, splits_of, uncertainty
from revimp.analyses.values import Values, by_item
from revimp.errors import InputError

if TYPE_CHECKING:
    from revimp.importance.shuffle.cross_validation import Shuffling
    from revimp.importance.shuffle.result import Importances


class Shuffle(FallInScore):
    """Shuffle importance `a[input]`; with `mean_drop` also its spread over the shuffles, `a.std[input]`.

    `intervals` adds `a.low[input]`, `a.high[input]` and, from 19 repeats on, `a.p_value[input]`. The summaries `loss`
    and `loss_ratio` add `a.full`, the loss with nothing shuffled. For a metric such as AUC, the loss is 1 minus it.
    """

    kind: Literal["shuffle"]
    repeats: int = Field(30, ge=1, le=100_000, description="Shuffles per input.")
    summary: Literal["mean_drop", "share_worse", "relative_rise", "loss", "loss_ratio"] = Field(
        "mean_drop",
        description="The mean worsening; the share of shuffles that are worse; the mean relative worsening; "
        "the mean loss after shuffling; or that over the loss before.",
    )
    within: str | None = Field(None, description="A column, before `one_hot`, whose values are strata to shuffle in.")
    conditional: bool = Field(False, description="Shuffle among rows that are alike in the other inputs.")
    intervals: bool = Field(False, description="Add 95% intervals and p-values.")
    cover_refitting: bool = Field(
        False, description="Under cross-validation, let the intervals cover the models that another sample would give."
    )

    @model_validator(mode="after")
    def _intervals_fit(self) -> Self:
        if self.intervals and self.summary != "mean_drop":
            raise ValueError("`intervals` are for the summary `mean_drop`")
        if self.cover_refitting and not self.intervals:
            raise ValueError("`cover_refitting` needs `intervals: true`")
        return self

    def sources_of_randomness(self) -> dict[str, bool]:
        return {"the shuffles": True}

    def shuffling(self, context: Context) -> "Shuffling":
        from revimp.importance.shuffle.cross_validation import Shuffling

        return Shuffling(
            self.repeats,
            context.seed,
            conditional=self.conditional,
            cover_refitting=self.cover_refitting,
            p_values=self.intervals,
        )

    def run(self, context: Context) -> Values:
        if len(context.fits) == 1 and not self.intervals:
            return self._summary(self._on_one_split(context))
        splits, how = splits_of(context), self.shuffling(context)
        folds = self.folds(context, splits, self.within)
        found = []
        for number, fitted in enumerate(context.fits):
            model = self.fold_model(fitted, splits[number], context, self.column_groups(fitted))
            found.append(folds.shuffle(number, model, how)[None])
        result = folds.pool(found)
        return self._summary(result) | (uncertainty(result, context) if self.intervals else {})

    def _on_one_split(self, context: Context) -> "Importances":
        """There is nothing to pool, and under a thousand seeds the bookkeeping of folds would add up."""
        from revimp.importance.shuffle import permutation_importance

        (fitted,) = context.fits
        numbers = fitted.fold.target[self.rows].index
        return permutation_importance(
            fitted.estimator,
            fitted.X[self.rows],
            fitted.y[self.rows],
            scoring=self.scorer(fitted, context),
            n_repeats=self.repeats,
            n_jobs=1,
            random_state=context.seed,
            groups=self.column_groups(fitted),
            within=context.table.strata(self.within).loc[numbers].to_numpy() if self.within else None,
            conditional=self.conditional,
            progress=False,
        )

    def _summary(self, result: "Importances") -> Values:
        if self.summary == "mean_drop":
            return by_item(result.names, result.importances_mean) | by_item(result.names, result.importances_std, "std")
        if self.summary in ("share_worse", "relative_rise"):
            return by_item(result.names, getattr(result, self.summary))
        full, losses = self.loss(result.baseline), self.loss(result.baseline - result.importances_mean)
        if self.summary == "loss_ratio":
            if full < 1e-12 * abs(losses).max() or not full:
                raise InputError("the loss before shuffling is 0, so there is no ratio to it. Use `summary: loss`.")
            losses = losses / full
        return by_item(result.names, losses) | {("full", None): float(full)}
