"""Minimum redundancy, maximum relevance."""

from typing import Literal

from pydantic import Field

from revimp.analyses.context import Context
from revimp.analyses.table_methods import TableMethod
from revimp.analyses.values import Values, by_column, by_item, defined


class Mrmr(TableMethod):
    """Each input's score when it is picked, `a[input]`, and its place among the picks, `a.order[input]`."""

    kind: Literal["mrmr"]
    task: Literal["classification", "regression"] | None = Field(
        None, description="By default classification where the target is text, or one of 3 to 10 whole numbers."
    )

    def run(self, context: Context) -> Values:
        import pandas as pd

        from revimp.importance.mrmr import mrmr
        from revimp.tables.numeric import as_matrix

        X, y = self.inputs_and_target(context)
        names = X.columns
        picks = mrmr(pd.DataFrame(as_matrix(X), X.index, names), y, self.k, task=self.task)
        places = {name: place for place, name in enumerate(picks.index, 1)}
        order = by_item(names, (places.get(name, len(picks) + 1) for name in names), "order")
        return defined(by_column(picks, ["importance"])) | order
