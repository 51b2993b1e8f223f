"""The base classes of all families of models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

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
        None,
        description="By default classification where the target is text or has two values, or as an `objective` says.",
    )

    def classifies(self, fold: "Fold") -> bool:
        from pandas.api.types import is_numeric_dtype

        if self.task:
            return self.task == "classification"
        return len(fold.classes) == 2 or not is_numeric_dtype(fold.classes)

    def path_for(self, start: str, fold: "Fold") -> str:
        """The import path of the class for the task, from the part that both classes share."""
        return start + ("Classifier" if self.classifies(fold) else "Regressor")


class Boosting(EitherTask):
    """A family whose `objective`, if it is given, says what the task is."""

    def objective_classifies(self) -> bool | None:
        """None if there is no objective, or it suits both tasks."""
        raise NotImplementedError

    def classifies(self, fold: "Fold") -> bool:
        by_objective = self.objective_classifies()
        if self.task or by_objective is None or fold.classes.dtype.kind not in "iuf":
            return super().classifies(fold)
        return by_objective

    def check_settings(self, settings: dict[str, Any], fold: "Fold") -> None:
        """`settings` have the library's main names."""
        if settings.get("early_stopping_round") or settings.get("early_stopping_rounds"):
            raise InputError(
                "early stopping needs validation rows, which a study's model does not get. Give the number of rounds "
                "at which the source stopped, or run its code with an analysis of `kind: script`."
            )
        if settings.get("num_class", 1) not in (1, len(fold.classes)):
            raise InputError(
                f"`num_class` is {settings['num_class']}, but the target has {len(fold.classes):,} classes. "
                "Leave it out: they are counted, whatever their labels."
            )
