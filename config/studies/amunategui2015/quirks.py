"""The post's two scores, with its mistakes. Each takes the outcomes and a row of predictions per shuffle."""

import numba
import numpy as np


def auc_in_row_order(y: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The share of survivor–victim pairs in which the survivor comes first, once rows are sorted by falling prediction.

    A proper AUC counts a tied pair as a half. Here the earlier row wins, and the file lists first class first.
    """
    survivors = np.count_nonzero(y)
    alive, dead = np.zeros((2, int(ranks.max()) + 1), np.int64)
    pairs = np.zeros(len(ranks), np.int64)
    _count_pairs(y, ranks, alive, dead, pairs)
    return pairs / (survivors * (len(y) - survivors))


@numba.njit(nogil=True)
def _count_pairs(y: np.ndarray, ranks: np.ndarray, alive: np.ndarray, dead: np.ndarray, pairs: np.ndarray) -> None:
    """Fills `pairs`. It has only loops, which compile quickly. `alive` and `dead` count the passengers at each rank."""
    for repeat in range(len(ranks)):
        count = above = 0
        for passenger in range(len(y)):
            rank = np.uint32(ranks[repeat, passenger])
            if y[passenger]:
                alive[rank] += 1
            else:
                count += alive[rank]
                dead[rank] += 1
        for rank in range(len(alive) - 1, -1, -1):
            count += above * dead[rank]
            above += alive[rank]
            alive[rank] = dead[rank] = 0
        pairs[repeat] = count


def rmse_of_second_prediction(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The RMSE of every outcome against one number, the second passenger's prediction: √(var y + (mean y − p)²)."""
    return np.sqrt(y.var() + (y.mean() - predictions[:, 1]) ** 2)
