"""Compiled loops that serve every model family. Unsigned indices spare numba its check for negative ones."""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment"

import numpy as np
from numpy import uint32, uint64

from revimp.importance.shuffle.jit import kernel

WORDS = 624


@kernel
def draw(key: np.ndarray, position: int, step: np.ndarray, previous: np.ndarray, out: np.ndarray) -> int:
    """For each row of `out`: shuffle `step` as `RandomState.shuffle` does, and apply it to the row before.

    `key` and `position` are the state of a Mersenne Twister (Matsumoto and Nishimura, 1998); the new position is
    returned. NumPy's loop mispredicts a branch on each rejected draw. Here the next draw just overwrites it.
    """
    words = np.empty(WORDS, uint32)
    tempered = False
    for repeat in range(len(out)):
        row, i = out[repeat], len(step) - 1
        mask = 2**32 - 1
        while i > 0:
            if position == WORDS:
                for k in range(227):
                    y = (key[k] & 0x80000000) | (key[k + 1] & 0x7FFFFFFF)
                    key[k] = key[k + 397] ^ (y >> 1) ^ (-(y & 1) & 0x9908B0DF)
                for k in range(227, 623):
                    y = (key[k] & 0x80000000) | (key[k + 1] & 0x7FFFFFFF)
                    key[k] = key[k - 227] ^ (y >> 1) ^ (-(y & 1) & 0x9908B0DF)
                y = (key[623] & 0x80000000) | (key[0] & 0x7FFFFFFF)
                key[623] = key[396] ^ (y >> 1) ^ (-(y & 1) & 0x9908B0DF)
                position, tempered = 0, False
            if not tempered:
                for k in range(WORDS):
                    y = key[k] ^ (key[k] >> 11)
                    y ^= (y << 7) & 0x9D2C5680
                    y ^= (y << 15) & 0xEFC60000
                    words[k] = y ^ (y >> 18)
                tempered = True
            while mask >> 1 >= i:
                mask >>= 1
            while position < WORDS and i > mask >> 1:
                partner = words[uint64(position)] & mask
                row[uint64(i)] = partner
                position += 1
                i -= partner <= i
        for k in range(len(step) - 1, 0, -1):
            here, there = uint64(k), uint32(row[uint64(k)])
            step[here], step[there] = step[there], step[here]
        for k in range(len(step)):
            row[k] = previous[uint32(step[k])]
        previous = row
    return position


@kernel
def within_strata(
    shuffles: np.ndarray, strata: np.ndarray, places: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """A counting sort of each shuffle by stratum. Stratum s has the rows `places[starts[s]:]`, in order."""
    filled = np.empty(len(starts), np.int64)
    for repeat in range(len(shuffles)):
        for stratum in range(len(starts)):
            filled[stratum] = starts[stratum]
        for donor in shuffles[repeat]:
            stratum = uint32(strata[uint32(donor)])
            out[repeat, uint64(places[uint64(filled[stratum])])] = donor
            filled[stratum] += 1


@kernel
def look_up(table: np.ndarray, level: np.ndarray, donors: np.ndarray, out: np.ndarray) -> None:
    """out[r, c, i] = table[c, i, level[donors[r, i]]]."""
    for repeat in range(len(donors)):
        for output in range(len(table)):
            cells, source, target = table[output], donors[repeat], out[repeat, output]
            for row in range(len(source)):
                target[row] = cells[row, uint32(level[uint32(source[row])])]


@kernel
def tally(codes: np.ndarray, weights: np.ndarray | None, out: np.ndarray) -> None:
    """out[r, k] += the weight of the rows i with codes[r, i] = k."""
    for repeat in range(len(codes)):
        source, target = codes[repeat], out[repeat]
        for row in range(len(source)):
            target[uint32(source[row])] += 1 if weights is None else weights[row]


@kernel
def labelled_keys(values: np.ndarray, scale: float, positive: np.ndarray, out: np.ndarray) -> None:
    """Integers that sort as the values do, with the class as their last bit.

    `scale` is a power of two that brings all values below 2, where a float has a bit to spare.
    """
    for repeat in range(len(values)):
        for row in range(len(positive)):
            bits = np.float64(values[repeat, row] * scale).view(np.int64)
            sign = bits >> 63
            out[repeat, row] = (((bits << 1) ^ sign) - sign) | positive[row]


@kernel
def ordered_pairs(keys: np.ndarray, out: np.ndarray) -> None:
    """From sorted labelled keys: twice the (negative, positive) pairs that are in order, a tie counting half."""
    for repeat in range(len(keys)):
        negatives = below = pairs = last = 0
        for key in keys[repeat]:
            same = -np.int64(key >> 1 == last)
            below = (below & same) | (negatives & ~same)
            pairs += (negatives + below) & -(key & 1)
            negatives += 1 - (key & 1)
            last = key >> 1
        out[repeat] = pairs


@kernel
def counted_pairs(codes: np.ndarray, ranks: int, out: np.ndarray) -> None:
    """As `ordered_pairs`, from unsorted codes 2·rank + class."""
    counts = np.zeros(2 * ranks, np.int32)
    for repeat in range(len(codes)):
        for row in range(codes.shape[1]):
            counts[uint32(codes[repeat, row])] += 1
        negatives = pairs = 0
        for rank in range(ranks):
            pairs += counts[2 * rank + 1] * (2 * negatives + counts[2 * rank])
            negatives += counts[2 * rank]
            counts[2 * rank] = counts[2 * rank + 1] = 0
        out[repeat] = pairs
