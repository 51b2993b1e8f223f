"""A table whose test rows come in a file of their own."""

import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_numeric_dtype

from revimp.errors import InputError, located
from revimp.reading.fetch import public_url
from revimp.reading.inputs import Inputs
from revimp.tables.factors import is_factor, levels_of, without_order
from revimp.tables.spec import Table
from revimp.tables.split_keys import FileSplit
from revimp.tables.steps import require

FROM_TEST_FILE = "(from the test file)"


def with_test_rows(source: pd.DataFrame, table: Table, inputs: Inputs) -> pd.DataFrame:
    """The source table followed by the rows of its split's test file, if there is one.

    The column `FROM_TEST_FILE` marks those rows until `PreparedTable` takes it off.
    """
    if not isinstance(table.split, FileSplit):
        return source
    # A few test rows may look like numbers in a column that the training rows show to be text.
    text = [name for name, column in source.items() if _holds(column) == "text"]
    file = table.split.file.model_copy(update={"as_text": [*table.split.file.as_text, *text]})
    test = inputs.read(file, **{**table.read_options(), "columns": list(source.columns)})
    with located(public_url(file.source)):
        require(test, source.columns)
        both = pd.DataFrame({name: _joined(source[name], test[name]) for name in source.columns})
    both[FROM_TEST_FILE] = both.index >= len(source)
    both.attrs["notes"] = list(dict.fromkeys([*source.attrs.get("notes", ()), *test.attrs.get("notes", ())]))
    return both


def _holds(column: pd.Series) -> str:
    if is_datetime64_dtype(column):
        return "dates"
    return "numbers" if is_numeric_dtype(column) else "text"


def _joined(training: pd.Series, test: pd.Series) -> pd.Series:
    if test.isna().all():
        return training.reset_index(drop=True).reindex(range(len(training) + len(test)))
    if _holds(training) != _holds(test):
        raise InputError(
            f"column {test.name!r} holds {_holds(test)} here, but {_holds(training)} in the training rows. "
            "Write it alike in both files, or list it under as_text for both."
        )
    joined = pd.concat([without_order(training), without_order(test)], ignore_index=True)
    if is_factor(training):
        return joined.astype(pd.CategoricalDtype(training.cat.categories.union(levels_of(test), sort=False)))
    return joined
