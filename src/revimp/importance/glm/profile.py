"""Profile-likelihood limits, on the grid and with the interpolation of R's `confint` (Venables and Ripley 2002).

Each coefficient is held at steps from its estimate while the others are fitted again. The signed root z of the rise
in deviance is splined over those steps, and the limits are read off where it meets the normal quantiles.

All the fits of one step run together, in coordinates where the information at the estimate is the identity. There
the score itself is nearly Newton's step, so most fits need no Hessian of their own.
"""

import numpy as np
from scipy.special import ndtri

from revimp.importance.glm.fit import GlmFit
from revimp.importance.glm.likelihoods import Likelihood, mean_and_deviance

_MOST_STEPS = 9
_STEPS_TO_LAST_Z = 5
_TOLERANCE = 1e-11  # what the deviance may still fall by
_SLOW = 0.2  # a fit whose score shrinks by less than this factor gets its own Hessian
_BLOCK_CELLS = 2**16
_NEWTON_STEPS = 100


def profile_limits(
    basis: np.ndarray, likelihood: Likelihood, fit: GlmFit, directions: np.ndarray, confidence: float
) -> np.ndarray:
    """For each coefficient its two limits, in standard errors from its estimate; NaN where z never gets there.

    A row of `directions` is the unit vector along which one coefficient changes, in the coordinates of `fit.root`.
    """
    last_z = ndtri(1 - (1 - confidence) / 8)
    stride = last_z / _STEPS_TO_LAST_Z
    model = _Whitened(fit.root.T @ basis, fit.coefficients @ basis, likelihood)
    held = np.vstack([-directions, directions])
    z = np.full((len(held), _MOST_STEPS), np.nan)
    going = np.arange(len(held))
    bends = np.zeros_like(held)
    for step in range(1, _MOST_STEPS + 1):
        # The path of the other coefficients is nearly a parabola, whose bend the last step has shown.
        straight = held[going] * step * stride
        points, deviances = model.best_fits(straight + bends[going] * step**2, held[going])
        bends[going] = (points - straight) / step**2
        z[going, step - 1] = np.sqrt(np.maximum(deviances - fit.deviance, 0))
        going = going[z[going, step - 1] < last_z]
        if not len(going):
            break

    quantile = ndtri((1 + confidence) / 2)
    steps = np.arange(-_MOST_STEPS, _MOST_STEPS + 1) * stride
    limits = []
    for down, up in zip(z[: len(directions)], z[len(directions) :], strict=True):
        profile = np.concatenate([-down[::-1], [0], up])
        reached = np.isfinite(profile)
        fine_steps, fine_z = _fmm_spline(steps[reached], profile[reached])
        order = np.argsort(fine_z)
        limits.append(np.interp([-quantile, quantile], fine_z[order], fine_steps[order], left=np.nan, right=np.nan))
    return np.reshape(limits, (-1, 2))


class _Whitened:
    """The model around its estimate: a point's linear predictor is `eta` + point·`design`."""

    def __init__(self, design: np.ndarray, eta: np.ndarray, likelihood: Likelihood) -> None:
        self.design, self.eta, self.likelihood = design, eta, likelihood

    def best_fits(self, starts: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each start the point of least deviance that differs from it only at right angles to `held`."""
        points, deviances = starts.copy(), np.empty(len(starts))
        last_sizes = np.full(len(starts), np.inf)
        going = np.arange(len(starts))
        while len(going):
            deviances[going], scores = self._deviances_and_scores(points[going])
            scores -= held[going] * np.einsum("ij,ij->i", scores, held[going])[:, None]
            sizes = np.einsum("ij,ij->i", scores, scores)
            is_open = ~(sizes < _TOLERANCE)
            is_quick = is_open & (sizes < _SLOW**2 * last_sizes[going])
            for slow in going[is_open & ~is_quick]:
                points[slow], deviances[slow] = self._by_newton(starts[slow], held[slow])
            last_sizes[going] = sizes
            going = going[is_quick]
            points[going] += scores[is_quick]
        return points, deviances

    def _deviances_and_scores(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows go in blocks that stay in the processor's cache."""
        y = self.likelihood.y
        deviances, scores = np.full(len(points), 2 * self.likelihood.saturated), np.zeros_like(points)
        size = max(_BLOCK_CELLS // len(points), 64)
        for start in range(0, len(y), size):
            rows = slice(start, start + size)
            eta = points @ self.design[:, rows]
            eta += self.eta[rows]
            mean, cumulant = self.likelihood.mean_and_cumulant(eta)
            deviances += 2 * (cumulant.sum(axis=1) - eta @ y[rows])
            scores += np.subtract(y[rows], mean, out=mean) @ self.design[:, rows].T
        return deviances, scores

    def _by_newton(self, point: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, float]:
        """Newton's method, halving any step that does not lower the deviance."""
        free = self.design - np.outer(held, held @ self.design)
        fixed = np.outer(held, held) + 1e-12 * np.eye(len(held))
        mean, deviance = mean_and_deviance(self.likelihood, self.eta + point @ self.design)
        for _ in range(_NEWTON_STEPS):
            score = free @ (self.likelihood.y - mean)
            step = np.linalg.lstsq((free * self.likelihood.variance(mean)) @ free.T + fixed, score)[0]
            step -= held * (held @ step)
            while step @ score > _TOLERANCE:
                tried = mean_and_deviance(self.likelihood, self.eta + (point + step) @ self.design)
                if tried[1] < deviance:
                    break
                step /= 2
            else:
                break
            point, (mean, deviance) = point + step, tried
        return point, float(deviance)


def _fmm_spline(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R's `spline` for equally spaced x, at three times as many points (Forsythe, Malcolm and Moler 1977).

    At each end, its third derivative is that of the cubic through the last four points.
    """
    count = len(x)
    system = 4 * np.eye(count) + np.eye(count, k=1) + np.eye(count, k=-1)
    system[0, :2] = system[-1, -2:] = -1, 1
    thirds = np.diff(y, 3) if count > 3 else [0]
    curvatures = np.linalg.solve(system, [thirds[0], *(6 * np.diff(y, 2)), thirds[-1]])
    places = np.linspace(0, count - 1, 3 * count)
    left = np.minimum(places.astype(int), count - 2)
    after = places - left
    before = 1 - after
    bulge = (before**3 - before) * curvatures[left] + (after**3 - after) * curvatures[left + 1]
    return np.linspace(x[0], x[-1], 3 * count), before * y[left] + after * y[left + 1] + bulge / 6
