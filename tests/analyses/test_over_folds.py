"""The kinds `shuffle`, `drop_column` and `score`, against the Python functions and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, roc_auc_score

from revimp import InputError, cross_validated_importance, drop_column_importance

RIDGE = {"m": {"kind": "estimator", "path": "sklearn.linear_model.Ridge"}}
LOGISTIC = {"m": {"kind": "estimator", "path": "sklearn.linear_model.LogisticRegression"}}
ONCE, ALL_ROWS = {"source": 3}, {"split": {"kind": "none"}}


@pytest.fixture
def sites():
    """Ten sites. `height` describes the site, and `dose` the row."""
    random, site = np.random.default_rng(0), np.arange(200) % 10
    frame = pd.DataFrame({"height": random.normal(size=10)[site], "dose": random.normal(size=200), "site": site})
    return frame.assign(y=frame["height"] + frame["dose"] + random.normal(size=200))


@pytest.mark.parametrize(
    ("grouped", "keys"),
    [
        (False, {"cover_refitting": True}),
        (False, {"conditional": True}),
        (True, {}),
        (True, {"cover_refitting": True}),
        (True, None),
    ],
)
def test_a_study_gives_the_numbers_of_the_function(analyse, sites, grouped, keys):
    shuffle = {"kind": "shuffle", "repeats": 19, "intervals": True, **(keys or {})}
    analysis = ({"kind": "drop_column"} if keys is None else shuffle) | {"metric": "rmse"}
    split = {"kind": "cross_validation", **({"group": "site"} if grouped else {})}
    frame = sites if grouped else sites.drop(columns="site")
    found = analyse(frame, {"split": split}, seeds=ONCE, models=RIDGE, analyses={"a": analysis})
    data = Ridge(), sites[["height", "dose"]], sites["y"]
    options = {"cv": analyse.runner.tables["t"].split(3), "row_groups": sites["site"] if grouped else None}
    if keys is None:
        expected = drop_column_importance(*data, scoring="rmse", **options)
    else:
        expected = cross_validated_importance(*data, scoring="rmse", n_repeats=19, random_state=3, **options, **keys)
    for name, row in expected.to_frame().iterrows():
        own = [found[f"a{statistic}[{name}]"].median for statistic in ("", ".low", ".high", ".p_value")]
        assert own == pytest.approx(row[["importance", "low", "high", "p_value"]].tolist(), abs=1e-9)


def test_a_level_that_one_fold_lacks_has_no_importance_there(analyse, sites):
    frame = sites.assign(site=np.where(sites.index == 0, "rare", np.where(sites["site"] < 5, "a", "b")))
    table = {"steps": [{"kind": "one_hot"}], "split": {"kind": "cross_validation"}}
    analyses = {"a": {"kind": "shuffle", "metric": "rmse", "intervals": True}}
    found = analyse(frame, table, seeds=ONCE, models=RIDGE, analyses=analyses)
    assert found["a[site.rare]"].median == found["a.high[site.rare]"].median == 0
    assert found["a.low[dose]"].median > 0


@pytest.mark.parametrize("metric", ["auc", "log_loss", "neg_log_loss"])
def test_the_loss_after_shuffling_and_its_ratio(analyse, sites, metric):
    X, y = sites[["height", "dose"]], sites["y"] > 0
    analyses = {
        each: {"kind": "shuffle", "metric": metric, "summary": each} for each in ("mean_drop", "loss", "loss_ratio")
    }
    found = analyse(X.assign(y=y * 1), ALL_ROWS, seeds=ONCE, models=LOGISTIC, analyses=analyses)
    p = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    full = 1 - roc_auc_score(y, p) if metric == "auc" else -np.log(np.where(y, p, 1 - p)).mean()
    after = full + found["mean_drop[dose]"].median
    assert [found[name].median for name in ("loss.full", "loss[dose]", "loss_ratio[dose]")] == pytest.approx(
        [full, after, after / full]
    )


@pytest.mark.parametrize(("labels", "keys"), [(("control", "case"), {"positive": "case"}), (("no", "Yes"), {})])
def test_f1_is_that_of_the_positive_class_and_names_it(analyse, sites, labels, keys):
    X, y = sites[["height", "dose"]], sites["y"] > 1.5
    frame, analyses = X.assign(y=np.array(labels)[y * 1]), {"f1": {"kind": "score", "metric": "f1"}}
    found = analyse(frame, ALL_ROWS | keys, seeds=ONCE, models=LOGISTIC, analyses=analyses)
    assert found["f1"].median == pytest.approx(f1_score(y, LogisticRegression().fit(X, y).predict(X)))
    assert analyse.runner.notes["f1"] == [f"The positive class of f1 is {labels[1]!r}."]


def test_f1_asks_for_the_positive_class_where_the_labels_do_not_say(analyse, sites):
    frame = sites.assign(y=np.where(sites["y"] > 1.5, "case", "control"))
    with pytest.raises(InputError, match="`positive: case` or `positive: control`"):
        analyse(frame, ALL_ROWS, models=LOGISTIC, analyses={"f1": {"kind": "score", "metric": "f1"}})
