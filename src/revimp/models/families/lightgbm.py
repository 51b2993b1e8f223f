"""LightGBM, seeded so that a fit repeats."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from revimp.errors import InputError, suggest
from revimp.files import write_text
from revimp.models.base import EitherTask

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


def parameter_names(given: Iterable[str]) -> dict[str, str]:
    """LightGBM's main name for each name that it takes. If it does not list them, the given ones go unchecked."""
    from revimp.importance.private import lightgbm_aliases

    return lightgbm_aliases() or {name: name for name in given}


class LightGBM(EitherTask):
    """LightGBM. It takes gaps and text columns as they are."""

    kind: Literal["lightgbm"]

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        import lightgbm

        from revimp.importance.threads import checkpoint
        from revimp.models.fitted import Fitted, coded_matrices, targets

        (X, levels), y = coded_matrices(fold), targets(fold, self.classifies(fold))
        data = lightgbm.Dataset(X["training"], y["training"], categorical_feature=list(levels) or "auto")
        settings = self._settings(fold, seed)
        booster = lightgbm.train(settings, data, keep_training_booster=True, callbacks=[lambda _: checkpoint()])
        booster.pandas_categorical = list(levels.values()) or None  # so that a saved model takes a frame
        return Fitted(booster, fold, X, y)

    def _settings(self, fold: "Fold", seed: int) -> dict[str, Any]:
        settings = {"seed": seed, "deterministic": True, "force_col_wise": True, "verbosity": -1, "num_threads": 1}
        task: dict[str, Any] = {"objective": "regression"}
        if self.classifies(fold):
            classes = len(fold.classes)
            task = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
        names = parameter_names(self.params)
        for key in self.params:
            if key not in names:  # LightGBM itself would pass over it
                raise InputError(f"LightGBM has no parameter {key!r}. {suggest(key, names)}")
        return settings | task | {names[key]: value for key, value in self.params.items()}

    @property
    def implementation(self) -> str:
        return "LightGBM"

    def packages(self) -> list[str]:
        return ["sklearn", "lightgbm"]

    def save(self, fitted: "Fitted", stem: Path) -> None:
        write_text(stem.with_name(f"{stem.name}.txt"), fitted.estimator.model_to_string())
