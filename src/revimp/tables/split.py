"""Training and test rows."""

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_numeric_dtype

from revimp.errors import InputError
from revimp.tables import r_random
from revimp.tables.cells import as_cells, require_values
from revimp.tables.factors import without_order
from revimp.tables.spec import Table
from revimp.tables.split_keys import ColumnSplit, CrossValidation, FileSplit, NoSplit, RandomSplit, RSample
from revimp.tables.steps import require


def split_rows(
    frame: pd.DataFrame, table: Table, seed: int, *, strata: pd.Series | None = None, first_test_row: int = 0
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The positions of the training and the test rows of each fold.

    `strata` is the column that the split's key of that name asks for. `first_test_row` is the number, in the source
    table, of the first row from a test file.
    """
    split, rows = table.split, np.arange(len(frame))
    if (fixed := getattr(split, "seed", None)) is not None:
        seed = fixed
    if strata is None and (split.kind == "stratified" or getattr(split, "stratified", False)):
        require(frame, [table.target])
        strata = frame[table.target]
    match split:
        case NoSplit():
            folds = [(rows, rows)]
        case ColumnSplit():
            require(frame, [split.column])
            require_values(frame[[split.column]], split.test)
            test = frame[split.column].isin(as_cells(frame[split.column], split.test)).to_numpy()
            folds = [(rows[~test], rows[test])]
        case FileSplit():
            folds = [(rows[frame.index < first_test_row], rows[frame.index >= first_test_row])]
        case RSample():
            train = r_random.sample(len(rows), int(split.train * len(rows)), seed, rounding=split.sampler == "rounding")
            folds = [(train, np.delete(rows, train))]
        case CrossValidation() if split.time:
            folds = _forward_folds(frame, split)
        case CrossValidation() if (groups := row_groups(frame, table)) is not None:
            folds = _grouped_folds(strata, split, groups, seed)
        case RandomSplit() | CrossValidation():
            folds = _scikit_learn_folds(len(frame), strata, split, seed)
    if isinstance(split, CrossValidation) and split.gap:
        places = places_in_order(frame, split)
        folds = [(_beyond_gap(training, test, places, split.gap), test) for training, test in folds]
    if not all(len(part) for fold in folds for part in fold):
        raise InputError(f"the split leaves no training rows or no test rows of {len(rows):,}. Check `split`.")
    return folds


def same_rows(frame: pd.DataFrame) -> np.ndarray:
    """A number per row, from 0, shared by the rows that agree in every column. Missing agrees with missing."""
    numbers, open_rows = np.zeros(len(frame), np.int64), np.arange(len(frame))
    for _, column in frame.items():
        # Only rows that still have a twin need a further look, and after a few columns there are usually none.
        codes = pd.factorize(column.iloc[open_rows], use_na_sentinel=False)[0]
        refined = pd.factorize(pd.factorize(numbers[open_rows])[0] * len(frame) + codes)[0]
        numbers[open_rows] = numbers.max(initial=0) + 1 + refined
        open_rows = open_rows[np.bincount(refined)[refined] > 1]
        if not len(open_rows):
            break
    return pd.factorize(numbers)[0]


def row_groups(frame: pd.DataFrame, table: Table) -> np.ndarray | None:
    """For each row the number of the group that must share a fold. A row without a `group` value stands alone."""
    split = table.split
    if not isinstance(split, CrossValidation) or not (split.group or split.blocks or split.duplicates_together):
        return None
    require(frame, table.not_inputs)
    rows, labels = np.arange(len(frame)), []
    if split.group:
        named = pd.factorize(without_order(frame[split.group]))[0]
        labels.append(np.where(named < 0, len(rows) + rows, named))
    if split.blocks:
        labels.append(places_in_order(frame, split) * split.blocks // len(rows))
    if split.duplicates_together:
        labels.append(same_rows(frame.drop(columns=table.not_inputs)))
    if len(labels) == 1:
        return pd.factorize(labels[0])[0]
    from scipy.sparse import coo_array, csgraph

    # Each row is linked to the first row with its label; a group is whatever hangs together.
    firsts = np.concatenate([pd.Series(rows).groupby(each).transform("first") for each in labels])
    links = coo_array((np.ones(len(firsts)), (np.tile(rows, len(labels)), firsts)), shape=(len(rows),) * 2)
    return csgraph.connected_components(links, directed=False)[1]


def places_in_order(frame: pd.DataFrame, split: CrossValidation) -> np.ndarray:
    """For each row, how many rows come before it. Rows of the same time have the same place."""
    name = split.time or split.order
    if name is None:
        return np.arange(len(frame))
    require(frame, [name])
    column = frame[name]
    if not (is_numeric_dtype(column) or is_datetime64_dtype(column)):
        raise InputError(f"the column {name!r} holds text, which has no order in time. Give it dates or numbers.")
    if column.hasnans:
        raise InputError(
            f"the column {name!r} is missing in row {column.index[column.isna()][0]}, so it cannot be ordered. "
            f"Drop such rows with the step {{kind: filter, columns: {name}}}."
        )
    return column.rank(method="min").to_numpy(np.int64) - 1


def _forward_folds(frame: pd.DataFrame, split: CrossValidation) -> list[tuple[np.ndarray, np.ndarray]]:
    """Cut time into folds + 1 periods of about equally many rows. The first is used for training only."""
    places = places_in_order(frame, split)
    period = places * (split.folds + 1) // len(frame)
    if len(np.unique(period)) <= split.folds:  # a few times hold most of the rows
        times = np.unique(places, return_inverse=True)[1]
        if times.max() < split.folds:
            raise InputError(
                f"the column {split.time!r} has {times.max() + 1} different times, and {split.folds} folds that train "
                f"on the past need {split.folds + 1}."
            )
        period = times * (split.folds + 1) // (times.max() + 1)
    return [(np.flatnonzero(period < now), np.flatnonzero(period == now)) for now in range(1, split.folds + 1)]


def _beyond_gap(training: np.ndarray, test: np.ndarray, places: np.ndarray, gap: int) -> np.ndarray:
    """The training rows that are more than `gap` places from every test row."""
    tested, own = np.sort(places[test]), places[training]
    return training[np.searchsorted(tested, own - gap) == np.searchsorted(tested, own + gap, side="right")]


def _grouped_folds(
    strata: pd.Series | None, split: CrossValidation, groups: np.ndarray, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Deal the shuffled groups out in turn. Stratified, they go class by class, each under its rarest class."""
    order = np.random.RandomState(seed).permutation(groups.max() + 1) if split.shuffle else np.arange(groups.max() + 1)
    if len(order) < split.folds:
        raise InputError(f"the rows form {len(order)} groups, too few for {split.folds} folds. Use fewer folds.")
    if strata is not None:
        classes = pd.factorize(strata, use_na_sentinel=False)[0]
        rarity = np.bincount(classes).argsort(kind="stable").argsort()[classes]
        order = order[pd.Series(rarity).groupby(groups).min().to_numpy()[order].argsort(kind="stable")]
    fold_of = (order.argsort() % split.folds)[groups]
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(split.folds)]


def _scikit_learn_folds(
    rows: int, strata: pd.Series | None, split: RandomSplit | CrossValidation, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, StratifiedShuffleSplit

    stratified = strata is not None
    if isinstance(split, RandomSplit):
        splitter = (StratifiedShuffleSplit if stratified else ShuffleSplit)(1, test_size=split.test, random_state=seed)
    else:
        splitter = (StratifiedKFold if stratified else KFold)(
            split.folds, shuffle=split.shuffle, random_state=seed if split.shuffle else None
        )
    classes = None if strata is None else pd.factorize(without_order(strata), sort=True)[0]
    try:
        return list(splitter.split(np.empty((rows, 0)), classes))
    except ValueError as error:
        if strata is None:
            raise InputError(f"the rows cannot be split: {error}") from None
        counts = without_order(strata).value_counts()
        raise InputError(
            f"the split cannot be stratified by {strata.name!r}: its {len(counts):,} values have too few rows each "
            f"(the rarest has {counts.min():,}). Split without stratifying, merge rare classes, or cut a measurement "
            "with a `bins` step and name the bins under `strata`."
        ) from None
