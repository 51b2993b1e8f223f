"""A script as written, and under other seeds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from revimp.errors import InputError
from revimp.scripting.script import Script
from revimp.scripting.session import ScriptRun, Session, open_session
from revimp.scripting.values import Cells, Naming, Numbers, numbers_of

TRIES = 5  # of one seed and its replacements
TRIAL_SEEDS = 5  # that must all leave every value where it is, before the rest are given up
_REPLACEMENT_STEP = 2**31  # no study asks for a seed this large


@dataclass(frozen=True)
class FirstRun:
    """The run as written that names the values."""

    run: ScriptRun
    naming: Naming
    values: dict[str, Cells]

    def numbers_in(self, other: ScriptRun) -> Numbers:
        return numbers_of(self.naming.values(other.variables, other.prints))


class Repeatable(NamedTuple):
    numbers: Numbers
    seeds_matter: bool
    notes: list[str]


class SeedRun(NamedTuple):
    """`failures` are those of the seed and its replacements, before one of them ran."""

    seed: int
    numbers: Numbers
    failures: list[str]


def first_run(session: Session, *, relay: bool = False) -> FirstRun:
    run = _as_written(session, 0, relay)
    naming = Naming(session.script.values, run.variables, run.prints)
    values = naming.values(run.variables, run.prints)
    for name in session.script.values:
        if not values[name]:
            raise InputError(f"values.{name} holds no finite number.")
    if not values:
        raise InputError("the script leaves and prints no small table of numbers. Name what to take under `values`.")
    return FirstRun(run, naming, values)


def _as_written(session: Session, first_attempt: int, relay: bool = False) -> ScriptRun:
    """A script that draws without a seed may fail by chance, so it gets more tries."""
    for attempt in range(first_attempt, first_attempt + TRIES):
        run = session.run_as_written(attempt, relay=relay)
        if not (run.failure and run.unseeded):
            break
    if run.failure:
        raise InputError(run.failure)
    return run


def repeatable(script: Script, *, try_seeds: bool = True) -> Repeatable:
    """The numbers on which two runs as written agree, in interpreters of their own, if neither drew without a seed."""
    with open_session(script) as session:
        first = first_run(session, relay=True)
    numbers, notes, unseeded = numbers_of(first.values), list(first.run.notes), first.run.unseeded
    if not unseeded:
        with open_session(script, hash_seed=1) as session:
            second = _as_written(session, TRIES)
            unseeded = second.unseeded
            if not unseeded:
                agreed = _agreed(numbers, first.numbers_in(second))
                if len(agreed) < len(numbers):
                    notes.append(f"Two runs as written gave different values of {_families(numbers.keys() - agreed)}.")
                    return Repeatable(agreed, True, notes)
                return Repeatable(agreed, try_seeds and _moves(session, first), notes)
    return Repeatable({}, True, [*notes, f"The script draws random numbers without a seed, first at {unseeded}."])


def _agreed(numbers: Numbers, others: Numbers) -> Numbers:
    """Threads may add up in another order, which changes the last digits."""
    return {
        key: number
        for key, number in numbers.items()
        if key in others and math.isclose(number, others[key], rel_tol=1e-11, abs_tol=1e-15)
    }


def _families(keys: set[tuple[str, str | None]]) -> str:
    names = sorted({family for family, _ in keys})
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _moves(session: Session, first: FirstRun) -> bool:
    """Whether any value moves with the seed. A rough one, such as an accuracy, may stay put under a few."""
    numbers = numbers_of(first.values)
    for seed in range(1, TRIAL_SEEDS + 1):
        run = session.run_under(seed)
        if run.failure or _agreed(first.numbers_in(run), numbers).keys() != numbers.keys():
            return True
        if seed == 1:
            session.preload()
    return False


def under_seeds(script: Script, seeds: Sequence[int]) -> Iterator[SeedRun]:
    """Each seed's numbers depend on that seed alone, whichever seeds ran before it."""
    with open_session(script) as session:
        first = first_run(session)
        session.preload()
        failed = 0
        for done, seed in enumerate(seeds, 1):
            result = _under_seed(session, first, seed)
            failed += len(result.failures)
            if failed > 2 * TRIES + done / 4:
                raise InputError(f"the script fails under {failed} of {failed + done} seeds. {result.failures[-1]}")
            yield result


def _under_seed(session: Session, first: FirstRun, seed: int) -> SeedRun:
    failures: list[str] = []
    for attempt in range(TRIES):
        run = session.run_under(seed + attempt * _REPLACEMENT_STEP)
        if not run.failure:
            return SeedRun(seed, first.numbers_in(run), failures)
        failures.append(run.failure)
    raise InputError(f"the script runs as written, but fails under {TRIES} other seeds in a row. {failures[-1]}")
