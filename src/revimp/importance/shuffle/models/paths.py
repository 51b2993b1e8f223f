"""Pick the fastest path that is sure to give the model's own predictions."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.job import ShuffleJob
from revimp.importance.shuffle.models.adapters import Adapter
from revimp.importance.shuffle.models.general import General, own_response
from revimp.importance.shuffle.models.predictor import (
    Predictor,
    Swap,
    Unsupported,
    classes_of,
    known_class,
    rounding_scale,
)
from revimp.importance.shuffle.models.wrappers import encoded
from revimp.importance.shuffle.tables import Unit, as_table, library
from revimp.importance.threads import no_library_threads, thread_count

SMALL_CELLS = 20_000  # a job this small ends sooner than numba loads
CHECKED_ROWS = 500

_FAMILIES = {
    "linear": """
        ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor HuberRegressor Lars LarsCV Lasso LassoCV
        LassoLars LassoLarsCV LassoLarsIC LinearDiscriminantAnalysis LinearRegression LinearSVC LinearSVR
        LogisticRegression LogisticRegressionCV MultiTaskElasticNet MultiTaskElasticNetCV MultiTaskLasso
        MultiTaskLassoCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV Perceptron PoissonRegressor
        QuantileRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV SGDClassifier SGDRegressor TheilSenRegressor
        TweedieRegressor""",
    "mlp": "MLPClassifier MLPRegressor",
    "sklearn_trees": """
        DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor ExtraTreesClassifier
        ExtraTreesRegressor GradientBoostingClassifier GradientBoostingRegressor HistGradientBoostingClassifier
        HistGradientBoostingRegressor RandomForestClassifier RandomForestRegressor""",
    "lightgbm_trees": "LGBMClassifier LGBMRanker LGBMRegressor",
    "xgboost_trees": "XGBClassifier XGBRanker XGBRegressor XGBRFClassifier XGBRFRegressor",
}
_MODULE_OF = {kind: module for module, kinds in _FAMILIES.items() for kind in kinds.split()}


class Encoded(Predictor):
    """A predictor on a pipeline's encoded table, asked about the pipeline's own columns."""

    def __init__(self, inner: Predictor, source: np.ndarray) -> None:
        self.inner, self.source = inner, source
        self.path = f"encoded once, {inner.path}"
        self.raw, self.formats, self.classes = inner.raw, inner.formats, inner.classes
        self.compiled, self.threads, self.repeats_at_once = inner.compiled, inner.threads, inner.repeats_at_once

    def _columns(self, unit: Unit) -> Unit:
        return tuple(sorted(np.flatnonzero(self.source[:, None] == unit) // len(unit)))

    def change(self, unit: Unit) -> Swap | None:
        return self.inner.change(self._columns(unit))

    def respond(self, raw: np.ndarray, method: str) -> np.ndarray:
        return self.inner.respond(raw, method)

    def steps(self, units: int, repeats: int) -> float:
        return self.inner.steps(units, repeats)

    def squared_error_rises(self, job: ShuffleJob, donors: np.ndarray) -> Iterator[np.ndarray] | None:
        return self.inner.squared_error_rises(replace(job, units=[self._columns(unit) for unit in job.units]), donors)


def is_small(job: ShuffleJob) -> bool:
    return max(job.cells, job.table.rows) <= SMALL_CELLS


def choose_predictor(job: ShuffleJob, methods: list[str]) -> Predictor:
    """Raises `Unsupported` if the model's output is nothing that a metric here can take."""
    estimator, data, source = encoded(job.estimator, job.table) if job.units else (job.estimator, job.table.data, None)
    predictor = None
    if job.units and not is_small(job) and (module := family_of(estimator)):
        with no_library_threads():
            predictor = _fast(module, estimator, data, methods, thread_count(job.n_jobs))
    if predictor is None:
        if sparse.issparse(data):
            estimator, data, source = job.estimator, job.table.data, None
        shuffles = len(job.units) * job.repeats
        predictor = General(estimator, as_table(data), methods, shuffles=shuffles, strata=job.strata is not None)
    return predictor if source is None else Encoded(predictor, source)


def family_of(estimator: Any) -> str | None:
    if isinstance(estimator, Adapter):
        return f"{library(estimator.model)}_trees" if known_class(estimator.model) == "Booster" else None
    return _MODULE_OF.get(known_class(estimator) or "")


def _fast(module: str, estimator: Any, data: Any, methods: list[str], threads: int) -> Predictor | None:
    """The family's predictor, if it agrees with the model itself on a sample of the rows."""
    family = import_module(f"{__package__}.{module}")
    try:
        classes = classes_of(estimator)
        predictor = family.convert(estimator, data, threads)
    except (Unsupported, ValueError, TypeError, IndexError):  # on a table that does not fit, the model's error is best
        return None
    predictor.classes, predictor.threads, predictor.formats = classes, threads, {}
    if not set(methods) <= predictor.links.keys():
        return None
    table = as_table(data)
    rows = np.union1d(np.arange(0, table.rows, -(-table.rows // CHECKED_ROWS)), predictor.unusual_rows)
    # Labels alone would hide a small error.
    finer = [
        each for each in ("predict_proba", "decision_function") if each in predictor.links and hasattr(estimator, each)
    ]
    for method in methods + (finer[:1] if methods == ["predict"] else []):
        try:
            own, form = own_response(estimator, method, table.take(rows), classes, **getattr(family, "ONE_THREAD", {}))
        except Unsupported:
            return None
        predictor.formats[method] = form
        ours = predictor.respond(predictor.raw[:, :, rows], method)[0]
        own = own[-1:] if method == "predict_proba" and len(own) == 2 else own
        if not _agree(ours, own, predictor.raw[0][:, rows], predictor.single or own.dtype == np.float32):
            return None
    return predictor


def _agree(ours: np.ndarray, own: np.ndarray, raw: np.ndarray, single: bool) -> bool:
    if ours.shape != own.shape:
        return False
    if own.dtype.kind == "f":
        return bool((np.abs(ours - own) <= (3e-5 if single else 1e-10) * rounding_scale(own)).all())
    # Rounding decides between classes that are tied.
    ordered = np.sort(raw[:, (ours != own)[0]], axis=0)
    gaps = ordered[-1] - ordered[-2] if len(raw) > 1 else np.abs(ordered[0])
    return bool((gaps < 1e-6).all())
