"""From a study's source table to the folds that models train on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from revimp.errors import InputError
from revimp.tables.factors import levels_of, positive_class, without_order
from revimp.tables.held_out import FROM_TEST_FILE
from revimp.tables.spec import Table
from revimp.tables.split import row_groups, split_rows
from revimp.tables.steps import Origins, apply_steps, require


@dataclass(frozen=True, eq=False)
class Fold:
    """Prepared inputs and target, cut into training and test rows. Both keep the source table's row numbers."""

    inputs: dict[str, pd.DataFrame]
    target: dict[str, pd.Series]
    classes: pd.Index  # as `PreparedTable.classes`
    origins: Origins
    positive: Any = None  # as `PreparedTable.positive`


class PreparedTable:
    """A source table with its steps applied: wholly for `whole`, and learning from training rows for `folds`."""

    def __init__(self, spec: Table, source: pd.DataFrame) -> None:
        self.spec = spec
        self.source = source.set_axis(pd.RangeIndex(1, len(source) + 1))
        self._first_test_row = 0
        if FROM_TEST_FILE in self.source.columns:
            self._first_test_row = self.source.pop(FROM_TEST_FILE).idxmax()
        if spec.function:  # its categories count as their plain values, as they would in a CSV file
            for name, column in self.source.select_dtypes("category").items():
                self.source[name] = without_order(column)
        self._spare = spec.not_inputs
        self._strata: dict[str, pd.Series] = {}
        self._unsplit, self._origins = apply_steps(
            self.source, spec.steps[: spec.steps_before_split], spare=self._spare
        )

    @cached_property
    def _after_steps(self) -> pd.DataFrame:
        frame, _ = apply_steps(self._unsplit, self.spec.steps, spare=self._spare, start=self.spec.steps_before_split)
        require(frame, self._spare)
        return frame

    @cached_property
    def whole(self) -> pd.DataFrame:
        """All rows after all steps."""
        if self.spec.positive is not None:
            _ = self.positive  # a mistyped class is reported with the steps' mistakes
        return self._finished(self._after_steps)

    def _finished(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Factors lose the levels that no row has. The target holds plain values, since `classes` has their order."""
        frame = frame.copy(deep=False)
        for name, column in frame.select_dtypes("category").items():
            frame[name] = without_order(column) if name == self.spec.target else column.cat.remove_unused_categories()
        return frame

    @property
    def input_names(self) -> list[str]:
        return [name for name in self.whole.columns if name not in self._spare]

    @cached_property
    def classes(self) -> pd.Index:
        """The target's distinct values: sorted, or in a factor's order, but with the positive class last."""
        target = self._after_steps[self.spec.target]
        if target.isna().any():
            raise InputError(
                f"the target {target.name!r} is missing in row {target.index[target.isna()][0]}. "
                f"Drop such rows with the step {{kind: filter, columns: {target.name}}}."
            )
        classes = levels_of(target)
        return classes[::-1] if self.positive is not None and classes[0] == self.positive else classes

    @cached_property
    def positive(self) -> Any:
        """The class that counts as the event. None if there are not two classes, or their labels do not say which."""
        return positive_class(self._after_steps[self.spec.target], self.spec.positive)

    def _unlearnt(self, frame: pd.DataFrame, start: int) -> Iterator[pd.DataFrame]:
        """The frame after each step from `start` on, without imputing, encoding, scaling and what needs them."""
        yield frame
        for step in self.spec.steps[start:]:
            if not step.learns or step.kind == "bins":  # a split may be stratified by quantiles
                with suppress(InputError):  # `whole` reports the real mistakes
                    frame, _ = apply_steps(frame, [step], spare=self._spare)
                    yield frame

    def strata(self, name: str) -> pd.Series:
        """The column without imputing, encoding or scaling, even if a later step drops it."""
        if name not in self._strata:
            frames = list(self._unlearnt(self.source, 0))
            frame = next((each for each in reversed(frames) if name in each.columns), frames[-1])
            require(frame, [name])
            self._strata[name] = frame[name]
        return self._strata[name]

    @cached_property
    def _to_split(self) -> pd.DataFrame:
        *_, last = self._unlearnt(self._unsplit, self.spec.steps_before_split)
        return last

    @cached_property
    def groups(self) -> np.ndarray | None:
        """For each row the number of its group, where the split keeps groups together."""
        return row_groups(self._to_split, self.spec)

    def split(self, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """The positions of each fold's training and test rows."""
        name = getattr(self.spec.split, "strata", None)
        strata = self.strata(name).loc[self._to_split.index] if name else None
        return split_rows(self._to_split, self.spec, seed, strata=strata, first_test_row=self._first_test_row)

    def fold(self, training: np.ndarray, test: np.ndarray) -> Fold:
        spec, classes = self.spec, self.classes
        frame, origins = apply_steps(
            self._unsplit,
            spec.steps,
            spare=self._spare,
            start=spec.steps_before_split,
            training=training,
            origins=self._origins,
        )
        frame = self._finished(frame)
        inputs, rows = frame.drop(columns=self._spare), {"training": training, "test": test}
        if text := [name for name, dtype in inputs.dtypes.items() if is_string_dtype(dtype)]:
            inputs = inputs.astype(dict.fromkeys(text, "category"))
        return Fold(
            {part: inputs.iloc[at] for part, at in rows.items()},
            {part: frame[spec.target].iloc[at] for part, at in rows.items()},
            classes,
            origins,
            self.positive,
        )

    def folds(self, seed: int) -> list[Fold]:
        return [self.fold(*rows) for rows in self.split(seed)]
