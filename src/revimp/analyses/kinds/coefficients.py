"""The regression table of a `glm` model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from revimp.analyses.base import OnModel, Ranking
from revimp.analyses.context import Context
from revimp.analyses.values import Values, by_column, by_item, defined
from revimp.errors import InputError
from revimp.models.families.glm import Glm
from revimp.plots.picture import Picture
from revimp.quantities import Quantities

if TYPE_CHECKING:
    import pandas as pd

    from revimp.importance.glm.table import CoefficientTable
    from revimp.models.fitted import Fitted


class Coefficients(OnModel, Ranking):
    """The table of a `glm` model on its training rows, as R prints it.

    `a[term]`, `a.std_error`, `a.statistic`, `a.p_value`, `a.low` and `a.high`; for a logistic or Poisson model also
    `a.ratio`, `a.ratio_low` and `a.ratio_high`. Terms are named as in R: `(Intercept)`, `age`, `rank2`.
    """

    kind: Literal["coefficients"]
    intervals: Literal["profile", "wald"] = Field(
        "profile",
        description="R's `confint`, or estimate ± z standard errors as elsewhere. A linear model's use t either way.",
    )
    confidence: float = Field(0.95, gt=0, lt=1, description="The intervals' level.")
    as_in_r: bool = Field(
        True,
        description="Sort text levels and stop iterating as R does, whose errors can be off in the fifth digit.",
    )
    importance: Literal["estimate", "statistic"] = Field(
        "estimate", description="With `statistic`, `a[term]` alone: the z or t without the intercept, as caret ranks."
    )

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.glm.table import INTERCEPT, coefficient_table

        if not isinstance(context.model, Glm):
            raise InputError(f"`coefficients` needs a model of kind `glm`, not `{context.model.kind}`.")
        inputs = fitted.fold.inputs["training"]
        table = coefficient_table(
            _with_text_in_r_order(inputs, context.table.whole) if self.as_in_r else inputs,
            fitted.y["training"],
            context.model.family,
            intervals=self.intervals if self.importance == "estimate" else "wald",
            confidence=self.confidence,
            stop_as_r=self.as_in_r,
        )
        _note_surprises(table, context)
        terms = table.terms
        if self.importance == "statistic":
            return by_item(terms.index.drop(INTERCEPT), terms["statistic"].drop(INTERCEPT))
        values = by_item(terms.index, terms["estimate"]) | by_column(terms, terms.columns.drop("estimate"))
        return defined(values | {(name, None): float(value) for name, value in table.fit.items()})

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        slopes = {term: quantity for term, quantity in families.get("", {}).items() if term != "(Intercept)"}
        return super().figures(name, {"": slopes} if slopes else {}, published)


def _with_text_in_r_order(inputs: "pd.DataFrame", whole: "pd.DataFrame") -> "pd.DataFrame":
    """The first level is the reference. A column that is a factor in the `whole` table has its order already."""
    from revimp.importance.dummies import sorted_as_in_r

    declared = whole.select_dtypes("category").columns
    inputs = inputs.copy(deep=False)
    for name, column in inputs.select_dtypes("category").items():
        if name not in declared:
            inputs[name] = column.cat.reorder_categories(sorted_as_in_r(column.cat.categories))
    return inputs


def _note_surprises(table: "CoefficientTable", context: Context) -> None:
    if "split" not in context.table.spec.model_fields_set:
        context.note(
            "The table declares no `split`, so these coefficients are from a random part of its rows. "
            "For all rows, set `split: {kind: none}`."
        )
    if table.aliased:
        context.note(f"Earlier terms explain these wholly, so they have no coefficient: {', '.join(table.aliased)}.")
    if table.unbounded:
        context.note(
            f"These terms predict some rows perfectly: {', '.join(table.unbounded)}. Their estimates show only "
            "where the iterations stopped, and they have no profile limits."
        )
