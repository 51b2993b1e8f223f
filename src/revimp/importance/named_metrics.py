"""What each metric's name stands for. Importing this loads no numeric library."""

from dataclasses import dataclass, replace
from typing import Literal

from revimp.errors import InputError, suggest


@dataclass(frozen=True)
class NamedMetric:
    """`scorer` is scikit-learn's name for the metric, whose score is always higher for a better model.

    `greater_is_better` is about the metric as it was named: False for "rmse", True for "neg_root_mean_squared_error".
    `needs` is what the model must give: numbers, labels, probabilities, or scores, which only have to rank the rows.
    """

    scorer: str
    task: Literal["regression", "classification", "clustering"]
    needs: Literal["numbers", "labels", "probabilities", "scores"]
    depends_on_positive_class: bool = False
    greater_is_better: bool = True

    @property
    def two_classes_only(self) -> bool:
        """Whether the metric is undefined for more classes, as `roc_auc` is."""
        return self.scorer == "roc_auc" or (self.depends_on_positive_class and self.scorer != "average_precision")

    @property
    def sign(self) -> int:
        """The metric's value is the scorer's score times this."""
        return 1 if self.greater_is_better else -1


SHORT_NAMES = {
    "auc": "roc_auc",
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "log_loss": "neg_log_loss",
    "brier": "neg_brier_score",
}

_OF_NUMBERS = """
    r2 explained_variance d2_absolute_error_score neg_max_error neg_mean_absolute_error neg_median_absolute_error
    neg_mean_absolute_percentage_error neg_mean_squared_error neg_root_mean_squared_error neg_mean_squared_log_error
    neg_root_mean_squared_log_error neg_mean_poisson_deviance neg_mean_gamma_deviance"""
_OF_PROBABILITIES = """
    neg_log_loss neg_brier_score d2_log_loss_score d2_brier_score
    roc_auc_ovr roc_auc_ovo roc_auc_ovr_weighted roc_auc_ovo_weighted"""
_OF_CLUSTERS = """
    rand_score adjusted_rand_score mutual_info_score adjusted_mutual_info_score normalized_mutual_info_score
    homogeneity_score completeness_score v_measure_score fowlkes_mallows_score"""
_OF_ONE_CLASS = ("f1", "precision", "recall", "jaccard")

_METRICS = [
    *(NamedMetric(name, "regression", "numbers") for name in _OF_NUMBERS.split()),
    *(NamedMetric(name, "classification", "probabilities") for name in _OF_PROBABILITIES.split()),
    *(NamedMetric(name, "clustering", "labels") for name in _OF_CLUSTERS.split()),
    *(NamedMetric(name, "classification", "labels") for name in ("accuracy", "balanced_accuracy", "matthews_corrcoef")),
    *(
        NamedMetric(name, "classification", "labels", depends_on_positive_class=True)
        for name in (*_OF_ONE_CLASS, "positive_likelihood_ratio", "neg_negative_likelihood_ratio")
    ),
    *(
        NamedMetric(f"{name}_{average}", "classification", "labels")
        for name in _OF_ONE_CLASS
        for average in ("macro", "micro", "weighted", "samples")
    ),
    NamedMetric("roc_auc", "classification", "scores"),
    NamedMetric("top_k_accuracy", "classification", "scores"),
    NamedMetric("average_precision", "classification", "scores", depends_on_positive_class=True),
]
_BY_SCORER = {metric.scorer: metric for metric in _METRICS}
METRIC_NAMES = (*SHORT_NAMES, *_BY_SCORER)


def describe_metric(name: str) -> NamedMetric:
    """From a short name, such as "rmse", or the name of one of scikit-learn's scorers."""
    if name in SHORT_NAMES:
        scorer = SHORT_NAMES[name]
        return replace(_BY_SCORER[scorer], greater_is_better=not scorer.startswith("neg_"))
    if name not in _BY_SCORER:
        raise InputError(f"There is no metric {name!r}. {suggest(name, METRIC_NAMES)}")
    return _BY_SCORER[name]
