"""Which classes each fast path was written for, and which of their options and fitted attributes it knows.

A later release of a library may add an option that changes how a model predicts. A model that uses one is refused.
"""

from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

from revimp.importance.shuffle.models.adapters import Adapter
from revimp.importance.shuffle.models.predictor import known_class
from revimp.importance.shuffle.tables import library
from revimp.importance.unsupported import Unsupported


@dataclass(frozen=True)
class FastPath:
    module: str  # in this package, with a function convert(model, data, threads)
    classes: str
    known: str


_ALWAYS_KNOWN = """
    class_weight classes_ feature_names_in_ learning_rate loss max_iter n_features_in_ n_iter_ n_iter_no_change n_jobs
    random_state tol validation_fraction verbose warm_start"""

_FAST_PATHS = [
    FastPath(
        "linear",
        """ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor HuberRegressor Lars LarsCV Lasso LassoCV
        LassoLars LassoLarsCV LassoLarsIC LinearDiscriminantAnalysis LinearRegression LinearSVC LinearSVR
        LogisticRegression LogisticRegressionCV MultiTaskElasticNet MultiTaskElasticNetCV MultiTaskLasso
        MultiTaskLassoCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV Perceptron PoissonRegressor
        QuantileRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV SGDClassifier SGDRegressor TheilSenRegressor
        TweedieRegressor""",
        """C C_ Cs Cs_ X_offset_ X_scale_ active_ alpha alpha_ alpha_1 alpha_2 alpha_init alpha_per_target alphas
        alphas_ average best_score_ breakdown_ coef_ coef_path_ coefs_paths_ compute_score copy copy_X covariance_
        covariance_estimator criterion criterion_ cv cv_alphas_ cv_results_ dual dual_gap_ early_stopping eps eps_
        epsilon eta0 explained_variance_ratio_ fit_intercept fit_path gcv_mode intercept_ intercept_scaling jitter
        l1_ratio l1_ratio_ l1_ratios l1_ratios_ lambda_ lambda_1 lambda_2 lambda_init link max_n_alphas
        max_subpopulation means_ mse_path_ multi_class n_alphas n_components n_nonzero_coefs n_nonzero_coefs_
        n_subpopulation_ n_subsamples noise_variance noise_variance_ outliers_ penalty positive power power_t
        precompute priors priors_ quantile rank_ refit scale_ scalings_ scores_ scoring selection shrinkage shuffle
        sigma_ singular_ solver solver_ solver_options store_covariance store_cv_results store_cv_values t_
        threshold_lambda use_legacy_attributes xbar_""",
    ),
    FastPath(
        "mlp",
        "MLPClassifier MLPRegressor",
        """activation alpha batch_size best_loss_ best_validation_score_ beta_1 beta_2 coefs_ early_stopping epsilon
        hidden_layer_sizes initial_coefs_ intercepts_ learning_rate_init loss_ loss_curve_ max_fun momentum n_layers_
        n_outputs_ nesterovs_momentum out_activation_ power_t shuffle solver t_ validation_scores_""",
    ),
    FastPath(
        "sklearn_trees",
        """DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor ExtraTreesClassifier
        ExtraTreesRegressor GradientBoostingClassifier GradientBoostingRegressor RandomForestClassifier
        RandomForestRegressor""",
        """alpha bootstrap ccp_alpha criterion estimator_ estimators_ init init_ max_depth max_features max_features_
        max_leaf_nodes max_samples min_impurity_decrease min_samples_leaf min_samples_split min_weight_fraction_leaf
        monotonic_cst n_classes_ n_estimators n_estimators_ n_outputs_ n_trees_per_iteration_ oob_decision_function_
        oob_improvement_ oob_prediction_ oob_score oob_score_ oob_scores_ splitter subsample train_score_ tree_""",
    ),
    FastPath(
        "sklearn_trees",
        "HistGradientBoostingClassifier HistGradientBoostingRegressor",
        """categorical_features do_early_stopping_ early_stopping interaction_cst is_categorical_ l2_regularization
        max_bins max_depth max_features max_leaf_nodes min_samples_leaf monotonic_cst n_trees_per_iteration_ quantile
        scoring train_score_ validation_score_""",
    ),
    FastPath(
        "lightgbm_trees",
        "LGBMClassifier LGBMRanker LGBMRegressor",
        """boosting_type colsample_bytree fitted_ importance_type max_depth min_child_samples min_child_weight
        min_split_gain n_estimators num_leaves objective reg_alpha reg_lambda subsample subsample_for_bin
        subsample_freq""",
    ),
    FastPath(
        "xgboost_trees",
        "XGBClassifier XGBRanker XGBRegressor XGBRFClassifier XGBRFRegressor",
        "colsample_bynode evals_result_ n_classes_ objective reg_lambda subsample",
    ),
    FastPath(
        "committees",
        "AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor",
        """algorithm bootstrap bootstrap_features estimator estimator_ estimator_errors_ estimator_weights_ estimators_
        estimators_features_ max_features max_samples n_classes_ n_estimators oob_decision_function_ oob_prediction_
        oob_score oob_score_""",
    ),
    FastPath(
        "svm",
        "NuSVC NuSVR SVC SVR",
        """C break_ties cache_size class_weight_ coef0 decision_function_shape degree dual_coef_ epsilon fit_status_
        gamma intercept_ kernel nu probability shape_fit_ shrinking support_ support_vectors_""",
    ),
    FastPath(
        "neighbours",
        "KNeighborsClassifier KNeighborsRegressor",
        """algorithm effective_metric_ effective_metric_params_ leaf_size metric metric_params n_neighbors
        n_samples_fit_ outputs_2d_ p weights""",
    ),
]
_PATH_OF = {kind: path for path in _FAST_PATHS for kind in path.classes.split()}

SINGLE_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor", "ExtraTreeClassifier", "ExtraTreeRegressor")

# Predictors made of predictors, and where each keeps its members. Their own code combines those, whatever the options.
MEMBERS_OF = {
    "AdaBoostClassifier": "estimators_",
    "AdaBoostRegressor": "estimators_",
    "BaggingClassifier": "estimators_",
    "BaggingRegressor": "estimators_",
    "CalibratedClassifierCV": "calibrated_classifiers_",
    "FixedThresholdClassifier": "estimator_",
    "MultiOutputRegressor": "estimators_",
    "OneVsRestClassifier": "estimators_",
    "StackingClassifier": "estimators_",
    "StackingRegressor": "estimators_",
    "TransformedTargetRegressor": "regressor_",
    "TunedThresholdClassifierCV": "estimator_",
    "VotingClassifier": "estimators_",
    "VotingRegressor": "estimators_",
}


def family_of(estimator: Any) -> str | None:
    """The module of the fast path that was written for the estimator's class."""
    if isinstance(estimator, Adapter):
        return f"{library(estimator.model)}_trees" if known_class(estimator.model) == "Booster" else None
    if library(estimator) == "revimp" and hasattr(estimator, "tree_model"):
        return "own_trees"
    kind = known_class(estimator) or ""
    module = _PATH_OF[kind].module if kind in _PATH_OF else None
    if module == "committees" and known_class(estimator.estimators_[0]) in SINGLE_TREES:
        return module
    return "composite" if kind in MEMBERS_OF else module


def require_known(model: Any) -> None:
    """Refuse an unknown option that is not at its default, and an unknown fitted attribute that is not None."""
    path = _PATH_OF.get(known_class(model) or "")
    if path is None:  # a booster is vetted as its saved trees are read
        return
    known = {*_ALWAYS_KNOWN.split(), *path.known.split()}
    options = signature(type(model).__init__).parameters
    for name, value in vars(model).items():
        if name in known or name.startswith("_"):
            continue
        if name.endswith("_") and value is not None:
            raise Unsupported(f"its fitted attribute {name} is unknown")
        if name in options and not _is_default(value, options[name]):
            raise Unsupported(f"its option {name} is unknown")


def _is_default(value: Any, option: Parameter) -> bool:
    if option.kind is option.VAR_KEYWORD:  # the boosting libraries' further options, which show in the saved trees
        return True
    return type(value) is type(option.default) and value == option.default
