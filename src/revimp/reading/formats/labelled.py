"""Columns of codes with labels, as Stata, SPSS and R's haven keep categories."""

from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from revimp.reading.options import ReadOptions


def factor(codes: pa.Array, labels: dict[Any, str]) -> pa.DictionaryArray:
    """The levels are in the order of `labels`. Codes that share a label stay apart, as `label (code)`."""
    counts = Counter(labels.values())
    levels = [label if counts[label] == 1 else f"{label} ({_printed(code)})" for code, label in labels.items()]
    places = pc.index_in(codes, pa.array(list(labels), codes.type))
    return pa.DictionaryArray.from_arrays(places, pa.array(levels, pa.large_string()))


def with_labels(name: str, codes: pa.Array, labels: dict[Any, str], options: ReadOptions) -> pa.Array:
    """A factor if each code has a label. Numbers of which only some have one, as the ends of a scale, stay numbers."""
    found = sorted(code for code in pc.unique(codes).drop_null().to_pylist() if code != "")
    labelled = [code for code in found if code in labels]
    if not labelled:
        return codes
    if len(labelled) == len(found) or isinstance(found[0], str):
        return factor(codes, {code: labels.get(code, code) for code in found})
    shown = ", ".join(f"{_printed(code)} is {labels[code]!r}" for code in labelled[:4])
    options.notes.append(
        f"Column {name!r} was read as numbers, since only some of its values have labels ({shown}). "
        "List under missing any that stand for no answer."
    )
    return codes


def _printed(code: Any) -> str:
    return f"{code:.15g}" if isinstance(code, float) else str(code)
