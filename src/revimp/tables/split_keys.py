"""How a study declares a table's training and test rows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from revimp.reading.source import Input
from revimp.sections import Cell, Section, Seed, Share

_STRATA = "Keep the shares of this column's values, not of the target's. A step may drop the column."


class DrawnSplit(Section):
    seed: Seed | None = Field(None, description="Fixes the split. Without it, each seed draws its own.")


class RandomSplit(DrawnSplit):
    """scikit-learn's `train_test_split`; `stratified` keeps the shares of the target's classes."""

    kind: Literal["random", "stratified"]
    test: Share = Field(0.25, description="The share of test rows.")
    strata: str | None = Field(None, description=_STRATA)


class CrossValidation(DrawnSplit):
    """scikit-learn's `KFold` or `StratifiedKFold`. A quantity is the mean over the folds."""

    kind: Literal["cross_validation"]
    folds: int = Field(5, ge=2, le=1000, description="The number of folds.")
    stratified: bool = Field(False, description="Keep the shares of the target's classes.")
    strata: str | None = Field(None, description=_STRATA)
    shuffle: bool = Field(True, description="With false, folds are consecutive rows, as with scikit-learn's `cv=5`.")
    group: str | None = Field(None, description="Rows that share this column's value share a fold. It is not an input.")
    duplicates_together: bool = Field(False, description="Rows that agree in every input share a fold.")
    blocks: int | None = Field(None, ge=2, description="Cut the rows into this many blocks, each kept in one fold.")
    order: str | None = Field(None, description="With `blocks`: the column that orders the rows, if the file does not.")
    gap: int = Field(0, ge=0, description="With `blocks`: rows on each side of a test block to leave out of training.")
    time: str | None = Field(
        None, description="Each fold is tested on a period of this column, and trained on its past. It is not an input."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.group and (self.blocks or self.time):
            raise ValueError("`group` cannot go with `blocks` or `time`")
        if (self.order or self.gap) and not self.blocks:
            raise ValueError("`order` and `gap` need `blocks`")
        if self.time and (self.order or self.stratified or self.strata or self.duplicates_together):
            raise ValueError("`time` alone decides the folds: leave out `order`, `stratified`, `strata` and the like")
        return self


class RSample(DrawnSplit):
    """R's `set.seed(seed); sample(n, floor(train * n))` gives the training rows."""

    kind: Literal["r_sample"]
    train: Share = Field(0.75, description="The share of training rows.")
    sampler: Literal["rejection", "rounding"] = Field("rejection", description="R's since 3.6, or R's before.")


class ColumnSplit(Section):
    """A column marks the test rows, and is not an input."""

    kind: Literal["column"]
    column: str = Field(description="The column.")
    test: list[Cell] = Field(min_length=1, description="Its values in the test rows.")


class FileSplit(Section):
    """The test rows come in a file of their own. They follow the table's rows, and go through the same steps."""

    kind: Literal["test_file"]
    file: Input = Field(description="The test rows, with the table's columns.")


class NoSplit(Section):
    """All rows train and test."""

    kind: Literal["none"]


Split = Annotated[
    RandomSplit | CrossValidation | RSample | ColumnSplit | FileSplit | NoSplit, Field(discriminator="kind")
]
