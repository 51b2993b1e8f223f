"""Compiled loops for models that compare each row with stored points: kernel SVMs and nearest neighbours.

A row's distance from a point, or its product with it, is a sum of one term per column. Terms are rounded to a grid on
which sums are exact, so a shuffle can take one term out and put another in, and equal rows still get equal sums.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, call-arg"

import math
from functools import partial

import numpy as np
from numpy import uint64

from revimp.importance.shuffle.jit import kernel

SQUARE, ABSOLUTE, PRODUCT = range(3)  # kinds of term
RBF, POLYNOMIAL, SIGMOID = range(3)

_TO_INTEGER = 1.5 * 2**52  # adding this leaves the nearest integer in a float's lowest bits
_LOG2_HIGH, _LOG2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_C = tuple(1 / math.factorial(power) for power in range(12))


@kernel
def _term(kind: int, value: float, point: float, rounder: float) -> float:
    gap = value - point
    term = gap * gap if kind == SQUARE else abs(gap) if kind == ABSOLUTE else value * point
    return (term + rounder) - rounder


@kernel
def _add_terms(kind: int, row: np.ndarray, points: np.ndarray, rounder: float, sign: float, sums: np.ndarray) -> None:
    """sums[s] += sign · Σ over columns c of the term for row[c] and points[c, s]."""
    for column in range(len(row)):
        value = row[column]
        # One loop for each kind, so that none has a branch inside.
        if kind == SQUARE:
            for s in range(len(sums)):
                sums[s] += sign * _term(SQUARE, value, points[column, s], rounder)
        elif kind == ABSOLUTE:
            for s in range(len(sums)):
                sums[s] += sign * _term(ABSOLUTE, value, points[column, s], rounder)
        else:
            for s in range(len(sums)):
                sums[s] += sign * _term(PRODUCT, value, points[column, s], rounder)


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Faster than numba's assignment to a slice."""
    for s in range(len(target)):
        target[s] = source[s]


@kernel
def all_sums(kind: int, values: np.ndarray, points: np.ndarray, rounder: float, out: np.ndarray) -> None:
    """out[i, s] += the sum of the terms for values[i] and points[:, s]."""
    for row in range(len(values)):
        _add_terms(kind, values[row], points, rounder, 1.0, out[row])


@partial(kernel, fastmath={"contract"})
def _exp(x: float) -> float:
    """exp(x) for x ≤ 0, to 1e-14, in a form that the compiler can vectorise: 2ᵏ · exp(r) with |r| ≤ ln(2) / 2."""
    x = x if x > -600.0 else -600.0
    shifted = x * (1 / math.log(2)) + _TO_INTEGER
    k = shifted - _TO_INTEGER
    r = (x - k * _LOG2_HIGH) - k * _LOG2_LOW
    # Taylor's series by Estrin's scheme, whose parts do not wait for each other.
    r2 = r * r
    low = (_C[0] + _C[1] * r) + (_C[2] + _C[3] * r) * r2
    middle = (_C[4] + _C[5] * r) + (_C[6] + _C[7] * r) * r2
    high = (_C[8] + _C[9] * r) + (_C[10] + _C[11] * r) * r2
    series = low + (middle + high * (r2 * r2)) * (r2 * r2)
    return np.int64(np.float64(series).view(np.int64) + (np.float64(shifted).view(np.int64) << 52)).view(np.float64)


@kernel
def _apply_kernel(shape: int, gamma: float, offset: float, degree: int, sums: np.ndarray) -> None:
    if shape == RBF:
        for s in range(len(sums)):
            sums[s] = _exp(-gamma * sums[s])
    elif shape == SIGMOID:
        for s in range(len(sums)):
            z = gamma * sums[s] + offset
            small = _exp(-2 * abs(z))
            sums[s] = math.copysign((1 - small) / (1 + small), z)
    elif degree <= 3:
        for s in range(len(sums)):
            z = gamma * sums[s] + offset
            sums[s] = (z if degree > 0 else 1.0) * (z if degree > 1 else 1.0) * (z if degree > 2 else 1.0)
    else:
        for s in range(len(sums)):
            sums[s] = (gamma * sums[s] + offset) ** degree


@partial(kernel, fastmath={"reassoc", "contract"})
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for s in range(len(first)):
        total += first[s] * second[s]
    return total


@kernel
def decisions(
    kind: int,
    totals: np.ndarray,
    values: np.ndarray,
    points: np.ndarray,
    rounder: float,
    donors: np.ndarray,
    start: int,
    settings: tuple[int, float, float, int],
    weights: np.ndarray,
    bounds: np.ndarray,
    outputs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add Σ weight · kernel to out[repeat, output, row], for the rows from `start` whose sums are `totals`.

    `values` and `points` hold the shuffled columns only. Class c's support vectors lie from bounds[c] to
    bounds[c + 1], and their weights[k] go to outputs[c, k].
    """
    rest, sums = np.empty(totals.shape[1]), np.empty(totals.shape[1])
    shape, gamma, offset, degree = settings
    for row in range(start, start + len(totals)):
        _copy(totals[row - start], rest)
        _add_terms(kind, values[row], points, rounder, -1.0, rest)
        for repeat in range(len(donors)):
            if shape == RBF and len(points) == 1:  # the usual case, in one pass
                value = values[donors[repeat, row], 0]
                for s in range(len(sums)):
                    sums[s] = _exp(-gamma * (rest[s] + _term(SQUARE, value, points[0, s], rounder)))
            else:
                _copy(rest, sums)
                _add_terms(kind, values[donors[repeat, row]], points, rounder, 1.0, sums)
                _apply_kernel(shape, gamma, offset, degree, sums)
            for c in range(len(outputs)):
                low, high = bounds[c], bounds[c + 1]
                for k in range(len(weights)):
                    out[repeat, outputs[c, k], row] += _dot(weights[k, low:high], sums[low:high])


@kernel
def couple(pairwise: np.ndarray, out: np.ndarray) -> None:
    """Class probabilities out[r, class, i] from those of each pair's first class, pairwise[r, pair, i].

    The second method of Wu, Lin and Weng (2004), stopped where LIBSVM stops it.
    """
    classes = out.shape[1]
    q, p, qp = np.empty((classes, classes)), np.empty(classes), np.empty(classes)
    for repeat in range(len(out)):
        for row in range(out.shape[2]):
            for a in range(classes):
                p[a], q[a, a] = 1 / classes, 0.0
            pair = 0
            for a in range(classes):
                for b in range(a + 1, classes):
                    wins = pairwise[repeat, pair, row]
                    q[a, a] += (1 - wins) ** 2
                    q[b, b] += wins**2
                    q[a, b] = q[b, a] = -wins * (1 - wins)
                    pair += 1
            for _ in range(max(100, classes)):
                pqp = error = 0.0
                for a in range(classes):
                    qp[a] = 0.0
                    for b in range(classes):
                        qp[a] += q[a, b] * p[b]
                    pqp += p[a] * qp[a]
                for a in range(classes):
                    error = max(error, abs(qp[a] - pqp))
                if error < 0.005 / classes:
                    break
                for a in range(classes):
                    step = (pqp - qp[a]) / q[a, a]
                    p[a] += step
                    pqp = (pqp + step * (step * q[a, a] + 2 * qp[a])) / (1 + step) ** 2
                    for b in range(classes):
                        qp[b] = (qp[b] + step * q[a, b]) / (1 + step)
                        p[b] /= 1 + step
            for a in range(classes):
                out[repeat, a, row] = p[a]


@kernel
def _at_most(sums: np.ndarray, limit: float, found: np.ndarray) -> int:
    """List in `found` the places where the sum is at most `limit`, without a branch. Returns their number."""
    count = 0
    for s in range(len(sums)):
        found[uint64(count)] = s
        count += sums[s] <= limit
    return count


@kernel
def _smallest(sums: np.ndarray, places: np.ndarray, nearest: np.ndarray, distances: np.ndarray) -> None:
    """Fill `nearest` with those of `places` that have the smallest sums, in order, and `distances` with the sums."""
    last = len(nearest) - 1
    for at in range(last + 1):
        distances[at] = np.inf
    for place in places:
        distance, at = sums[uint64(place)], last
        if distance < distances[last]:
            while at and distances[at - 1] > distance:
                nearest[at], distances[at] = nearest[at - 1], distances[at - 1]
                at -= 1
            nearest[at], distances[at] = place, distance


@kernel
def neighbour_means(
    kind: int,
    totals: np.ndarray,
    values: np.ndarray,
    points: np.ndarray,
    rounder: float,
    donors: np.ndarray,
    start: int,
    former: np.ndarray,
    targets: np.ndarray,
    by_distance: bool,
    tolerance: float,
    too_near: float,
    precision: float,
    out: np.ndarray,
) -> None:
    """out[repeat, :, row] = the mean of the k nearest points' targets, or NaN if rounding could decide it.

    `former[row]` holds the k + 1 points that were nearest before the shuffle. The farthest of them bounds the search:
    no point can be nearer if the other columns alone put it beyond that. Other arguments are as in `decisions`.
    """
    size, k = totals.shape[1], former.shape[1] - 1
    rest, limits = np.empty(size), np.empty(len(donors))
    near_rest, near_points, sums = np.empty(size), np.empty((len(points), size)), np.empty(size)
    candidates, within = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    nearest, distances = np.empty(k + 1, np.int64), np.empty(k + 1)
    for row in range(start, start + len(totals)):
        _copy(totals[row - start], rest)
        _add_terms(kind, values[row], points, rounder, -1.0, rest)
        widest = 0.0
        for repeat in range(len(donors)):
            limits[repeat] = 0.0
            for point in former[row]:
                distance = rest[point]
                for column in range(len(points)):
                    distance += _term(kind, values[donors[repeat, row], column], points[column, point], rounder)
                limits[repeat] = max(limits[repeat], distance)
            widest = max(widest, limits[repeat])
        count = _at_most(rest, widest, candidates)
        for at in range(count):
            near_rest[at] = rest[uint64(candidates[at])]
        for column in range(len(points)):
            for at in range(count):
                near_points[column, at] = points[column, uint64(candidates[at])]
        near = sums[:count]
        for repeat in range(len(donors)):
            _copy(near_rest, near)
            _add_terms(kind, values[donors[repeat, row]], near_points, rounder, 1.0, near)
            _smallest(near, within[: _at_most(near, limits[repeat], within)], nearest, distances)
            total = 0.0
            for at in range(k):
                weight = 1.0
                if by_distance:
                    weight /= math.sqrt(distances[at]) if kind == SQUARE else distances[at]
                total += weight
                for output in range(targets.shape[1]):
                    out[repeat, output, row] += weight * targets[candidates[nearest[at]], output]
            tied = distances[k] - distances[k - 1] <= tolerance + precision * distances[k]
            if tied or (by_distance and distances[0] <= too_near):
                total = np.nan
            for output in range(targets.shape[1]):
                out[repeat, output, row] /= total
