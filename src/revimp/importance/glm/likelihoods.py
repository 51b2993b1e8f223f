"""The binomial and Poisson likelihoods, with their canonical links. Rows run along the last axis."""

import numpy as np
from scipy.special import gammaln, xlogy

from revimp.errors import InputError

_LARGEST_LOGIT = 700  # exp of more overflows


class Binomial:
    def __init__(self, y: np.ndarray) -> None:
        if not np.isin(y, (0, 1)).all():
            raise InputError("a logistic model needs a target with two values. Code them as 0 and 1.")
        self.y = y
        self.saturated = 0.0  # Σ y·η − b(η) of a perfect fit
        self.constant = 0.0  # the part of the log likelihood without η

    def start(self) -> np.ndarray:
        """R's first linear predictor."""
        return np.log(3) * (2 * self.y - 1)

    def link(self, mean: float) -> float:
        return float(np.log(mean / (1 - mean)))

    def mean_and_cumulant(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """b′(η) and b(η), where a row's log likelihood is y·η − b(η)."""
        odds = np.exp(np.minimum(eta, _LARGEST_LOGIT))
        total = 1 + odds
        odds /= total
        return odds, np.maximum(np.log(total, out=total), eta, out=total)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)


class Poisson:
    def __init__(self, y: np.ndarray) -> None:
        if (y < 0).any():
            raise InputError("a Poisson model needs counts, but the target has negative values.")
        self.y = y
        self.saturated = float((xlogy(y, y) - y).sum())
        self.constant = -float(gammaln(y + 1).sum())

    def start(self) -> np.ndarray:
        return np.log(self.y + 0.1)

    def link(self, mean: float) -> float:
        return float(np.log(mean))

    def mean_and_cumulant(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.exp(np.minimum(eta, _LARGEST_LOGIT / 4))
        return mean, mean

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean


Likelihood = Binomial | Poisson


def mean_and_deviance(likelihood: Likelihood, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, cumulant = likelihood.mean_and_cumulant(eta)
    return mean, 2 * (likelihood.saturated + cumulant.sum(axis=-1) - eta @ likelihood.y)
