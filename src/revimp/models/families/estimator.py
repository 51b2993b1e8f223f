"""Any scikit-learn estimator, alone or composed."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field, JsonValue

from revimp.models.base import SEED_NAMES, WithParams
from revimp.models.estimators import PATH, Builder, declarations_in

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


class Estimator(WithParams):
    """Any scikit-learn estimator. A search is repeated under each seed."""

    kind: Literal["estimator"]
    path: str = Field(pattern=PATH, description="Such as `sklearn.linear_model.Ridge`, or `own.py:Class`.")
    params: dict[str, JsonValue] = Field(
        {},
        description="Its parameters. `{path: ..., params: ...}` is a further estimator, splitter or function.",
    )

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.models.fitted import fit_estimator, matrices_or_frames

        estimator = Builder(seed, fold.classes, folder).estimator(self.path, self.params)
        picks_by_name = any(path.endswith("ColumnTransformer") for path in self._paths())
        return fit_estimator(estimator, fold, fold.inputs if picks_by_name else matrices_or_frames(fold))

    @property
    def implementation(self) -> str:
        return self.path

    @property
    def random(self) -> bool:
        """A seed among the parameters fixes its own estimator, and none of those inside."""
        inner = [declared.get("params", {}) for declared in declarations_in(self.params)]
        return self.seeded and any(
            all(params.get(name) is None for name in SEED_NAMES) for params in [self.params, *inner]
        )

    def packages(self) -> list[str]:
        imported = [path.partition(".")[0] for path in self._paths() if path not in self.own_code()]
        return list(dict.fromkeys(["sklearn", *imported]))

    def own_code(self) -> list[str]:
        return [path for path in self._paths() if ".py:" in path]

    def _paths(self) -> list[str]:
        return [self.path, *(declared["path"] for declared in declarations_in(self.params))]
