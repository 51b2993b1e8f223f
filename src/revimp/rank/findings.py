"""What `rank` tells the user besides the ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum


class Topic(StrEnum):
    """In the order in which findings are shown."""

    CHANCE = "no better than chance"
    WEAK = "weak model"
    LEAK = "leak"
    CODE = "code for missing"
    DEPENDENT = "dependent rows"
    IDENTIFIER = "identifier"
    CORRELATED = "correlated"
    GROUP_LEVEL = "few groups"
    ROWS = "rows dropped"
    DUPLICATES = "duplicates"
    UNUSABLE = "unusable"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    kind: Topic
    text: str
    columns: list[str] = field(default_factory=list)


def listed(names: Sequence[object], most: int = 8) -> str:
    shown = [repr(name) if len(str(name)) <= 60 else repr(f"{str(name)[:59]}…") for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return joined(shown)


def joined(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def figure(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:.{digits}g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
