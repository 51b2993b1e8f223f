"""`{choose: [a, b]}`, which stands for what a paper leaves unstated: a study runs once per combination of choices."""

import copy
import itertools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from revimp.errors import InputError
from revimp.study import yaml_file
from revimp.study.spec import Study

_COMPUTING = ("tables", "models", "analyses")
_SEED_NAME = re.compile(r"(seed|random[_.-]?state)[_.-]?(\d*|val|value|num|number|split|model|cv)$", re.IGNORECASE)

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value."""


@dataclass(frozen=True)
class Variant:
    """`choices` holds the value taken at each `choose`, by its dotted place in the file."""

    spec: Study
    choices: dict[str, Any]

    @property
    def label(self) -> str:
        return "; ".join(f"{place}={spelt(value)}" for place, value in self.choices.items())


def spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def variants_of(content: Any, source: str) -> list[Variant]:
    """Every combination, beginning with the study's reading: the first value of each choice."""
    choices = _choices(content, source)
    combinations = itertools.product(*(options for _, options in choices))
    variants: list[Variant] = []
    for combination in combinations:
        filled = copy.deepcopy(content) if choices else content
        for (places, _), value in zip(choices, combination, strict=True):
            for place in places:
                _put(filled, place, value)
        chosen = {_dotted(places[0]): value for (places, _), value in zip(choices, combination, strict=True)}
        variants.append(Variant(yaml_file.validate(filled, Study, source), json.loads(json.dumps(chosen))))
        count, limit = math.prod(len(options) for _, options in choices), variants[0].spec.most_variants
        if count > limit:
            raise InputError(
                f"{source}: its choices make {count:,} combinations, past the limit of {limit}. "
                "Offer fewer values, or raise `most_variants`."
            )
    return variants


def _choices(content: Any, source: str) -> list[tuple[list[Place], list[Any]]]:
    """Each choice's places and values. A YAML alias is the same object as its anchor, and so the same choice."""
    found: dict[int, tuple[list[Place], list[Any]]] = {}
    for place, name, choice in _find(content):
        if problem := _problem(place, name, choice):
            line = f", line {choice.lc.line + 1}" if hasattr(choice, "lc") else ""
            raise InputError(f"{source}{line}, at {_dotted(place) or 'the top'}: {problem}")
        found.setdefault(id(choice["choose"]), ([], choice["choose"]))[0].append(place)
    return list(found.values())


def _find(value: Any, place: Place = (), name: object = "") -> Iterator[tuple[Place, object, Any]]:
    """Each choice with its place and its name."""
    if isinstance(value, dict) and list(value) == ["choose"] and _may_be_choice(value["choose"]):
        yield place, name, value
    else:
        for key, child_name, child in _children(value):
            yield from _find(child, (*place, key), child_name)


def _children(value: Any) -> Iterator[tuple[str | int, object, Any]]:
    """Each child with its key or position, and its name. A command's argument is named by the flag before it."""
    if isinstance(value, dict):
        yield from ((key, key, child) for key, child in value.items())
    elif isinstance(value, list):
        for position, (before, child) in enumerate(itertools.pairwise(["", *value])):
            yield position, before if str(before).startswith("-") else "", child


def _may_be_choice(options: Any) -> bool:
    """A table, model or analysis may be named `choose`, and is then a mapping."""
    return not isinstance(options, dict)


def _problem(place: Place, name: object, choice: Any) -> str | None:
    options = choice["choose"]
    if not isinstance(options, list) or not options:
        return "`choose` takes a list of values, such as {choose: [a, b]}."
    if _is_seed(name) or place[:1] == ("seeds",) or _differ_in_seed(options):
        return "a seed cannot be chosen, since a hit among many seeds proves nothing. Leave it out, and all are tried."
    if len(place) < 2 or place[0] not in _COMPUTING:
        return "`choose` stands for a value inside a table, a model or an analysis."
    if next(_find(options), None):
        return "a choice cannot hold another. List the combinations in one `choose`."
    if len(set(map(spelt, options))) < len(options):
        return "a value is listed twice. Remove one."
    return None


def _is_seed(name: object) -> bool:
    return bool(_SEED_NAME.search(str(name)))


def _differ_in_seed(options: list[Any]) -> bool:
    """Whether whole sections or commands are offered with different seeds inside."""
    return len({seeds for option in options if (seeds := tuple(_seeds_in(option)))}) > 1


def _seeds_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and "=" in value and _is_seed(value.partition("=")[0]):
        yield value
    for _, name, child in _children(value):
        yield from [spelt(child)] if _is_seed(name) else _seeds_in(child)


def _put(content: Any, place: Place, value: Any) -> None:
    for key in place[:-1]:
        content = content[key]
    content[place[-1]] = value


def _dotted(place: Place) -> str:
    return ".".join(str(key + 1) if isinstance(key, int) else key for key in place)
