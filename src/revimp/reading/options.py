"""What the caller asks of the reader, and what the reader has to tell the caller."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from revimp.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table`. `notes` collects the choices that are worth telling the user."""

    path: str
    text: bool = False
    row_names: bool = False
    columns: Sequence[str] = ()
    as_text: Sequence[str] = ()
    sheet: str | int | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Sequence[str] | None = None
    header: bool | None = None
    names: Sequence[str] = ()
    member: str | None = None
    searched: Sequence[str] = ()
    keep: Sequence[str] = ()
    target: str | None = None
    notes: list[str] = field(default_factory=list)

    def error(self, line: int | None, message: str) -> InputError:
        place = f"{self.path}, line {line}" if line else self.path
        return InputError(f"{place}: {message}")

    def expected_among(self, cells: Sequence[str]) -> int:
        """How many of the expected names these cells hold."""
        return len({*map(folded, self.columns)}.intersection(map(folded, cells))) if self.columns else 0

    def spelled(self, names: Sequence[str]) -> list[str]:
        """`names` stripped, and spelled as the caller does where only letter case and spacing differ."""
        names = [name.strip() for name in names]
        asked = [*self.as_text, *self.columns]
        if not asked:
            return names
        present, exact, counts = set(names), set(asked), Counter(map(folded, names))
        wanted = {folded(name): name for name in asked if name not in present}
        return [name if name in exact or counts[folded(name)] > 1 else wanted.get(folded(name), name) for name in names]


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()
