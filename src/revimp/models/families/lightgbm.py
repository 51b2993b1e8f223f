"""LightGBM, seeded so that a fit repeats."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from revimp.errors import InputError, suggest
from revimp.files import write_text
from revimp.models.base import Boosting
from revimp.models.estimators import Builder

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold

_MULTICLASS = ("multiclass", "softmax", "multiclassova", "multiclass_ova", "ova", "ovr")
_NOT_FOR_TRAINING = ("class_weight", "importance_type")  # of its scikit-learn interface


def parameter_names(given: Iterable[str]) -> dict[str, str]:
    """LightGBM's main name for each name that it takes. If it does not list them, the given ones go unchecked."""
    from revimp.importance.private import lightgbm_aliases

    return lightgbm_aliases() or {name: name for name in given}


class LightGBM(Boosting):
    """LightGBM. It takes missing values and text columns as they are."""

    kind: Literal["lightgbm"]

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        import lightgbm

        from revimp.importance.threads import checkpoint
        from revimp.models.fitted import Fitted, coded_matrices, targets

        (X, levels), y = coded_matrices(fold), targets(fold, self.classifies(fold))
        weights = self._row_weights(fold, y["training"])
        data = lightgbm.Dataset(
            X["training"], y["training"], weight=weights, categorical_feature=list(levels) or "auto"
        )
        settings = self._settings(fold, seed)
        booster = lightgbm.train(settings, data, keep_training_booster=True, callbacks=[lambda _: checkpoint()])
        booster.pandas_categorical = list(levels.values()) or None  # so that a saved model takes a frame
        return Fitted(booster, fold, X, y)

    def _row_weights(self, fold: "Fold", y: Any) -> Any:
        from sklearn.utils.class_weight import compute_sample_weight

        weights: Any = self.params.get("class_weight")
        if weights is None:
            return None
        if not self.classifies(fold):
            raise InputError("`class_weight` needs classes. Set `task: classification`, or leave it out.")
        if isinstance(weights, dict):
            weights = Builder(classes=fold.classes).by_class_number(weights, "class_weight")
        return compute_sample_weight(weights, y)

    def _given(self) -> dict[str, Any]:
        """The `params` that are set, by their main names."""
        given = {key: value for key, value in self.params.items() if value is not None and key not in _NOT_FOR_TRAINING}
        names = parameter_names(given)
        for key in given:
            if key not in names:  # LightGBM itself would ignore it
                raise InputError(f"LightGBM has no parameter {key!r}. {suggest(key, names)}")
        return {names[key]: value for key, value in given.items()}

    def _settings(self, fold: "Fold", seed: int) -> dict[str, Any]:
        settings: dict[str, Any] = {"objective": "regression", "seed": seed, "verbosity": -1}
        settings |= {"deterministic": True, "force_col_wise": True, "num_threads": 1}
        if self.classifies(fold):
            settings["objective"] = "binary" if len(fold.classes) == 2 else "multiclass"
        settings |= self._given()
        self.check_settings(settings, fold)
        if settings["objective"] in _MULTICLASS:
            settings["num_class"] = len(fold.classes)
        return settings

    def objective_classifies(self) -> bool | None:
        objective = self._given().get("objective")
        if objective in (None, "binary", "cross_entropy", "xentropy"):  # these take two classes, or shares
            return None
        return objective in _MULTICLASS

    @property
    def implementation(self) -> str:
        return "LightGBM"

    def packages(self) -> list[str]:
        return ["sklearn", "lightgbm"]

    def save(self, fitted: "Fitted", stem: Path) -> None:
        write_text(stem.with_name(f"{stem.name}.txt"), fitted.estimator.model_to_string())
