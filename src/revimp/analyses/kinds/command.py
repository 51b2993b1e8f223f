"""Any program that writes quantities."""

from typing import Literal, Self

from pydantic import Field, model_validator

from revimp.analyses.external import Program


class Command(Program):
    """A program, run in the study's folder with no shell, that writes a CSV of `quantity, seed, value`."""

    kind: Literal["command"]
    command: list[str] = Field(
        min_length=1,
        description="Arguments, with `{seeds}` (comma-separated), `{output}`, `{inputs.NAME}`, `{python}`.",
    )

    @model_validator(mode="after")
    def _has_placeholders(self) -> Self:
        for needed in ["{output}", "{seeds}"] if self.random and self.seed is None else ["{output}"]:
            if not any(needed in argument for argument in self.command):
                raise ValueError(f'`command` needs the argument "{needed}"')
        return self

    def arguments(self) -> list[str]:
        return self.command
