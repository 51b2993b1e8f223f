"""Tables whose true ranking is known: x1 matters most, and x5 not at all."""

import numpy as np
import pandas as pd

STRENGTHS = np.array([4.0, 3.0, 2.0, 1.0, 0.0])


def linear(rows: int, correlation: float, seed: int) -> pd.DataFrame:
    """Normal inputs with one correlation between every pair, and a target that is their weighted sum plus noise."""
    random = np.random.RandomState(seed)
    shared, own = random.standard_normal((rows, 1)), random.standard_normal((rows, len(STRENGTHS)))
    inputs = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return _table(inputs, inputs, random)


def curved(rows: int, seed: int) -> pd.DataFrame:
    """Independent uniform inputs. The effects of x1 and x3 are U-shaped, so that no straight line sees them."""
    random = np.random.RandomState(seed)
    inputs = random.uniform(-np.sqrt(3), np.sqrt(3), (rows, len(STRENGTHS)))
    effects = inputs.copy()
    effects[:, [0, 2]] = (inputs[:, [0, 2]] ** 2 - 1) / np.sqrt(0.8)  # mean 0 and variance 1, like the others
    return _table(inputs, effects, random)


def copied(rows: int, correlation: float, seed: int) -> pd.DataFrame:
    """Independent normal inputs, but for x5, which is a noisy copy of x1 and has no effect of its own."""
    random = np.random.RandomState(seed)
    inputs = random.standard_normal((rows, len(STRENGTHS)))
    inputs[:, -1] = correlation * inputs[:, 0] + np.sqrt(1 - correlation**2) * inputs[:, -1]
    return _table(inputs, inputs, random)


def _table(inputs: np.ndarray, effects: np.ndarray, random: np.random.RandomState) -> pd.DataFrame:
    target = effects @ STRENGTHS + 2 * random.standard_normal(len(inputs))
    table = pd.DataFrame(inputs, columns=[f"x{number + 1}" for number in range(len(STRENGTHS))])
    return table.assign(y=target / target.std())
