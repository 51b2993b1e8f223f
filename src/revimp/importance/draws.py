"""Random numbers for kernels, at about a nanosecond each. Each tree has its own stream, so threads change nothing."""

from functools import partial

import numpy as np
from numpy import int64, uint64

from revimp.importance.shuffle.jit import kernel


@partial(kernel, inline="always")
def draw_below(states: np.ndarray, stream: int, count: int) -> int:
    """One of 0 to `count` − 1, by SplitMix64 (Steele, Lea and Flood, 2014). `states` holds any uint64 per stream."""
    states[stream] += uint64(0x9E3779B97F4A7C15)
    bits = states[stream]
    bits = (bits ^ bits >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return int64((bits >> uint64(32)) * uint64(count) >> uint64(32))  # type: ignore[return-value]
