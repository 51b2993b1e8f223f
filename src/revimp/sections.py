"""Building blocks that every part of a study file shares."""

import inspect
import operator
import pkgutil
import re
from functools import reduce
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any, Literal, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_SEEDS = 100_000


class Section(BaseModel):
    """A mapping in a YAML file. Unknown keys are refused, so that a typing error is never silent."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,99}", text):
        raise ValueError(f"the name {text!r} may hold only letters, digits, '_' and '-', 100 at most")
    return text


def _function(text: str) -> str:
    if not re.fullmatch(r".+\.py:\w+", text):
        raise ValueError(f"{text!r} is not a function of the study's own. Write it as file.py:function")
    return text


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Name = Annotated[str, AfterValidator(_name)]
Function = Annotated[str, AfterValidator(_function)]
Seed = Annotated[int, Field(ge=0, lt=2**31 - MAX_SEEDS)]
Share = Annotated[float, Field(gt=0, lt=1)]
Cell = bool | int | float | str
Names = Annotated[list[str], BeforeValidator(_one_or_more, json_schema_input_type=list[str] | str)]


def kinds_in(package: ModuleType, base: type[Section]) -> Any:
    """The type of a section that may be any `kind` of `base` that a file of the package defines."""
    modules = [import_module(f"{package.__name__}.{file.name}") for file in pkgutil.iter_modules(package.__path__)]
    kinds = [
        value
        for module in modules
        for value in vars(module).values()
        if inspect.isclass(value)
        and issubclass(value, base)
        and value.__module__ == module.__name__
        and get_origin(value.model_fields["kind"].annotation) is Literal
    ]
    return Annotated[reduce(operator.or_, kinds), Field(discriminator="kind")]
