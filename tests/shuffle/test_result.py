"""How a result prints, and the metrics' names."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, get_scorer_names

from revimp import InputError, permutation_importance
from revimp.importance.named_metrics import METRIC_NAMES, SHORT_NAMES, describe_metric
from revimp.importance.shuffle import Importances
from tests.shuffle.support import numeric


def result_of(importances, names):
    variance = lambda: (np.full(len(names), 0.0004), np.full(len(names), np.inf))  # noqa: E731
    return Importances.of(np.array(importances, float), variance, baseline=0.75, names=names, path="linear")


def test_a_result_prints_as_a_ranked_table():
    result = result_of([[0.01, 0.03], [0.4, 0.6], [-1e-9, 0]], ["age", "income", 7])
    assert repr(result).splitlines() == [
        "Fall in score when shuffled, from a baseline of 0.75",
        "feature  importance     std",
        "income       0.5000  0.1000",
        "age          0.0200  0.0100",
        "7            0.0000  0.0000",
    ]
    result.to_frame()
    assert str(result).splitlines()[2].split() == ["income", "0.5000", "0.1000", "0.4608", "0.5392"]


def test_a_long_result_prints_its_top():
    lines = repr(result_of(np.arange(100)[:, None], list(range(100)))).splitlines()
    assert (lines[2].split(), lines[-1]) == (["99", "99.00"], "… and 70 more: see to_frame()")


def test_long_names_can_be_told_apart():
    names = [f"onehotencoder__neighbourhood_of_the_house_{place}" for place in ("north", "south")]
    first, second = repr(result_of([[2], [1]], names)).splitlines()[2:]
    assert first.startswith("onehotencoder__neigh…_of_the_house_north ")
    assert second.startswith("onehotencoder__neigh…_of_the_house_south ")


def test_several_metrics_print_one_after_another():
    X, y = numeric()
    results = permutation_importance(Ridge().fit(X, y), X, y, scoring={"<fit>": "r2", "error": "rmse"})
    assert isinstance(results, dict)
    assert repr(results) == f"<fit>\n{results['<fit>']}\n\nerror\n{results['error']}"
    assert results._repr_html_().startswith("<h4>&lt;fit&gt;</h4><div")
    assert repr(pickle.loads(pickle.dumps(results))) == repr(results)


def test_names_stay_text():
    result = result_of([[2], [1]], ["<script>x</script>", "a\n\x1b[2J&"])
    assert "&lt;script&gt;x" in result._repr_html_()
    assert "<script" not in result._repr_html_()
    assert repr(result).splitlines()[3].startswith(r"a\n\x1b[2J&")


@pytest.mark.parametrize("name", SHORT_NAMES)
def test_short_names(name):
    metric = describe_metric(name)
    X, y = numeric(classes=0 if metric.task == "regression" else 2)
    model = (Ridge() if metric.task == "regression" else LogisticRegression()).fit(X, y)
    result = permutation_importance(model, X, y, scoring=[name, metric.scorer], random_state=0)
    pd.testing.assert_frame_equal(result[name].to_frame(), result[metric.scorer].to_frame())
    assert metric.sign * result[name].baseline > 0


@pytest.mark.filterwarnings("ignore")
def test_descriptions_agree_with_scikit_learn():
    X, y = numeric(90, classes=3)
    numbers, three = Ridge().fit(X, y + 9.5), LogisticRegression().fit(X, y)
    first, second = (LogisticRegression().fit(X, labels) for labels in (y > 0, y == 0))

    def score(name, model, y):
        try:
            return get_scorer(name)(model, X, y)
        except (ValueError, AttributeError):
            return None

    for name in set(METRIC_NAMES) & set(get_scorer_names()):
        metric = describe_metric(name)
        if metric.task == "clustering" or name.endswith("_samples"):
            continue
        assert (score(name, numbers, y + 9.5) is not None) == (metric.task == "regression"), name
        if metric.task == "classification":
            moved = score(name, first, y > 0) != pytest.approx(score(name, second, y == 0))
            assert moved == metric.depends_on_positive_class, name
            assert name == "neg_brier_score" or (score(name, three, y) is None) == metric.two_classes_only, name
    with pytest.raises(InputError, match="Did you mean 'rmse'"):
        describe_metric("rsme")
