"""Any column as a few numeric terms, so that one column can be regressed on the others whatever their types."""

from abc import ABC, abstractmethod

import numpy as np

from revimp.importance.shuffle.tables import InputTable, find_levels

FEW_VALUES = 12  # numbers with no more distinct values may be codes for categories
MOST_LEVELS = 64
KNOTS = np.arange(1, 8) / 8


class ColumnTerms(ABC):
    """`straight` lists the terms of a plain linear regression. Each description lists terms that give the value."""

    count: int
    straight: list[int]
    descriptions: list[list[int]]

    @abstractmethod
    def term(self, number: int, rows: np.ndarray | slice) -> np.ndarray: ...

    def all_terms(self, rows: np.ndarray) -> list[np.ndarray]:
        return [self.term(number, rows) for number in range(self.count)]


class LevelTerms(ColumnTerms):
    """An indicator for each of the commonest levels. Missing values are a level."""

    def __init__(self, key: np.ndarray) -> None:
        levels, counts = np.unique(key, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: 1 if len(levels) == 2 else MOST_LEVELS]
        self.key, self.levels = key, levels[commonest[counts[commonest] > 1]]
        self.count = len(self.levels)
        self.straight = list(range(self.count))
        self.descriptions = [self.straight]

    def term(self, number: int, rows: np.ndarray | slice) -> np.ndarray:
        return (self.key[rows] == self.levels[number]).astype(float)


class FewNumberTerms(LevelTerms):
    """The levels, and the number itself, since it may be a count or a code."""

    def __init__(self, key: np.ndarray, values: np.ndarray) -> None:
        super().__init__(key)
        self.values = np.where(np.isfinite(values), values, 0)
        self.count += 1

    def term(self, number: int, rows: np.ndarray | slice) -> np.ndarray:
        return self.values[rows] if number == len(self.levels) else super().term(number, rows)


class NumberTerms(ColumnTerms):
    """Whether the number is missing, the number, its rank, its square, and a linear spline of its rank."""

    MISSING, VALUE, RANK, SQUARE = range(4)

    def __init__(self, values: np.ndarray, sample: np.ndarray, curved: bool) -> None:
        self.values = values
        known = np.sort(values[sample][np.isfinite(values[sample])])
        known = known if len(known) else np.zeros(1)
        self.quantiles = np.unique(known[np.linspace(0, len(known) - 1, 33).astype(int)])
        places = np.searchsorted(known, self.quantiles, "left") + np.searchsorted(known, self.quantiles, "right")
        self.ranks, self.median = places / (2 * len(known)), known[len(known) // 2]
        self.count = self.SQUARE + 1 + len(KNOTS) if curved else self.SQUARE
        self.straight = [self.MISSING, self.VALUE]
        # Ranks serve where a few extreme values would decide a regression of the values.
        self.descriptions = [[self.MISSING, self.VALUE], [self.MISSING, self.RANK]]
        # Beside a code such as 999999999, all other values would pass for rounding error, and the fit for exact.
        if len(self.quantiles) > 4 and np.ptp(self.quantiles[1:-1]) < 1e-4 * np.ptp(self.quantiles):
            self.descriptions = [[self.MISSING, self.RANK]]

    def term(self, number: int, rows: np.ndarray | slice) -> np.ndarray:
        return self._terms([number], rows)[0]

    def all_terms(self, rows: np.ndarray) -> list[np.ndarray]:
        return self._terms(list(range(self.count)), rows)

    def _terms(self, numbers: list[int], rows: np.ndarray | slice) -> list[np.ndarray]:
        missing = ~np.isfinite(self.values[rows])
        values = np.where(missing, self.median, self.values[rows])
        rank = np.interp(values, self.quantiles, self.ranks)
        centred = (values - self.median) / (np.ptp(self.quantiles) or 1)
        plain = [missing.astype(float), centred, rank, centred**2]
        return [plain[n] if n < len(plain) else np.maximum(rank - KNOTS[n - len(plain)], 0) for n in numbers]


def terms_of(table: InputTable, column: int, sample: np.ndarray, curved: bool) -> ColumnTerms:
    """`sample` holds the rows from which quantiles are taken."""
    values = table.numbers(column)
    if values is None:
        return LevelTerms(table.key(column))
    key = table.key(column)
    if find_levels([key], FEW_VALUES) is not None:
        return FewNumberTerms(key, values)
    return NumberTerms(values, sample, curved)
