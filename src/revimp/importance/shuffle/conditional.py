"""Strata for conditional shuffling, in which a column moves only among rows that the other columns make alike.

Each column is predicted from the others. The rows are sorted by that prediction and cut into runs of about ten, which
are the column's strata. So a shuffle keeps what the others say about the column and breaks only what it adds. The idea
is that of Strobl et al. (2008), with a balancing score (Rosenbaum, 1984) in place of their grid.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from revimp.importance.shuffle.column_terms import FEW_VALUES, LevelTerms, terms_of
from revimp.importance.shuffle.tables import InputTable, Unit
from revimp.importance.threads import checkpoint, no_library_threads

SHORTEST_RUN, LONGEST_RUN = 5, 14
WIDEST_RUN = 0.03  # a run is cut shorter while its predictions vary by this share of the unexplained variance
FITTED_ROWS = 20_000
FITTED_VALUES = 20_000_000  # rows × terms
CURVED_COLUMNS = 500  # a wider table gets no splines
MOST_TERMS = 60  # in one regression by forward selection
MOST_STRAIGHT_TERMS = 300  # in one regression on all columns
MOST_DIRECTIONS = 6  # along which the rows are split for a category or a group
EXACT = 1e-9  # the share of variance that counts as none
SIGNIFICANT = 0.001  # the p-value below which a category's levels become strata


def conditional_strata(
    table: InputTable, units: list[Unit], strata: np.ndarray | None, seed: int
) -> dict[Unit, np.ndarray]:
    """For each unit, a stratum number per row. Its strata lie inside `strata`."""
    random = np.random.default_rng(seed)
    order = random.permutation(table.rows)  # rows with equal predictions must not stay in the table's order
    outer = np.zeros(table.rows, int) if strata is None else strata.astype(int)
    found = {}
    with no_library_threads():
        regressions = ColumnRegressions(table, strata, order)
        for unit in units:
            checkpoint()
            fits = regressions.of_unit(unit)
            levels = regressions.telling_levels(unit, fits)
            blocks = outer if levels is None else np.unique(outer * table.rows + levels, return_inverse=True)[1]
            if fits and all(fit.unexplained < EXACT for fit in fits):
                runs = np.arange(table.rows)  # the others determine it, so no value can move
            elif any(len(fit.terms) for fit in fits):
                predictions = [regressions.predict(fit) for fit in fits if len(fit.terms)]
                widest = WIDEST_RUN * sum(fit.unexplained * regressions.variance(fit) for fit in fits)
                runs = np.empty(table.rows, int)
                runs[order] = _runs(np.array(predictions)[:, order], blocks[order], widest)
            else:
                runs = blocks
            found[unit] = runs.astype(np.int16 if runs.max() + 1 < 2**15 else np.int32)  # NumPy sorts int16 faster
    return found


@dataclass
class TermFit:
    """A least-squares regression of one standardised term on others."""

    target: int
    terms: np.ndarray
    coefficients: np.ndarray
    unexplained: float


class ColumnRegressions:
    """Additive regressions of each column on the others, all from the correlations of their terms."""

    def __init__(self, table: InputTable, strata: np.ndarray | None, order: np.ndarray) -> None:
        sample, curved = order[:FITTED_ROWS], table.width <= CURVED_COLUMNS
        self.columns = [terms_of(table, column, sample, curved) for column in range(table.width)]
        if strata is not None:
            self.columns.append(LevelTerms(strata))
        counts = np.array([column.count for column in self.columns])
        self.first, self.owner = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
        self.straight = np.zeros(counts.sum(), bool)
        sample = np.sort(sample[: max(500, FITTED_VALUES // max(1, counts.sum()))])
        self.values = np.empty((counts.sum(), len(sample)))
        for first, column in zip(self.first, self.columns, strict=True):
            if column.count:
                self.values[first : first + column.count] = column.all_terms(sample)
                self.straight[first + np.array(column.straight, int)] = True
        self.varies = np.ptp(self.values, axis=1) > 0
        self.values -= self.values.mean(axis=1, keepdims=True)
        self.lengths = np.where(self.varies, np.sqrt(np.vecdot(self.values, self.values)), np.inf)
        self.values /= self.lengths[:, None]
        self.sample, self.rows = sample, len(sample)
        self.large_categories = {
            position: np.unique(column.key, return_inverse=True)[1]
            for position, column in enumerate(self.columns[: table.width])
            if isinstance(column, LevelTerms) and len(column.levels) > FEW_VALUES
        }
        self.matrix = self.values @ self.values.T if len(self.values) ** 2 <= FITTED_VALUES else None

    def _correlations(self, terms: np.ndarray | int) -> np.ndarray:
        return self.values[terms] @ self.values.T if self.matrix is None else self.matrix[terms]

    def of_unit(self, unit: Unit) -> list[TermFit]:
        """Regressions on the columns outside the unit, for the description of each column that they predict best."""
        allowed = self.varies & ~np.isin(self.owner, unit)
        fits = []
        for column in unit:
            candidates = []
            for description in self.columns[column].descriptions:
                targets = self.first[column] + np.array(description, int)
                candidates.append([self._fit(target, allowed) for target in targets[self.varies[targets]]])
            fits += min(candidates, key=lambda candidate: sum(fit.unexplained for fit in candidate))
        return fits

    def telling_levels(self, unit: Unit, fits: list[TermFit]) -> np.ndarray | None:
        """Each row's level in the category that best explains what the regressions leave, if any does.

        A category such as the country or the school has more levels than a regression here can take.
        """
        others = [levels for position, levels in self.large_categories.items() if position not in unit]
        inexact = [fit for fit in fits if fit.unexplained >= EXACT]
        if not others or not inexact:
            return None
        residuals = np.array([self.values[fit.target] - fit.coefficients @ self.values[fit.terms] for fit in inexact])
        shares = [_share_between_levels(residuals, levels[self.sample]) for levels in others]
        return others[np.argmax(shares)] if max(shares) > WIDEST_RUN else None

    def _fit(self, target: int, allowed: np.ndarray) -> TermFit:
        """A few chosen terms; or all columns at once if, by Akaike's criterion, each of many adds a little."""
        fit = self._least_squares(target, self._forward_selection(target, allowed))
        straight = np.flatnonzero(allowed & self.straight)
        if not 0 < len(straight) <= min(MOST_STRAIGHT_TERMS, self.rows / 4):
            return fit
        return min(fit, self._least_squares(target, straight), key=self._akaike)

    def _akaike(self, fit: TermFit) -> float:
        return self.rows * np.log(max(fit.unexplained, EXACT / 10)) + 2 * len(fit.terms)

    def _forward_selection(self, target: int, allowed: np.ndarray) -> np.ndarray:
        """Add the term with the largest partial correlation, for as long as chance would seldom give one so large.

        A further term of a column that is already in needs less: it only has to pass Akaike's criterion.
        """
        thresholds = np.full(len(allowed), 2 + np.log(max(1, allowed.sum()))) / self.rows
        covariances, variances, unexplained = self._correlations(target).copy(), allowed.astype(float), 1.0
        factor = np.empty((min(MOST_TERMS, self.rows // 5), len(allowed)))  # rows of a Cholesky factor
        chosen: list[int] = []
        for step in range(len(factor)):
            gains = covariances**2 / np.where(variances > 1e-6, variances, np.inf)
            gains[gains <= thresholds * unexplained] = 0
            best = int(gains.argmax())
            if gains[best] == 0 or unexplained < EXACT:
                break
            length = np.sqrt(variances[best])
            factor[step] = (self._correlations(best) - factor[:step, best] @ factor[:step]) / length
            covariances -= covariances[best] / length * factor[step]
            variances -= factor[step] ** 2
            unexplained -= gains[best]
            thresholds[self.owner == self.owner[best]] = 2 / self.rows
            chosen.append(best)
        return np.array(chosen, int)

    def _least_squares(self, target: int, terms: np.ndarray) -> TermFit:
        correlations = self._correlations(terms)
        ridge = EXACT / 1000 * np.eye(len(terms))  # a category's indicators are collinear
        coefficients = np.linalg.solve(correlations[:, terms] + ridge, correlations[:, target])
        return TermFit(target, terms, coefficients, 1 - coefficients @ correlations[:, target])

    def predict(self, fit: TermFit) -> np.ndarray:
        """For all rows, up to a constant. Rows with the same terms get exactly the same prediction."""
        total: np.ndarray | float = 0.0
        for term, slope in zip(fit.terms, fit.coefficients / self.lengths[fit.terms], strict=True):
            column = self.owner[term]
            total = total + slope * self.columns[column].term(term - self.first[column], slice(None))
        return np.asarray(total) * np.sqrt(self.rows * self.variance(fit))

    def variance(self, fit: TermFit) -> float:
        """Of the target, on the scale of its predictions: 1 for a number, and less for a level the rarer it is."""
        is_level = isinstance(self.columns[self.owner[fit.target]], LevelTerms)
        return 4 * self.lengths[fit.target] ** 2 / self.rows if is_level else 1.0


def _share_between_levels(residuals: np.ndarray, levels: np.ndarray) -> float:
    """The adjusted R² of a one-way analysis of variance of [terms, rows], on the rows that share their level.

    It is 0 unless the F test is significant, and where most rows are alone in their level, as with names.
    """
    shared = np.bincount(levels)[levels] > 1
    _, levels, sizes = np.unique(levels[shared], return_inverse=True, return_counts=True)
    if shared.mean() < 0.5 or len(sizes) < 2:
        return 0.0
    residuals = residuals[:, shared] - residuals[:, shared].mean(axis=1, keepdims=True)
    between = sum((np.bincount(levels, each) ** 2 / sizes).sum() for each in residuals)
    total = (residuals**2).sum()
    freedom_between, freedom_within = len(sizes) - 1, len(levels) - len(sizes)
    variance_within = max(total - between, EXACT**2) / freedom_within
    if fdtrc(freedom_between, freedom_within, between / freedom_between / variance_within) > SIGNIFICANT:
        return 0.0
    return float(1 - variance_within / (total / (len(levels) - 1)))


def _runs(predictions: np.ndarray, strata: np.ndarray, widest: float) -> np.ndarray:
    """Number the rows so that those of one number share a stratum and have close predictions [terms, rows].

    Rows with the very same predictions stay together, however many they are.
    """
    mixture = sum(np.sqrt(2 + position) * each for position, each in enumerate(predictions))
    values = np.unique(mixture, return_inverse=True)[1]
    _, runs, counts = np.unique(strata * len(values) + values, return_inverse=True, return_counts=True)
    loose = counts[runs] < SHORTEST_RUN
    if loose.any():
        runs[loose] = len(counts) + _close_rows(predictions[:, loose], strata[loose], widest)
    return np.unique(runs, return_inverse=True)[1]


def _close_rows(predictions: np.ndarray, strata: np.ndarray, widest: float) -> np.ndarray:
    """Sort each stratum along its widest direction and cut it in two, again and again, until all runs are tight.

    Where rows lie far apart, as in a tail, a run of ten would swap values that the other columns can tell apart.
    """
    centred = predictions - predictions.mean(axis=1, keepdims=True)
    coordinates = np.linalg.eigh(centred @ centred.T)[1][:, -MOST_DIRECTIONS:].T @ centred
    order = np.lexsort((coordinates[-1], strata))
    starts = np.flatnonzero(np.diff(strata[order], prepend=-1))
    while True:
        sizes = np.diff(starts, append=len(order))
        run = np.arange(len(starts)).repeat(sizes)
        values = coordinates[:, order]
        values -= (np.add.reduceat(values, starts, axis=1) / sizes)[:, run]
        variances = np.add.reduceat(values**2, starts, axis=1) / sizes
        wide, long = (variances.max(axis=0) > widest) & (sizes > 2), sizes > LONGEST_RUN
        if not (wide | long).any():
            return run[np.argsort(order)]
        if len(values) > 1:
            values = np.take_along_axis(values, variances.argmax(axis=0)[None, run], axis=0)
            again = np.lexsort((values[0], run))
            order, values = order[again], values[:, again]
        shortest = np.select([long, wide], [SHORTEST_RUN, 1], len(order))
        starts = np.union1d(starts, _best_cuts(values[0], run, starts, sizes, shortest))


def _best_cuts(
    values: np.ndarray, run: np.ndarray, starts: np.ndarray, sizes: np.ndarray, shortest: np.ndarray
) -> np.ndarray:
    """In each run of sorted, centred values: the cut that leaves the least variance, and so falls in any gap."""
    before = np.arange(len(values)) - starts[run]
    after = sizes[run] - before
    allowed = np.minimum(before, after) >= shortest[run]
    gains = np.where(allowed, (values.cumsum() - values) ** 2 / np.maximum(before * after, 1), -1)
    best = np.flatnonzero(allowed & (gains == np.maximum.reduceat(gains, starts)[run]))
    return best[np.unique(run[best], return_index=True)[1]]
