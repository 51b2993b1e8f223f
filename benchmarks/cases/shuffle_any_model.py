"""Shuffle importance of SVMs, neighbours and predictors made of predictors, and conditional shuffling."""

import warnings

import numpy as np

from benchmarks.cases.shuffle import fitted, lightgbm, synthetic
from benchmarks.harness import Contest, Peer, case


def data(classes=2):
    return synthetic(2_000, 20, classes=classes, train=2_000)


def members():
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    forest = RandomForestClassifier(min_samples_leaf=3, random_state=0)
    return [("boosted", lightgbm(n_estimators=100)), ("forest", forest), ("linear", LogisticRegression())]


@case("shuffle any model: RBF SVC, 2,000 × 20, AUC", target=30)
def svm():
    from sklearn.svm import SVC

    return fitted(SVC(), data(), "roc_auc", 5, path="kernel")


@case("shuffle any model: nearest neighbours, 2,000 × 20, accuracy", target=3)
def neighbours():
    from sklearn.neighbors import KNeighborsClassifier

    return fitted(KNeighborsClassifier(), data(), "accuracy", 5, path="neighbours")


@case("shuffle any model: calibrated LightGBM, 2,000 × 20, log loss", target=15)
def calibrated():
    from sklearn.calibration import CalibratedClassifierCV

    model = CalibratedClassifierCV(lightgbm(n_estimators=100))
    return fitted(model, data(), "neg_log_loss", 5, path="combined (trees)")


@case("shuffle any model: voting of LightGBM, a forest and a logistic model, 2,000 × 20, log loss", target=15)
def voting():
    from sklearn.ensemble import VotingClassifier

    model = VotingClassifier(members(), voting="soft")
    return fitted(model, data(), "neg_log_loss", 5, path="combined (linear + trees)")


@case("shuffle any model: stacking of LightGBM, a forest and a logistic model, 2,000 × 20, log loss", target=15)
def stacking():
    from sklearn.ensemble import StackingClassifier

    return fitted(StackingClassifier(members(), cv=3), data(), "neg_log_loss", 5, path="combined (linear + trees)")


@case("shuffle any model: bagging of 50 trees, 2,000 × 20, AUC", target=15)
def bagging():
    from sklearn.ensemble import BaggingClassifier

    return fitted(BaggingClassifier(n_estimators=50, random_state=0), data(), "roc_auc", 5, path="trees")


@case("shuffle any model: SMOTE and LightGBM, 2,000 × 20, log loss", target=15)
def smote():
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y, X_test, y_test = data(classes=5)
    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), lightgbm(n_estimators=100))
    return fitted(model, (X, y == 4, X_test, y_test == 4), "neg_log_loss", 5, path="encoded once, trees")


@case("shuffle any model: AdaBoost regression, 2,000 × 20, R²", target=2)
def adaboost_regression():
    from sklearn.ensemble import AdaBoostRegressor

    return fitted(AdaBoostRegressor(random_state=0), data(classes=0), "r2", 5, path="trees")


@case("shuffle any model: conditional, LightGBM, 5,000 × 20, 30 repeats", target=10)
def conditional():
    """The two draw their conditional values in different ways, so only the rankings can be compared."""
    from hidimstat import CFI
    from scipy.stats import spearmanr

    import revimp

    warnings.simplefilter("ignore")
    X, y, X_test, y_test = synthetic(5_000, 20, train=5_000)
    mixing = np.linalg.cholesky(0.6 ** np.abs(np.subtract.outer(range(20), range(20)))).T
    X, X_test = X @ mixing, X_test @ mixing
    model = lightgbm("LGBMRegressor", n_estimators=100).fit(X, y)

    def ours():
        options = {"scoring": "mse", "n_repeats": 30, "random_state": 0}
        return revimp.permutation_importance(model, X_test, y_test, conditional=True, **options)

    def peer(n_jobs):
        return CFI(model, n_permutations=30, random_state=0, n_jobs=n_jobs).fit(X_test).importance(X_test, y_test)

    def check(result, theirs):
        assert result.path == "trees"
        assert spearmanr(result.importances_mean, theirs).statistic > 0.9

    return Contest(ours, {"hidimstat": Peer(lambda: peer(1)), "hidimstat, 2 jobs": Peer(lambda: peer(2))}, check)
