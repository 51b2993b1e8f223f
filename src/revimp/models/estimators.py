"""Building a scikit-learn estimator from its import path and parameters, which may hold further estimators."""

import inspect
import pkgutil
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

from revimp.errors import InputError, suggest
from revimp.own_code import load_function

PATH = r"^(\w+(\.\w+)+|.+\.py:\w+)$"


def _is_declaration(value: Any) -> TypeGuard[dict[str, Any]]:
    """Whether a parameter's value is `{path: ..., params: ...}`."""
    return (
        isinstance(value, dict)
        and value.keys() <= {"path", "params"}
        and isinstance(value.get("params", {}), dict)
        and bool(re.match(PATH, str(value.get("path"))))
    )


def declarations_in(value: Any) -> Iterator[dict[str, Any]]:
    if _is_declaration(value):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from declarations_in(child)


def resolve(path: str, folder: Path) -> Any:
    """What an import path names, or `file.py:Class` in the study's folder."""
    if ".py:" in path:
        return load_function(folder, path)
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {path}: {error}. Check the path, or install its package.") from None


@dataclass(frozen=True)
class Builder:
    """Whatever it builds gets the seed, unless it has one. `classes` are the target's labels, by their number."""

    seed: int = 0
    classes: Sequence[Any] = ()
    folder: Path = Path()

    def estimator(self, path: str, params: Mapping[str, Any]) -> Any:
        kind = resolve(path, self.folder)
        if not hasattr(kind, "get_params") or not hasattr(kind, "fit"):
            raise InputError(f"{path} is not a scikit-learn estimator.")
        return self._build(kind, path, params)

    def _build(self, kind: Any, path: str, params: Mapping[str, Any]) -> Any:
        params = {key: self._value(value, key) for key, value in params.items()}
        named = inspect.signature(kind).parameters
        for key in params.keys() & named.keys():
            if isinstance(params[key], list) and isinstance(named[key].default, tuple):  # YAML has no tuples
                params[key] = tuple(params[key])
        is_estimator = hasattr(kind, "set_params")
        try:
            made = kind(**{key: value for key, value in params.items() if key in named or not is_estimator})
        except TypeError as error:
            _refuse_unknown(params, named, path)
            raise InputError(f"{path} cannot be made from these `params`: {error}.") from None
        if is_estimator:
            known = made.get_params()
            if path.startswith("lightgbm."):  # its estimators hand any further parameter on
                from revimp.models.families.lightgbm import parameter_names

                known |= parameter_names(params)
            _refuse_unknown(params, known, path)
            made.set_params(**{key: value for key, value in params.items() if key not in named})
        if hasattr(made, "random_state") and params.get("random_state") is None:
            made.random_state = self.seed
        return made

    def _value(self, value: Any, key: str) -> Any:
        if _is_declaration(value):
            found = resolve(value["path"], self.folder)
            if "params" not in value and not inspect.isclass(found):  # a function to hand over, such as f_classif
                return found
            return self._build(found, value["path"], value.get("params", {}))
        if isinstance(value, dict):
            if key.endswith(("class_weight", "sampling_strategy")):
                return self.by_class_number(value, key)
            return {name: self._value(child, name) for name, child in value.items()}
        if isinstance(value, list):
            children = [self._value(child, key) for child in value]
            is_named_step = key in ("steps", "estimators", "transformers", "transformer_list") and value
            return tuple(children) if is_named_step and isinstance(value[0], str) else children
        return value

    def by_class_number(self, by_label: Mapping[str, Any], key: str) -> dict[int, Any]:
        """The parameter `key` with the numbers that models know the classes by, in place of their labels."""
        labels = [f"{each:.15g}" if isinstance(each, float) else str(each) for each in self.classes]
        numbers = {label: number for number, label in enumerate(labels)}
        numbers = {label.lower(): numbers[label] for label in ("False", "True") if label in numbers} | numbers
        for label in by_label:
            if label not in numbers:
                raise InputError(
                    f"`{key}` names {label!r}, which is not a class of the target. {suggest(label, labels)}"
                )
        return {numbers[label]: value for label, value in by_label.items()}


def _refuse_unknown(params: Mapping[str, Any], known: Mapping[str, Any], path: str) -> None:
    for key in params:
        if key not in known:
            raise InputError(f"{path} has no parameter {key!r}. {suggest(key, known)}")


def layers(estimator: Any) -> Iterator[Any]:
    """A fitted estimator, then what it wraps: a search's choice, or a pipeline's last step."""
    yield estimator
    if hasattr(estimator, "best_estimator_"):
        yield from layers(estimator.best_estimator_)
    elif hasattr(estimator, "steps"):
        yield from layers(estimator.steps[-1][1])


def final_estimator(estimator: Any, names: list[str]) -> Any:
    """The innermost layer, provided that its columns are still the inputs `names`, in their order."""
    *outer, innermost = layers(estimator)
    for layer in outer:
        for label, step in getattr(layer, "steps", [])[:-1]:
            if hasattr(step, "transform") and not _keeps_columns(step, names):
                raise InputError(
                    f"the pipeline's step {label!r} changes the columns, so the model's own numbers are not per "
                    "input. Use `shuffle`, or prepare the columns with the table's steps."
                )
    return innermost


def _keeps_columns(step: Any, names: list[str]) -> bool:
    try:
        return list(step.get_feature_names_out(names)) == names
    except (AttributeError, ValueError):
        return False
