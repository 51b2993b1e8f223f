"""Iteratively reweighted least squares, step for step as R's `glm.fit`."""

from typing import NamedTuple

import numpy as np

from revimp.errors import InputError
from revimp.importance.glm.likelihoods import Likelihood, mean_and_deviance

R_TOLERANCE = 1e-8
R_ITERATIONS = 25
_SMALLEST_VARIANCE = np.finfo(float).eps


class GlmFit(NamedTuple):
    """`root`·`root`ᵀ is the covariance of the coefficients."""

    coefficients: np.ndarray
    root: np.ndarray
    deviance: float
    converged: bool


def fit_by_irls(basis: np.ndarray, likelihood: Likelihood, *, stop_as_r: bool) -> GlmFit:
    """`basis` has a row per coefficient. Its rows are orthogonal, so the normal equations lose few digits.

    R takes the covariance from the weights before its last step, so its standard errors can be off in the fifth
    digit. Without `stop_as_r`, two further steps put that right.
    """
    eta = likelihood.start()
    mean, deviance = mean_and_deviance(likelihood, eta)
    further_steps = 0 if stop_as_r else 2
    for _ in range(R_ITERATIONS + further_steps):
        weights = np.maximum(likelihood.variance(mean), _SMALLEST_VARIANCE)
        weighted = basis * np.sqrt(weights)
        try:
            root = np.linalg.inv(np.linalg.cholesky(weighted @ weighted.T)).T
        except np.linalg.LinAlgError:
            raise InputError("the inputs predict the target perfectly, so the coefficients have no limit.") from None
        coefficients = root @ (root.T @ (basis @ (weights * eta + likelihood.y - mean)))
        eta, previous = coefficients @ basis, deviance
        mean, deviance = mean_and_deviance(likelihood, eta)
        converged = bool(abs(deviance - previous) < R_TOLERANCE * (abs(deviance) + 0.1))
        if converged and not further_steps:
            break
        further_steps -= converged
    return GlmFit(coefficients, root, float(deviance), converged)
