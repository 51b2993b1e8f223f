"""Replaces every seed, and notices draws from a generator that nothing has seeded.

Seeds are replaced where a generator takes them, so it does not matter how they get there: from an argument, a grid, a
file of settings or a library's default.
"""

from __future__ import annotations

import functools
import inspect
import numbers
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .surroundings import is_own_file, is_own_module

SEED_RANGE = 2**31 - 2**20
SEED_ARGUMENT = re.compile(r"(\w+_)?seed|random_state|session_id")
SEED_FUNCTION = re.compile(r"seed|manual_seed(_all)?|set_(random_)?seed|seed_everything|PRNGKey")
_NUMPY_CLASSES = ("RandomState", "SeedSequence", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class SeedReplacer:
    """`offset` is added to each seed, and is None as written. `start` seeds what the script leaves unseeded."""

    def __init__(self) -> None:
        self.offset: int | None = None
        self.start: int | None = None
        self._process = 0
        self._issued: set[int] = set()
        self._unseeded_generators = 0
        self._drew = False
        self._readers: dict[str, Callable[[], Any]] = {}
        self._seeders: dict[str, Callable[[int], Any]] = {}
        self._untouched: dict[str, Any] = {}

    def begin(self, start: int, offset: int | None) -> None:
        self.start, self.offset, self._process = start, offset, os.getpid()
        for name in self._seeders:
            self._start_global(name)
        if "torch" in sys.modules:  # every fork would inherit one state
            sys.modules["torch"].manual_seed(start)

    def watch_global(self, name: str, seed: Callable[[int], Any], state: Callable[[], Any]) -> None:
        self._seeders[name], self._readers[name] = seed, state
        if self.start is not None:
            self._start_global(name)

    def _start_global(self, name: str) -> None:
        self._seeders[name](self._next_start())
        self._untouched[name] = self._readers[name]()

    def _next_start(self) -> int:
        self._unseeded_generators += 1
        return ((self.start or 0) - 1_000_003 * self._unseeded_generators) % SEED_RANGE

    def drew_without_seed(self) -> bool:
        """Whether it did since the last call."""
        states = {name: self._readers[name]() for name in self._untouched}
        drew = self._drew or states != self._untouched
        self._drew, self._untouched = False, states
        return drew

    @contextmanager
    def ignoring_draws(self) -> Iterator[None]:
        drew = self.drew_without_seed()
        try:
            yield
        finally:
            self.drew_without_seed()
            self._drew = drew

    def for_global(self, name: str, seed: Any) -> Any:
        self._drew = self.drew_without_seed()
        self._untouched.pop(name, None)
        return self.for_generator(seed)

    def for_generator(self, seed: Any) -> Any:
        # Forked workers would all count on from the same number, so theirs stay unseeded.
        if seed is None and os.getpid() == self._process:
            self._drew = True
            return self._next_start()
        return self.replaced(seed)

    def replaced(self, seed: Any) -> Any:
        if self.offset is None:
            return seed
        if isinstance(seed, numbers.Integral):
            return seed if seed in self._issued else (int(seed) + self.offset) % SEED_RANGE + 1
        if isinstance(seed, (list, tuple)) or getattr(seed, "ndim", None) == 1:
            return [self.replaced(each) for each in seed]
        if isinstance(seed, (str, bytes, float)):  # only Python's own generator takes these
            return f"{self.offset} {seed!r}"
        return seed

    def issued(self, seed: Any) -> Any:
        """Replace a seed on its way into a library. It then stays as it is when it reaches a generator."""
        if not isinstance(seed, numbers.Integral) or isinstance(seed, bool):
            return seed
        new = self.replaced(seed)
        self._issued.add(new)
        return new


SEEDS = SeedReplacer()


def with_seeds_replaced(function: Any) -> Any:
    """For libraries with generators of their own, such as PyTorch and CatBoost: replace the seeds in one call."""
    name = getattr(function, "__name__", "")
    # scikit-learn wants a subclass's `__init__` to keep what it was given.
    if not callable(function) or name == "__init__" or is_own_module(getattr(function, "__module__", None)):
        return function
    # A keyword that the function does not declare may be data, as in `frame.assign(seed=1)`.
    seed_names = set(filter(SEED_ARGUMENT.fullmatch, _parameters(function)))
    if not (seed_names or SEED_FUNCTION.fullmatch(name)):
        return function

    def call(*arguments: Any, **keywords: Any) -> Any:
        if arguments and SEED_FUNCTION.fullmatch(name):
            arguments = (SEEDS.issued(arguments[0]), *arguments[1:])
        keywords.update({key: SEEDS.issued(keywords[key]) for key in seed_names & keywords.keys()})
        return function(*arguments, **keywords)

    return call


def _parameters(function: Any) -> Any:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return ()


def watch_random() -> None:
    true_seed, shared = random.Random.seed, random.seed.__self__  # type: ignore[attr-defined]

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if self is shared:
            a = SEEDS.for_global("random", a)
        elif a is not None or is_own_file(sys._getframe(2).f_code.co_filename):  # not tempfile's, for one
            a = SEEDS.for_generator(a)
        true_seed(self, a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = shared.seed
    SEEDS.watch_global("random", functools.partial(true_seed, shared), shared.getstate)


def watch_numpy(module: Any) -> None:
    true_seed = module.seed

    def seed(seed: Any = None) -> None:
        true_seed(SEEDS.for_global("numpy", seed))

    def state() -> Any:
        found = module.get_state(legacy=False)
        return {name: getattr(part, "tobytes", lambda part=part: part)() for name, part in found["state"].items()}

    module.seed = seed
    SEEDS.watch_global("numpy", true_seed, state)
    module.default_rng = functools.wraps(module.default_rng)(_seeded(module.default_rng))
    for name in _NUMPY_CLASSES:
        if hasattr(module, name):
            setattr(module, name, _stand_in(getattr(module, name)))


def _seeded(make: Any) -> Any:
    def make_seeded(seed: Any = None, *arguments: Any, **keywords: Any) -> Any:
        seed = keywords.pop("entropy", seed)
        return make(seed if "key" in keywords else SEEDS.for_generator(seed), *arguments, **keywords)

    return make_seeded


def _stand_in(true_class: type) -> type:
    """A class that makes, and recognises, instances of NumPy's own, which cannot be changed."""
    make = _seeded(true_class)

    class StandIn(type):
        def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
            return make(*arguments, **keywords) if cls is stand_in else super().__call__(*arguments, **keywords)

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, true_class) if cls is stand_in else super().__instancecheck__(instance)

        def __subclasscheck__(cls, other: type) -> bool:
            return issubclass(other, true_class) if cls is stand_in else super().__subclasscheck__(other)

    stand_in = StandIn(true_class.__name__, (true_class,), {"__module__": "numpy.random"})
    return stand_in


def watch_booster(module: Any) -> None:
    """LightGBM and XGBoost draw in C++, from the seeds among a booster's parameters, or else from a fixed one."""
    true_init = module.Booster.__init__

    @functools.wraps(true_init)
    def init(self: Any, params: Any = None, *arguments: Any, **keywords: Any) -> None:
        if params is not None and SEEDS.offset is not None:
            pairs = list(params.items() if hasattr(params, "items") else params)
            pairs = [(name, value) for name, value in pairs if value is not None or not SEED_ARGUMENT.fullmatch(name)]
            if not any(name in ("seed", "random_seed", "random_state") for name, _ in pairs):
                pairs.append(("seed", 0))
            pairs = [(name, SEEDS.issued(value) if SEED_ARGUMENT.fullmatch(name) else value) for name, value in pairs]
            params = dict(pairs) if hasattr(params, "items") else pairs
        true_init(self, params, *arguments, **keywords)

    module.Booster.__init__ = init
