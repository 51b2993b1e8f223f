"""A Python function of the study's own."""

from typing import Literal

from pydantic import Field

from revimp.analyses.external import Program
from revimp.sections import Function


class OwnFunction(Program):
    """`function(seed, **inputs)` gets paths and returns `{quantity: value}`, under any names."""

    kind: Literal["function"]
    function: Function = Field(description="`file.py:function`.")

    def arguments(self) -> list[str]:
        named = [f"{name}={{inputs.{name}}}" for name in self.inputs]
        return ["{python}", "-P", "-m", "revimp.analyses.call", self.function, "{seeds}", "{output}", *named]
