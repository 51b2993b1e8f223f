"""How a study declares an input file. The Snakefile imports this, so it imports nothing heavy."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from revimp.sections import Names, Section


class File(Section):
    """An input. A plain path or URL stands for `{source: ...}`."""

    source: str = Field(description="An http(s) URL, or a path from the study's folder or else from the project's.")
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)] | None = Field(
        None, description="Pins the content: any other content breaks the study."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    member: str | None = Field(None, description="The table to take from a zip or R file that holds several.")
    header: bool | None = Field(None, description="Whether the first row names the columns, where that is unclear.")
    names: list[str] | None = Field(None, description="The columns' names, for a file without a header.")
    decimal: Annotated[str, Field(pattern="^[.,]$")] | None = Field(
        None, description="The decimal mark, where the file leaves it open."
    )
    encoding: str | None = Field(None, description="The text encoding, where the file leaves it open.")
    missing: list[str] | None = Field(None, description="The texts that stand for a missing value.")
    as_text: Names = Field([], description="Columns to keep as text, though they look like numbers or dates.")


Input = Annotated[
    File,
    BeforeValidator(
        lambda value: {"source": value} if isinstance(value, str) else value, json_schema_input_type=File | str
    ),
]


def files_in(value: object) -> Iterator[File]:
    """Every input declared at or below `value`."""
    if isinstance(value, File):
        yield value
    elif isinstance(value, Section | dict | list):
        for child in value if isinstance(value, list) else dict(value).values():
            yield from files_in(child)
