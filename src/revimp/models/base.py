"""What every family of models says about itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, JsonValue, field_validator

from revimp.errors import InputError
from revimp.files import replacing
from revimp.sections import Name, Section

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold

SEED_NAMES = {"random_state", "seed", "random_seed"}


class Family(Section):
    """A subclass with a `kind`, in a file under families/, can be declared in any study."""

    kind: str
    table: Name | None = Field(None, description="Needed where the study has several tables.")
    stands_in_for: str = Field(
        "",
        description="The source's program, if it is another. The source's seed then fixes only the split.",
    )
    seeded: bool = Field(
        True, description="Whether the seed can change the fit. With false it is fitted once per split, with seed 0."
    )

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        """`folder` is the study's."""
        raise NotImplementedError

    def fit_under(self, seed: int, fold: "Fold", folder: Path) -> "Fitted":
        """Fit it as a study does under that seed."""
        if fold.inputs["test"].columns.empty:
            raise InputError("the table has no column but the target.")
        return self.fit(fold, seed if self.random else 0, folder)

    @property
    def implementation(self) -> str:
        """What fits it, in the report's words."""
        raise NotImplementedError

    @property
    def stand_in(self) -> str:
        """The source's program that it takes the place of, if any."""
        return self.stands_in_for

    @property
    def random(self) -> bool:
        return self.seeded

    def packages(self) -> list[str]:
        """The Python packages that fit it, by their import names."""
        return ["sklearn"]

    def own_code(self) -> list[str]:
        """Each `file.py:Class` of the study's that it uses."""
        return []

    def save(self, fitted: "Fitted", stem: Path) -> None:
        """Write it for people, in a format that runs no code when it is loaded."""
        import skops.io

        with replacing(stem.with_name(f"{stem.name}.skops")) as scratch:
            skops.io.dump(fitted.estimator, scratch)


class WithParams(Family):
    params: dict[str, JsonValue] = Field({}, description="The library's own parameters.")

    @field_validator("params")
    @classmethod
    def _without_null_seed(cls, params: dict[str, JsonValue]) -> dict[str, JsonValue]:
        """Papers print scikit-learn's default, `random_state=None`, which fixes nothing."""
        return {key: value for key, value in params.items() if value is not None or key not in SEED_NAMES}

    @property
    def random(self) -> bool:
        return self.seeded and SEED_NAMES.isdisjoint(self.params)


class EitherTask(WithParams):
    """A family that has both a classifier and a regressor."""

    task: Literal["classification", "regression"] | None = Field(
        None, description="By default classification where the target is text or has two values."
    )

    def classifies(self, fold: "Fold") -> bool:
        from pandas.api.types import is_numeric_dtype

        if self.task:
            return self.task == "classification"
        return len(fold.classes) == 2 or not is_numeric_dtype(fold.classes)

    def path_for(self, start: str, fold: "Fold") -> str:
        """The import path of the class for the task, from the part that both classes share."""
        return start + ("Classifier" if self.classifies(fold) else "Regressor")
