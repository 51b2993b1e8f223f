"""Drop-column importance."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from revimp.analyses.context import Context
from revimp.analyses.over_folds import FallInScore, splits_of, uncertainty
from revimp.analyses.values import Values, by_item

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


class DropColumn(FallInScore):
    """How far the score falls when the model is fitted again without an input: `a[input]`.

    `a.low[input]` and `a.high[input]` are its 95% interval, and `a.p_value[input]` tests that it is above 0.
    """

    kind: Literal["drop_column"]

    def run(self, context: Context) -> Values:
        from revimp.importance.drop_column import compare_fold, pool_drops, score_fold

        splits = splits_of(context)
        folds, found = self.folds(context, splits), []
        for number, fitted in enumerate(context.fits):
            groups = self.column_groups(fitted)
            refits = (context.fit(_without(fitted, positions)) for positions in groups.values())
            full = score_fold(folds, number, self.fold_model(fitted, splits[number], context))
            reduced = [score_fold(folds, number, self.fold_model(each, splits[number], context)) for each in refits]
            found.append(compare_fold(list(groups), full, reduced)[None])
        result = pool_drops(folds, found)
        return by_item(result.names, result.importances_mean) | uncertainty(result, context)


def _without(fitted: "Fitted", positions: list[int]) -> "Fold":
    import pandas as pd

    from revimp.importance.drop_column import without
    from revimp.importance.shuffle.tables import as_table

    training, test = fitted.fold.inputs["training"], fitted.fold.inputs["test"]
    rest = without(as_table(pd.concat([training, test])), tuple(positions), fitted.estimator)
    return replace(fitted.fold, inputs={"training": rest.iloc[: len(training)], "test": rest.iloc[len(training) :]})
