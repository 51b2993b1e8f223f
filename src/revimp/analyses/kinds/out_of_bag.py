"""A forest's out-of-bag importance."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import OnModel, Ranking
from revimp.analyses.class_labels import class_label
from revimp.analyses.context import Context
from revimp.analyses.values import Values, by_item

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class OutOfBag(OnModel, Ranking):
    """As R's randomForest: the raw mean `a[input]`, `a.std_error` and their ratio `a.scaled`, which R prints.

    A classifier also has `a.class[input:class]`, `a.class.std_error` and `a.class.scaled`.
    """

    kind: Literal["out_of_bag"]
    summary: Literal["raw", "scaled"] = Field(
        "raw", description="With `scaled`, `a[input]` is `a.scaled[input]`, so that it is ranked and drawn."
    )

    def sources_of_randomness(self) -> dict[str, bool]:
        return {"the shuffles": True}

    def sizes(self, importances: np.ndarray) -> np.ndarray:
        """Negative importances count as 0."""
        return importances.clip(min=0)

    def in_percent(self, statistic: str) -> bool:
        """R heads the scaled values `%IncMSE`, so papers print 16.7 as 16.7%."""
        is_scaled = statistic.endswith("scaled") or (statistic == "" and self.summary == "scaled")
        return is_scaled or super().in_percent(statistic)

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.importance.out_of_bag import oob_importance

        X, y, names = fitted.X["training"], fitted.y["training"], fitted.names
        frame = oob_importance(fitted.estimator, X, y, context.seed, n_jobs=1, progress=False)
        if self.summary == "scaled":
            values = by_item(names, frame["scaled"])
        else:
            values = by_item(names, frame["importance"]) | by_item(names, frame["std_error"], "std_error")
        values |= by_item(names, frame["scaled"], "scaled")
        for number in getattr(fitted.estimator, "classes_", ()):
            items = [f"{name}:{class_label(fitted.fold.classes[number])}" for name in names]
            values |= by_item(items, frame[f"importance_{number}"], "class")
            values |= by_item(items, frame[f"std_error_{number}"], "class.std_error")
            values |= by_item(items, frame[f"scaled_{number}"], "class.scaled")
        return values
