"""A study of a raw table in the making: which rows, which columns, which folds and which model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from revimp.rank.findings import Finding, Topic
from revimp.rank.learners import ChosenModel
from revimp.rank.request import FOLDS, RankOptions, Task
from revimp.tables.spec import Table
from revimp.tables.split import places_in_order, row_groups
from revimp.tables.split_keys import CrossValidation
from revimp.tables.steps import DATE_PARTS, apply_steps, date_part

LARGE_ROWS = 20_000
EXTREME = 1e32  # tree libraries keep numbers in single precision


@dataclass
class RankPlan:
    """`frame` is `source` after `steps`, which are as in `study.yaml`, but with dates still dates and factors as text.

    `series` says that the rows are steps of one process. `target_codes` holds what stood for a missing target.
    """

    request: RankOptions
    source: pd.DataFrame
    frame: pd.DataFrame
    steps: list[dict[str, Any]] = field(default_factory=list)
    split: dict[str, Any] = field(default_factory=lambda: {"kind": "cross_validation", "folds": FOLDS})
    findings: list[Finding] = field(default_factory=list)
    series: bool = False
    target_codes: list[float] = field(default_factory=list)
    input_taken_for_group: str | None = None  # because the target differs by it
    task: Task = field(init=False)
    task_reason: str = field(init=False)
    learner: ChosenModel = field(init=False)

    @property
    def target(self) -> pd.Series:
        return self.frame[self.request.target]

    @property
    def inputs(self) -> pd.DataFrame:
        return self.frame.drop(columns=self._table([]).not_inputs)

    @property
    def groups(self) -> np.ndarray | None:
        return row_groups(self.frame, self._table([]))

    @property
    def places_in_series(self) -> np.ndarray | None:
        return places_in_order(self.frame, CrossValidation.model_validate(self.split)) if self.series else None

    @property
    def metric(self) -> str:
        return self.request.metric or self.learner.metric

    @property
    def repeats(self) -> int:
        return self.request.repeats or (10 if len(self.frame) < LARGE_ROWS else 5)

    def table(self) -> dict[str, Any]:
        """The study's table, but for its file."""
        steps = [*self.steps, *_date_steps(self.inputs), *_precision_steps(self), *self.learner.steps]
        positive = {} if self.request.positive is None else {"positive": self.request.positive}
        return {"target": self.request.target, **positive, "steps": steps, "split": self.split}

    def _table(self, steps: list[dict[str, Any]]) -> Table:
        return Table.model_validate({"file": "", "target": self.request.target, "steps": steps, "split": self.split})

    def apply(self, **step: Any) -> None:
        self.frame = apply_steps(self.frame, self._table([step]).steps, spare=[])[0]
        self.steps.append(step)

    def apply_first(self, step: dict[str, Any]) -> None:
        """A step that makes a column from one that has since been left out."""
        made = apply_steps(self.source[[step["column"]]], self._table([step]).steps, spare=[])[0]
        self.frame = self.frame.assign(**{step["into"]: made[step["into"]]})
        self.steps.insert(0, step)

    def tell(self, kind: Topic, text: str, columns: list[str] | None = None) -> None:
        self.findings.append(Finding(kind, text, columns or []))

    def leave_out(self, columns: list[str], kind: Topic, text: str, advice: str = "") -> None:
        self.apply(kind="drop", columns=columns, reason=text)
        self.tell(kind, f"{text} {advice}".strip(), columns)

    def drop_rows(self, reason: str, column: str | None = None, **conditions: Any) -> None:
        before = len(self.frame)
        columns = [column or self.request.target]
        self.apply(kind="filter", columns=columns, **conditions, reason=f"Drops rows where {reason}.")
        self.tell(Topic.ROWS, f"Dropped {before - len(self.frame):,} of {len(self.source):,} rows: {reason}.")


def _precision_steps(plan: RankPlan) -> list[dict[str, Any]]:
    """For numbers that single precision would flatten: a target far from 0 for its spread, and minute inputs."""
    steps: list[dict[str, Any]] = []
    target, reason = plan.target, "The model computes in single precision."
    if plan.task is Task.REGRESSION and abs(target.mean()) > 10_000 * target.std():
        steps.append({"kind": "scale", "columns": [target.name], "method": "centre", "reason": reason})
    numbers = plan.inputs.select_dtypes("floating")
    if extreme := [name for name, each in numbers.items() if 0 < np.nanmax(np.abs(each.to_numpy())) < 1 / EXTREME]:
        steps.append({"kind": "scale", "columns": extreme, "reason": reason})
    return steps


def _date_steps(inputs: pd.DataFrame) -> list[dict[str, Any]]:
    steps = []
    for name, column in inputs.select_dtypes("datetime").items():
        varying = [part for part in DATE_PARTS if date_part(column, part).nunique() > 1]
        parts = [part for part in varying if f"{name} ({part})" not in inputs]
        steps.append({"kind": "dates", "columns": [name], "parts": parts, "reason": "Models take dates as numbers."})
    return steps
