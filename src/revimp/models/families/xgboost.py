"""XGBoost, through its scikit-learn interface."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from revimp.files import replacing
from revimp.models.base import Boosting
from revimp.models.estimators import Builder

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


_NATIVE_NAMES = {
    "nrounds": "n_estimators",
    "num_boost_round": "n_estimators",
    "eta": "learning_rate",
    "min_split_loss": "gamma",
    "alpha": "reg_alpha",
    "lambda": "reg_lambda",
    "seed": "random_state",
    "nthread": "n_jobs",
}


class XGBoost(Boosting):
    """XGBoost, from the package's `xgboost` extra. R's names, such as `nrounds` and `eta`, work too."""

    kind: Literal["xgboost"]

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.models.fitted import coded_matrices, fit_estimator

        X, levels = coded_matrices(fold)
        params: dict[str, Any] = {"n_jobs": 1}
        if levels:
            types = ["c" if column in levels else "q" for column in range(X["test"].shape[1])]
            params |= {"enable_categorical": True, "feature_types": types}
        params |= {_NATIVE_NAMES.get(key, key.replace(".", "_")): value for key, value in self.params.items()}
        self.check_settings(params, fold)
        params.pop("num_class", None)  # its classifier counts them
        return fit_estimator(Builder(seed).estimator(self.path_for("xgboost.XGB", fold), params), fold, X)

    def objective_classifies(self) -> bool | None:
        objective = self.params.get("objective")
        if objective in (None, "binary:logistic", "reg:logistic"):  # these take two classes, or shares
            return None
        return str(objective).startswith(("binary:", "multi:"))

    @property
    def implementation(self) -> str:
        return "XGBoost"

    def packages(self) -> list[str]:
        return ["sklearn", "xgboost"]

    def save(self, fitted: "Fitted", stem: Path) -> None:
        with replacing(stem.with_name(f"{stem.name}.json")) as scratch:
            scratch.write_bytes(fitted.estimator.get_booster().save_raw("json"))
