"""A table's size, missing values and first values."""

from typing import Literal

from pydantic import Field

from revimp.analyses.base import OnTable
from revimp.analyses.context import Context
from revimp.analyses.values import Values, by_cell, by_item, defined


class Describe(OnTable):
    """A table's `a.rows`, `a.columns`, and per column `a.distinct[x]`, `a.missing[x]` and `a.head[x:1]`."""

    kind: Literal["describe"]
    stage: Literal["prepared", "source"] = Field("prepared", description="After the steps, or before.")
    head: int = Field(0, ge=0, le=100, description="How many first values of each number column.")

    def run(self, context: Context) -> Values:
        frame = context.table.whole if self.stage == "prepared" else context.table.source
        return {
            ("rows", None): len(frame),
            ("columns", None): frame.shape[1],
            **by_item(frame.columns, frame.nunique(), "distinct"),
            **by_item(frame.columns, frame.isna().sum(), "missing"),
            **defined(by_cell(frame.select_dtypes("number").head(self.head).T, "head")),
        }
