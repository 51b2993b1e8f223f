"""McFadden's R² of many logistic models on subsets of the predictors. Azen and Traxel (2009).

The models are fitted together by Newton's method, so that their Hessians come from one matrix product. Each starts
from the fit that lacks its newest predictor.
"""

import numpy as np

from revimp.importance.glm.likelihoods import Binomial
from revimp.importance.threads import checkpoint, map_in_threads

_RIDGE = 1e-11  # on the Hessian alone: it lets a collinear column pass, and leaves the optimum where it is
_TOLERANCE = 1e-8  # Newton's estimate of what the loss may still fall by; that is then taken off
_MOST_STEPS = 200
_MODELS_AT_ONCE = 128
_ROWS_AT_ONCE = 512


class LogisticModels:
    """`columns` holds the standardised inputs, `sizes[0]` for the first predictor and so on. `y` is 0 or 1."""

    def __init__(self, columns: np.ndarray, sizes: list[int], y: np.ndarray, weights: np.ndarray) -> None:
        self.likelihood, self.weights = Binomial(y), weights / weights.sum()
        self.design = np.column_stack([np.ones(len(y)), columns])
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.count = len(sizes)
        share = float(self.weights @ y)
        self.null_loss = -share * np.log(share) - (1 - share) * np.log1p(-share)
        self.null_fit = np.append(self.likelihood.link(share), np.zeros(columns.shape[1]))

    def unexplained_of_subsets(self) -> np.ndarray:
        """1 − R² of each subset, which holds predictor j if bit j of its number is set."""
        members = (np.arange(1 << self.count)[:, None] >> np.arange(self.count) & 1).astype(bool)
        fits, losses = self.null_fit[None], np.array([self.null_loss])
        for newest in range(self.count):
            new_fits, new_losses = self._fit(members[1 << newest : 2 << newest], fits)
            fits, losses = np.vstack([fits, new_fits]), np.append(losses, new_losses)
        return losses / self.null_loss

    def sample_orderings(self, n_orderings: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Each predictor's mean rise in R², and its standard error. Each ordering is paired with its reverse."""
        pairs = (n_orderings + 1) // 2
        places = np.random.default_rng(seed).permuted(np.tile(np.arange(self.count), (pairs, 1)), axis=1)
        places = np.vstack([places, self.count - 1 - places])
        fits, losses = np.tile(self.null_fit, (len(places), 1)), np.full(len(places), self.null_loss)
        rises = np.empty(places.shape)
        for place in range(self.count):
            before = losses
            fits, losses = self._fit(places <= place, fits)
            rises[places == place] = np.maximum(before - losses, 0) / self.null_loss
        rises = (rises[:pairs] + rises[pairs:]) / 2
        return rises.mean(axis=0), rises.std(axis=0, ddof=1) / np.sqrt(pairs)

    def _fit(self, members: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and the mean negative log likelihood of each row of `members`."""
        used = np.column_stack([np.ones(len(members), bool), members[:, self.owners]])
        shares = [slice(at, at + _MODELS_AT_ONCE) for at in range(0, len(used), _MODELS_AT_ONCE)]
        done = map_in_threads(lambda share: self._newton(used[share], starts[share]), shares)
        return np.vstack([fits for fits, _ in done]), np.concatenate([losses for _, losses in done])

    def _newton(self, used: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = np.flatnonzero(used.any(axis=0))
        design, used, fits = self.design[:, columns], used[:, columns], starts[:, columns]
        steps, losses, final = np.zeros_like(fits), np.full(len(fits), np.inf), np.empty(len(fits))
        going = np.arange(len(fits))
        for _ in range(_MOST_STEPS):
            checkpoint()
            tried, scores, hessians = self._evaluate(design, fits[going] + steps[going])
            overshot = tried > losses[going]
            steps[going[overshot]] /= 2
            moved, inside = going[~overshot], used[going[~overshot]]
            fits[moved] += steps[moved]
            losses[moved] = tried[~overshot]
            scores = scores[~overshot] * inside
            hessians = hessians[~overshot] * inside[:, None] * inside[:, :, None] + _RIDGE * np.eye(len(columns))
            steps[moved] = np.linalg.solve(hessians, scores[..., None])[..., 0]
            falls = np.einsum("ij,ij->i", steps[moved], scores) / 2
            final[moved] = losses[moved] - falls
            going = np.concatenate([going[overshot], moved[falls > _TOLERANCE]])
            if not len(going):
                break
        whole = np.zeros_like(starts)
        whole[:, columns] = fits + steps
        return whole, np.maximum(final, 0)

    def _evaluate(self, design: np.ndarray, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each fit's loss, score and Hessian."""
        width = design.shape[1]
        first, second = np.triu_indices(width)
        losses, scores, packed = np.zeros(len(fits)), np.zeros_like(fits), np.zeros((len(fits), len(first)))
        for start in range(0, len(design), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block, weights = design[rows], self.weights[rows]
            weighted, weighted_y = block * weights[:, None], weights * self.likelihood.y[rows]
            eta = fits @ block.T
            mean, cumulant = self.likelihood.mean_and_cumulant(eta)
            losses += cumulant @ weights - eta @ weighted_y
            scores += weighted_y @ block - mean @ weighted
            packed += self.likelihood.variance(mean) @ (weighted[:, first] * block[:, second])
        hessians = np.empty((len(fits), width, width))
        hessians[:, first, second] = hessians[:, second, first] = packed
        return losses, scores, hessians
