"""From a study's source table to the folds that models train on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from revimp.errors import InputError
from revimp.tables.spec import Table
from revimp.tables.split import row_groups, split_rows
from revimp.tables.steps import Origins, apply_steps, require


@dataclass(frozen=True, eq=False)
class Fold:
    """Prepared inputs and target, cut into training and test rows. Both keep the source table's row numbers."""

    inputs: dict[str, pd.DataFrame]
    target: dict[str, pd.Series]
    classes: pd.Index
    origins: Origins


class PreparedTable:
    """A source table with its steps applied: wholly for `whole`, and learning from training rows for `folds`."""

    def __init__(self, spec: Table, source: pd.DataFrame) -> None:
        self.spec = spec
        self.source = source.set_axis(pd.RangeIndex(1, len(source) + 1))
        for name, column in self.source.select_dtypes("category").items():  # so that levels sort as they do from a file
            self.source[name] = np.asarray(column)
        self._spare = spec.not_inputs
        self._strata: dict[str, pd.Series] = {}
        self._unsplit, self._origins = apply_steps(
            self.source, spec.steps[: spec.steps_before_split], spare=self._spare
        )

    @cached_property
    def whole(self) -> pd.DataFrame:
        """All rows after all steps."""
        frame, _ = apply_steps(self._unsplit, self.spec.steps, spare=self._spare, start=self.spec.steps_before_split)
        require(frame, self._spare)
        return frame

    @property
    def input_names(self) -> list[str]:
        return [name for name in self.whole.columns if name not in self._spare]

    @cached_property
    def classes(self) -> pd.Index:
        """The target's distinct values, sorted."""
        target = self.whole[self.spec.target]
        if target.isna().any():
            raise InputError(
                f"the target {target.name!r} is missing in row {target.index[target.isna()][0]}. "
                f"Drop such rows with the step {{kind: filter, columns: {target.name}}}."
            )
        return pd.Index(target.unique()).sort_values()

    def _unlearnt(self, frame: pd.DataFrame, start: int) -> Iterator[pd.DataFrame]:
        """The frame after each step from `start` on, passing over those that learn and those that need their work."""
        yield frame
        for step in self.spec.steps[start:]:
            if not step.learns:
                with suppress(InputError):  # `whole` reports the real mistakes
                    frame, _ = apply_steps(frame, [step], spare=self._spare)
                    yield frame

    def strata(self, name: str) -> pd.Series:
        """A column as it last stands, had no step learnt."""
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
        return split_rows(self._to_split, self.spec, seed)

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
        inputs, rows = frame.drop(columns=self._spare), {"training": training, "test": test}
        if text := inputs.select_dtypes(["object", "str"]).columns.tolist():
            inputs = inputs.astype(dict.fromkeys(text, "category"))
        return Fold(
            {part: inputs.iloc[at] for part, at in rows.items()},
            {part: frame[spec.target].iloc[at] for part, at in rows.items()},
            classes,
            origins,
        )

    def folds(self, seed: int) -> list[Fold]:
        return [self.fold(*rows) for rows in self.split(seed)]
