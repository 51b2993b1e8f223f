"""How a study declares a table: its source, preparation steps and split."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, JsonValue, field_validator, model_validator

from revimp.reading.source import Input
from revimp.sections import Cell, Function, Name, Names, Section
from revimp.tables.expressions import parse_expression
from revimp.tables.split_keys import ColumnSplit, DrawnSplit, RandomSplit, Split


class BaseStep(Section):
    reason: str = Field("", description="Why the step is there; shown in the report.")

    @property
    def learns(self) -> bool:
        """Whether the step takes something from the rows, and so must not see the test rows."""
        return isinstance(self, Impute | OneHot | Scale) or (isinstance(self, Bins) and self.quantiles is not None)

    def reads(self) -> list[str]:
        """The columns that must exist before the step."""
        return [self.column] if hasattr(self, "column") else list(getattr(self, "columns", None) or [])

    def cells(self) -> list[Cell]:
        """The values that the step looks for."""
        return []


class Select(BaseStep):
    """Keep these columns, in this order."""

    kind: Literal["select"]
    columns: Names = Field(description="The columns to keep, the target among them.")


class Drop(BaseStep):
    """Remove columns."""

    kind: Literal["drop"]
    columns: Names = Field(description="The columns to remove.")


class Rename(BaseStep):
    """Rename columns."""

    kind: Literal["rename"]
    columns: dict[str, str] = Field(description="Old name: new name.")


class Filter(BaseStep):
    """Keep the rows that meet every condition given. A missing value meets none."""

    kind: Literal["filter"]
    columns: Names | None = Field(None, description="The columns to test; all by default.")
    one_of: list[Cell] | None = Field(None, description="Keep these values.")
    none_of: list[Cell] | None = Field(None, description="Drop these values.")
    at_least: float | None = Field(None, description="Keep values from here up.")
    at_most: float | None = Field(None, description="Keep values up to here.")

    def cells(self) -> list[Cell]:
        return [*(self.one_of or ()), *(self.none_of or ())]


class Recode(BaseStep):
    """Replace values in a column; the others stay."""

    kind: Literal["recode"]
    column: str = Field(description="The column.")
    values: dict[Cell, Cell | None] = Field(description="Old value: new value, or null for missing.")

    def cells(self) -> list[Cell]:
        return list(self.values)


class Repair(BaseStep):
    """Correct cells of one row."""

    kind: Literal["repair"]
    row: int = Field(ge=1, description="The row of the source table, from 1.")
    where: dict[str, Cell] = Field(min_length=1, description="Cells that the row must hold, or the study breaks.")
    set: dict[str, Cell | None] = Field(min_length=1, description="Column: corrected value.")

    def reads(self) -> list[str]:
        return [*self.where, *self.set]

    def cells(self) -> list[Cell]:
        return list(self.where.values())


class Extract(BaseStep):
    """Make a column from patterns found in a text column. Where a group finds only numbers, it holds numbers."""

    kind: Literal["extract"]
    column: str = Field(description="The text column.")
    into: str = Field(description="The new column.")
    patterns: dict[str, str] | str = Field(
        description="Label: regular expression, the first found wins; or one expression whose first group is taken."
    )
    otherwise: str | None = Field(None, description="The value where nothing is found; missing by default.")

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: dict[str, str] | str) -> dict[str, str] | str:
        for pattern in [patterns] if isinstance(patterns, str) else patterns.values():
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns


class Derive(BaseStep):
    """Compute a column from others in the same row, such as `log(income / households)`."""

    kind: Literal["derive"]
    into: str = Field(description="The new column, or one to replace.")
    expression: str = Field(
        description="As in R: `+ - * / ^ %%`, comparisons, `&`, `!` and the bar for or, NA, and log, log2, log10, "
        "log1p, exp, sqrt, abs, floor, ceiling, round, sin, cos, pmin, pmax, ifelse and is.na. "
        "Put a name with spaces or signs between backticks. Dates count in days."
    )

    @field_validator("expression")
    @classmethod
    def _parse(cls, expression: str) -> str:
        parse_expression(expression)
        return expression

    def reads(self) -> list[str]:
        return list(parse_expression(self.expression).columns.values())


class Bins(BaseStep):
    """Cut a number column into a factor, as R's `cut` does. The first and the last bin are open-ended."""

    kind: Literal["bins"]
    column: str = Field(description="The number column.")
    into: str | None = Field(None, description="The new column; by default the bins replace the numbers.")
    at: list[FiniteFloat] | None = Field(None, min_length=1, description="The points between the bins, rising.")
    quantiles: int | None = Field(None, ge=2, le=1000, description="Or this many bins with equal shares of the rows.")
    closed: Literal["right", "left"] = Field("right", description="The end that belongs to a bin.")
    labels: list[str] | None = Field(None, description="By default `up to 18`, `18 to 65`, `over 65`; or Q1, Q2.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.at is None) == (self.quantiles is None):
            raise ValueError("give either `at` or `quantiles`")
        if any(low >= high for low, high in pairwise(self.at or ())):
            raise ValueError("the points under `at` must rise")
        count = self.quantiles or len(self.at or ()) + 1
        if self.labels is not None and not len(self.labels) == len(set(self.labels)) == count:
            raise ValueError(f"there are {count} bins, so give {count} different labels")
        return self


class FactorStep(BaseStep):
    """Make a column a factor, also one of numbers, and order its levels. The first level is the reference."""

    kind: Literal["factor"]
    column: str = Field(description="The column.")
    levels: list[Cell] | None = Field(None, description="All levels, in order. By default the file's order, or sorted.")
    reference: Cell | None = Field(None, description="The level to put first, as R's `relevel` does.")


class Dates(BaseStep):
    """Turn dates into days since 1970, and put their parts beside them as `name (month)` and so on."""

    kind: Literal["dates"]
    columns: Names = Field(description="The date columns.")
    parts: list[Literal["month", "day", "weekday", "hour"]] = Field([], description="The parts to add. Monday is 0.")


class Impute(BaseStep):
    """Fill missing values."""

    kind: Literal["impute"]
    columns: Names | None = Field(None, description="All but the target by default.")
    method: Literal["median", "mean", "mode"] = Field("median", description="Text columns always take their mode.")
    mark: bool = Field(False, description="Add a 0/1 column `name (missing)` for each column with missing values.")


class OneHot(BaseStep):
    """Put a 0/1 column per level in the place of a column: in a factor's order, and otherwise sorted."""

    kind: Literal["one_hot"]
    columns: Names | None = Field(None, description="All text columns but the target by default.")
    separator: str = Field(".", description="Stands between the column's name and the level.")
    drop_first: bool = Field(False, description="Leave out the first level.")
    most_levels: int | None = Field(None, ge=1, description="Only this many levels get a column: the most frequent.")


class Scale(BaseStep):
    """Centre and scale number columns."""

    kind: Literal["scale"]
    columns: Names | None = Field(None, description="All number columns but the target by default.")
    method: Literal["sample_sd", "population_sd", "range", "centre"] = Field(
        "sample_sd", description="As R's `scale`, as scikit-learn's `StandardScaler`, onto 0 to 1, or only centred."
    )


Step = Annotated[
    Select
    | Drop
    | Rename
    | Filter
    | Recode
    | Repair
    | Extract
    | Derive
    | Bins
    | FactorStep
    | Dates
    | Impute
    | OneHot
    | Scale,
    Field(discriminator="kind"),
]


def names_before(steps: Sequence[Step], names: Sequence[str]) -> Sequence[str]:
    """What the columns were called before these steps."""
    for step in reversed(steps):
        if isinstance(step, Rename):
            earlier = {new: old for old, new in step.columns.items()}
            names = [earlier.get(name, name) for name in names]
    return names


class Table(Section):
    """A table, from a `file` or from a `function`."""

    file: Input | None = Field(None, description="The table's file.")
    function: Function | None = Field(None, description="`file.py:function` that returns a DataFrame.")
    arguments: dict[str, JsonValue] = Field({}, description="Keyword arguments for the function.")
    inputs: dict[Name, Input] = Field({}, description="Name: file. The function gets each one's path by that name.")
    target: str = Field(description="The column to predict, by its name after the steps.")
    positive: Cell | None = Field(
        None, description="Of two classes, the one that is the event. By default the larger number, yes or true."
    )
    steps: list[Step] = Field([], description="Preparation, in order.")
    learn_from: Literal["training", "all"] = Field(
        "training", description="The rows from which `impute`, `one_hot`, `scale` and quantile `bins` learn."
    )
    split: Split = Field(RandomSplit.model_construct(kind="random"), description="Training and test rows.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.file is None) == (self.function is None):
            raise ValueError("give either `file` or `function`")
        if any(isinstance(step, Filter) for step in self.steps[self.steps_before_split :]):
            raise ValueError(
                "a `filter` step must come before `impute`, `one_hot`, `scale` and quantile `bins`: move it up"
            )
        return self

    @property
    def steps_before_split(self) -> int:
        """How many steps run once on the whole table. The rest run again for each split."""
        learning = [position for position, step in enumerate(self.steps) if step.learns]
        return learning[0] if learning and self.learn_from == "training" else len(self.steps)

    @property
    def redrawn(self) -> bool:
        return isinstance(self.split, DrawnSplit) and self.split.seed is None and getattr(self.split, "shuffle", True)

    @property
    def not_inputs(self) -> list[str]:
        """The target, and the column that the split goes by."""
        by = (
            getattr(self.split, "column", None)
            or getattr(self.split, "group", None)
            or getattr(self.split, "time", None)
        )
        return [self.target, by] if by else [self.target]

    def read_options(self) -> dict[str, Any]:
        """What the steps tell `read_table` about the file."""
        cells = [cell for step in self.steps for cell in step.cells()]
        if isinstance(self.split, ColumnSplit):
            cells += self.split.test
        return {
            "columns": self.expected_columns(),
            "searched": self.searched_columns(),
            "keep": [cell for cell in cells if isinstance(cell, str)],
            "target": names_before(self.steps, [self.target])[0],
        }

    def expected_columns(self) -> list[str]:
        """The columns that the study expects in the file."""
        made: set[str | None] = set()
        expected = []
        for step in self.steps:
            expected += [column for column in step.reads() if column not in made]
            made |= {*step.columns.values()} if isinstance(step, Rename) else {getattr(step, "into", None)}
        return list(dict.fromkeys(expected + [column for column in self.not_inputs if column not in made]))

    def searched_columns(self) -> list[str]:
        """The columns that `extract` and `one_hot` steps take for text, under their names in the file."""
        return [
            name
            for position, step in enumerate(self.steps)
            if isinstance(step, Extract | OneHot)
            for name in names_before(self.steps[:position], step.reads())
        ]
