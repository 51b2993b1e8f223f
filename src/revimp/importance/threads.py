"""The thread pool: for compiled code and NumPy, stopped by Ctrl-C, with other libraries limited to one thread."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import LibController, ThreadpoolController

T = TypeVar("T")
THREADED_STEPS = 200_000


class _Worker(threading.local):
    stop = threading.Event()  # never set: outside a pool there is nothing to stop


_worker = _Worker()
_cores = cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """None means every core that this process may use, within OMP_NUM_THREADS and NUMBA_NUM_THREADS."""
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)
    limits = (os.environ.get(name, "").partition(",")[0] for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"))
    return min([_cores(), *(int(limit) for limit in limits if limit.isdigit() and int(limit))])


def useful_threads(threads: int, steps: float) -> int:
    """One, if a task has so few compiled steps that threads would mostly wait for each other's Python code."""
    return threads if steps >= THREADED_STEPS else 1


def in_threads(function: Callable[[Any], T], items: Iterable[Any], threads: int) -> Iterator[T]:
    """`map`, in order. If the caller is interrupted, running calls end at their next `checkpoint`."""
    items = list(items)
    if threads == 1 or len(items) < 2:
        yield from map(function, items)
        return
    stop = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_worker, "stop", stop))
    try:
        waiting = deque(pool.submit(function, item) for item in items)
        while waiting:
            # A wait without a time limit cannot be interrupted everywhere.
            if waiting[0].done() or wait([waiting[0]], timeout=0.1).done:
                yield waiting.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def checkpoint() -> None:
    if _worker.stop.is_set():
        raise CancelledError


def spans(total: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` (and at least one) items, with a checkpoint before each."""
    size = max(1, size)
    for start in range(0, total, size):
        checkpoint()
        yield slice(start, min(start + size, total))


def map_in_threads(function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """For NumPy work, which takes over the threads that BLAS may use. So OMP_NUM_THREADS limits it too."""
    if len(items) < 4:
        return [function(item) for item in items]
    threads = min((library.num_threads for library in _libraries("blas")), default=1)
    with no_library_threads():
        return list(in_threads(function, items, threads))


class _BlasLimit:
    """BLAS has one thread count for the whole process, so only the last caller to leave may restore it."""

    def __init__(self) -> None:
        self.lock, self.callers, self.limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            _limit_to_one("blas", self.limits)
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if self.callers == 0:
                self.limits.close()


_one_blas_thread = _BlasLimit()


@contextmanager
def no_library_threads() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread: theirs would spin on the cores that ours need.

    OpenMP's limit applies to the calling thread alone.
    """
    with _one_blas_thread, ExitStack() as limits:
        _limit_to_one("openmp", limits)
        yield


def _limit_to_one(interface: str, limits: ExitStack) -> None:
    for library in _libraries(interface):
        if library.num_threads != 1:
            limits.callback(library.set_num_threads, library.num_threads)
            library.set_num_threads(1)


def _libraries(interface: str) -> list[LibController]:
    return [each for each in _loaded_libraries(len(sys.modules)).lib_controllers if each.user_api == interface]


@lru_cache(maxsize=1)
def _loaded_libraries(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so look again only after an import."""
    return ThreadpoolController()
