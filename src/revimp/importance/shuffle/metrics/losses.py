"""Metrics that are a function of the weighted mean of a loss per row."""

from abc import abstractmethod

import numpy as np

from revimp.errors import InputError
from revimp.importance.shuffle.metrics.base import Fused, ScoreFunction, Target


class MeanLoss(Fused):
    """−Σ wᵢ·lossᵢ / Σ wᵢ, averaged over outputs."""

    def __init__(self, target: Target) -> None:
        self.target, self.y = target, target.values
        self.weight = self.y.shape[-1] if target.weights is None else target.weights.sum()

    @abstractmethod
    def loss(self, response: np.ndarray) -> np.ndarray:
        """A new array, [repeats, outputs, rows]."""

    def losses(self, response: np.ndarray) -> np.ndarray:
        losses = self.loss(response)
        return losses if self.target.weights is None else losses * self.target.weights

    def totals(self, losses: np.ndarray) -> np.ndarray:
        return losses.sum(axis=2, dtype=float)

    def finish(self, totals: np.ndarray) -> np.ndarray:
        return -(totals / self.weight).mean(axis=1)

    def score(self, response: np.ndarray) -> np.ndarray:
        return self._from_losses(self.losses(response))

    def tabulate(self, response: np.ndarray) -> tuple[np.ndarray, ScoreFunction]:
        return self.losses(response), self._from_losses

    def _from_losses(self, losses: np.ndarray) -> np.ndarray:
        return self.finish(self.totals(losses))

    def influence(self, response: np.ndarray) -> np.ndarray:
        losses = self.loss(response).astype(float, copy=False)
        shares = self.target.shares
        slopes = self.slopes(losses, (losses @ shares)[..., None])
        return (slopes[:, 0] if slopes.shape[1] == 1 else slopes.mean(axis=1)) * shares

    def slopes(self, losses: np.ndarray, means: np.ndarray) -> np.ndarray:
        """How each output's score moves as weight moves to each row."""
        return means - losses


class AbsoluteError(MeanLoss):
    def loss(self, response: np.ndarray) -> np.ndarray:
        errors = response - self.y
        return np.abs(errors, out=errors)


class SquaredError(MeanLoss):
    def loss(self, response: np.ndarray) -> np.ndarray:
        errors = response - self.y
        return np.square(errors, out=errors)


class RootSquaredError(SquaredError):
    def finish(self, totals: np.ndarray) -> np.ndarray:
        return -np.sqrt(np.maximum(totals, 0) / self.weight).mean(axis=1)

    def slopes(self, losses: np.ndarray, means: np.ndarray) -> np.ndarray:
        return (means - losses) / (2 * np.sqrt(np.where(means > 0, means, 1)))


class RSquared(SquaredError):
    """1 − Σ w(y − ŷ)² / Σ w(y − ȳ)², for a target that varies."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.mean = np.average(self.y, axis=1, weights=target.weights)[None, :, None]
        self.spread = self.totals(self.losses(self.mean))

    def finish(self, totals: np.ndarray) -> np.ndarray:
        return (1 - totals / self.spread).mean(axis=1)

    def slopes(self, losses: np.ndarray, means: np.ndarray) -> np.ndarray:
        variance = self.spread[..., None] / self.weight
        return (means / variance * self.loss(self.mean) - losses) / variance


class Accuracy(MeanLoss):
    def loss(self, response: np.ndarray) -> np.ndarray:
        return -(response == self.y).astype(np.float32)


class ProbabilityLoss(MeanLoss):
    def losses(self, response: np.ndarray) -> np.ndarray:
        # On the fast paths the link function is ours, and can give nothing else.
        own = response[:, -1:] if self.target.classes == 2 else response
        if not self.target.compiled and not (own.min() >= 0 and own.max() <= 1):
            raise InputError(
                f"The metric needs probabilities, but the model gives values from {own.min():.3g} to "
                f"{own.max():.3g}. Turn scores into probabilities, or use a metric of ranks such as 'roc_auc'."
            )
        return super().losses(response)


class LogLoss(ProbabilityLoss):
    """−ln p(true class), with p clipped at the precision of its own type."""

    def loss(self, response: np.ndarray) -> np.ndarray:
        if self.target.classes == 2:
            own = response[:, -1:] - (self.y == 0).astype(response.dtype)
            np.abs(own, out=own)
        else:
            rows = len(self.y)
            own = response.reshape(len(response), 1, -1).take(self.y * np.intp(rows) + np.arange(rows), axis=2)
        eps = np.finfo(own.dtype).eps
        np.log(np.clip(own, eps, 1 - eps, out=own), out=own)
        return np.negative(own, out=own)


class Brier(ProbabilityLoss):
    """Σ over classes of (p − [it is the true class])², halved for two classes (Brier, 1950)."""

    def loss(self, response: np.ndarray) -> np.ndarray:
        if self.target.classes == 2:
            return np.square(response[:, -1:] - self.y.astype(response.dtype))
        return np.square(response - (self.y == np.arange(self.target.classes)[:, None])).sum(axis=1, keepdims=True)
