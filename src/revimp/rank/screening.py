"""Columns that say nothing about new rows, and rows that are not independent of each other."""

import re
from collections.abc import Sequence
from enum import Enum

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from revimp.rank.request import FOLDS
from revimp.rank.source import is_text
from revimp.tables.split import same_rows

MOST_ROWS_PER_SUBJECT = 50
FEWEST_SUBJECTS = 15  # under a name that could also mean a variable
_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "rownames", "rowid", "userid"}
_SUBJECT_WORDS = {"subject", "subj", "participant", "patient", "person", "respondent", "individual", "animal"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "key", "code", "index", "serial", "phone", "account"}
_ROW_WORDS = {
    "",
    "n",
    "i",
    "row",
    "obs",
    "observation",
    "case",
    "record",
    "sample",
    "unnamed",
    "line",
    "entry",
    "order",
}
_MEASURE_WORDS = {"rank", "ranking", "year", "yr", "month", "week", "day", "hour", "time", "date", "period", "age"}


class Flaw(Enum):
    """Each value says what the column is."""

    EMPTY = "empty or nearly so"
    CONSTANT = "constant"
    OWN_TEXT = "an identifier or free text (most rows have a value of their own)"
    SERIAL = "an identifier (it numbers the rows)"
    SUBJECT = "an identifier that several rows share"
    SERIAL_OR_RANK = "whole numbers that each occur once, as identifiers and ranks do"


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)] or [""]


def named_as_measure(name: str) -> bool:
    return not _MEASURE_WORDS.isdisjoint(_words(name))


def _is_named_identifier(name: str, values: Sequence[object]) -> bool:
    """A `subject` may be a person or what a school teaches. So such a name also needs many values, with digits."""
    words = _words(name)
    if words[-1] in _ID_WORDS or words[0] == "id" or (words[0] in _ID_WORDS and set(words[1:]) <= _SERIAL_WORDS):
        return True
    named = words[-1] in _SUBJECT_WORDS or (words[0] in _SUBJECT_WORDS and set(words[1:]) <= _SERIAL_WORDS)
    if not named or "per" in words or len(values) < FEWEST_SUBJECTS:
        return False
    return all(re.search(r"\d", str(value)) for value in values[:100])


def find_flaw(column: pd.Series) -> Flaw | None:
    present, text = column.dropna() if column.hasnans else column, is_text(column)
    if len(present) < FOLDS:
        return Flaw.EMPTY
    values = present.array if text else present.to_numpy()
    if len(present) == len(column) and (values == values[0]).all():  # with gaps, being there is information
        return Flaw.CONSTANT
    if not text and not (is_numeric_dtype(column) and is_whole(values)):
        return None
    codes, distinct = pd.factorize(present if text else values)
    counts, name = np.bincount(codes), str(column.name)
    single = (counts == 1).sum() / len(column)
    if text and single > 0.5:
        return Flaw.OWN_TEXT
    if len(counts) >= max(2 * FOLDS, len(present) / MOST_ROWS_PER_SUBJECT) and _is_named_identifier(name, distinct):
        return Flaw.SERIAL if len(counts) == len(present) else Flaw.SUBJECT
    if text or single < 0.95 or named_as_measure(name):
        return None
    # Measurements that crowd into so narrow a range would repeat, and counts would differ in their number of digits.
    low, high, words = float(present.min()), float(present.max()), _words(name)
    crowded = high - low < (1.2 if len(counts) < 50 else 4) * len(counts)
    labelled = words[-1] in _SERIAL_WORDS - {"index"} and low >= 10_000 and high < 10 * low
    # A dose may rise from row to row too, so the order needs a name that agrees. R calls its row names X.
    counts_rows = (words[-1] in _ROW_WORDS or name == "X") and _follows_the_rows(present.to_numpy(float))
    if labelled or (crowded and (words[-1] in _SERIAL_WORDS or counts_rows)):
        return Flaw.SERIAL
    return Flaw.SERIAL_OR_RANK if crowded else None


def _follows_the_rows(values: np.ndarray) -> bool:
    """Rising or falling, or in long runs that do, as after sorting by a class."""
    return bool(abs(np.sign(np.diff(values)).mean()) > 0.7)


def is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind in "iu" or all((part == np.rint(part)).all() for part in (values[:100], values))


def has_copied_rows(inputs: pd.DataFrame, repeated: int, largest: int) -> bool:
    """Whether `repeated` rows that repeat an earlier one, `largest` of them alike, are more than coincidence.

    Among a few coarse columns rows agree by chance, as new rows will. Keeping those together would test the model on
    unseen combinations only. So the count is set against that in the same columns, shuffled independently.
    """
    if not repeated or largest > len(inputs) / (2 * FOLDS):
        return False
    random = np.random.default_rng(0)
    shuffled = pd.DataFrame({name: each.array.take(random.permutation(len(each))) for name, each in inputs.items()})
    by_chance = len(inputs) - 1 - same_rows(shuffled).max()
    return repeated > 2 * by_chance + 3 * np.sqrt(by_chance)
