import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.neural_network import MLPClassifier, MLPRegressor

from revimp import InputError, connection_weights, partial_derivatives, plot_derivative_profiles, row_derivatives

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 4))
WEIGHTS = [RANDOM.normal(size=shape) for shape in [(4, 3), (3, 5), (5, 1)]]
BIASES = [RANDOM.normal(size=size) for size in [3, 5, 1]]
FRAME = pd.DataFrame(X, columns=list("abcd"), index=range(100, 140))


def finite_differences(predict, step=1e-6):
    return np.column_stack([(predict(X + shift) - predict(X - shift)) / (2 * step) for shift in step * np.eye(4)])


@pytest.mark.parametrize("hidden", [(), (1,), (6,), (3, 5)])
@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
@pytest.mark.parametrize("task", ["one target", "two targets", "counts", "two classes", "three classes", "two labels"])
def test_against_finite_differences(task, activation, hidden):
    options = {
        "hidden_layer_sizes": hidden,
        "activation": activation,
        "solver": "lbfgs",
        "max_iter": 2,
        "random_state": 1,
    }
    y = {"one target": X[:, 0], "two targets": X[:, :2], "counts": X[:, 0] ** 2, "two labels": X[:, :2] > 0}.get(
        task, np.arange(40) % (2 if task == "two classes" else 3)
    )
    if "classes" in task or "labels" in task:
        mlp = MLPClassifier(**options).fit(X, y)
    elif task != "counts":
        mlp = MLPRegressor(**options).fit(X, y)
    elif "loss" in MLPRegressor().get_params():
        mlp = MLPRegressor(loss="poisson", **options).fit(X, y)
    else:
        pytest.skip("MLPRegressor has the Poisson loss from scikit-learn 1.7")
    predict = getattr(mlp, "predict_proba", mlp.predict)
    for output in range(predict(X).size // 40):
        expected = finite_differences(lambda rows, output=output: predict(rows).reshape(40, -1)[:, output])
        result = partial_derivatives(mlp, X, output=output)
        assert_allclose(row_derivatives(mlp, X, output=output), expected, atol=1e-8)
        assert_allclose(result.importance, (expected**2).sum(axis=0), atol=1e-7)
        assert_allclose(result["mean"], expected.mean(axis=0), atol=1e-8)


def test_plain_matrices_with_an_activation_per_layer():
    def predict(rows):
        hidden = np.maximum(np.tanh(rows @ WEIGHTS[0] + BIASES[0]) @ WEIGHTS[1] + BIASES[1], 0)
        return expit(hidden @ WEIGHTS[2] + BIASES[2])[:, 0]

    result = row_derivatives(WEIGHTS, X.tolist(), biases=BIASES, activation=["tanh", "relu"], link="logistic")
    assert_allclose(result, finite_differences(predict), atol=1e-8)


def test_the_logit_of_a_linear_classifier_has_the_connection_weights_as_slopes():
    mlp = MLPClassifier((3,), activation="identity", max_iter=2, random_state=0).fit(X, X[:, 0] > 0)
    assert_allclose(partial_derivatives(mlp, X, link="identity")["mean"], connection_weights(mlp).importance)


def test_columns_and_biases_are_matched_by_label():
    network = [pd.DataFrame(WEIGHTS[0], index=list("abcd"), columns=list("pqr")), *WEIGHTS[1:]]
    biases = [pd.Series(BIASES[0], list("pqr"))[::-1], *BIASES[1:]]
    result = row_derivatives(network, FRAME[list("cadb")], biases=biases, activation="tanh")
    pd.testing.assert_frame_equal(result, row_derivatives(WEIGHTS, FRAME, biases=BIASES, activation="tanh"))
    assert result.index.equals(FRAME.index)
    with pytest.raises(InputError, match="'z' in place of 'a'"):
        partial_derivatives(network, FRAME.rename(columns={"a": "z"}), activation="tanh")


@pytest.mark.parametrize("activation", ["logistic", "tanh"])
def test_saturated_units_give_zero(activation):
    result = partial_derivatives(WEIGHTS, X * 1e9, activation=activation, link="logistic")
    assert_allclose(result.importance, 0, atol=1e-300)


def test_millions_of_rows_run_in_bounded_memory():
    rows = pd.DataFrame(np.tile(X.astype(np.float32), (100_000, 1)), index=np.arange(4_000_000)[::-1])
    tracemalloc.start()
    result = partial_derivatives(WEIGHTS, rows, activation="relu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6  # the Jacobian alone would take 128 MB
    assert_allclose(result.importance, 100_000 * partial_derivatives(WEIGHTS, rows[:40], activation="relu").importance)
    rows.iloc[3_000_001, 2] = np.nan
    with pytest.raises(InputError, match="row 3000001, column '2'"):
        partial_derivatives(WEIGHTS, rows, activation="relu")


def test_rows_keep_their_order_across_blocks():
    expected = row_derivatives(WEIGHTS, X, activation="tanh")
    assert_allclose(
        row_derivatives(WEIGHTS, np.tile(X, (40_000, 1)), activation="tanh"), np.tile(expected, (40_000, 1))
    )


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_cell_is_found_behind_zero_weights(bad):
    with pytest.raises(InputError, match="row 0, column 'x1'"):
        partial_derivatives([np.array([[1.0], [0.0]])], [[1, bad]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"activation": None}, "pass activation="),
        ({"activation": "sigmoid"}, "'logistic'"),
        ({"activation": ["tanh"] * 3}, "3 activations for 2 hidden"),
        ({"link": "logit"}, "Did you mean 'logistic'"),
        ({"link": "softmax"}, "always 1"),
        ({"biases": BIASES[:2]}, "2 bias vectors for 3"),
        ({"biases": BIASES[::-1]}, "1 values, but matrix 1 has 3"),
        ({"biases": [BIASES[0] * np.nan, *BIASES[1:]]}, "Bias vector 1 has a missing"),
        ({"X": X[:, :3]}, "4 inputs"),
        ({"X": X[:0]}, "at least one row"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        partial_derivatives(WEIGHTS, **{"X": X, "activation": "tanh"} | options)


def test_profiles_pair_each_value_with_its_derivative():
    frame = FRAME.rename(columns={"a": r"$\cost$"})
    network = [pd.DataFrame(WEIGHTS[0], index=frame.columns), *WEIGHTS[1:]]
    figure = plot_derivative_profiles(network, frame.iloc[:, ::-1], activation="tanh")
    slopes = row_derivatives(network, frame, activation="tanh")
    for panel, name in zip(figure.axes, (slopes**2).sum().nlargest(4).index, strict=True):
        assert panel.get_xlabel().startswith(name)
        drawn = sorted(panel.collections[0].get_offsets().tolist())
        assert_allclose(drawn, sorted(zip(frame[name], slopes[name], strict=True)))
    figure.savefig(io.BytesIO())
    with pytest.raises(InputError, match="no input 'bb'"):
        plot_derivative_profiles(network, frame, features=["bb"], activation="tanh")
