"""What shuffling found, and its summaries."""

import math
from collections.abc import Callable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils import Bunch

from revimp.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

FEWEST_REPEATS = 19  # with fewer, no p-value can reach 0.05
PRINTED_ROWS = 30

Variance = Callable[[], tuple[np.ndarray, np.ndarray]]
"""Gives the variance of each mean importance, and that estimate's degrees of freedom."""


class Importances(Bunch):
    """scikit-learn's result, and more.

    Attributes
    ----------
    importances : [features, repeats], the baseline minus each shuffle's score
    importances_mean, importances_std : over repeats
    baseline : the score with nothing shuffled, higher being better
    names : of the features or groups
    path : how the shuffled predictions were found
    refusals : why no faster path was taken
    """

    change: ClassVar[str] = "shuffled"  # what was done to each column, for headings

    @classmethod
    def of(cls, importances: np.ndarray, variance: Variance, **more: Any) -> "Importances":
        result = cls(
            importances_mean=importances.mean(axis=1),
            importances_std=importances.std(axis=1),
            importances=importances,
            **more,
        )
        # Not an item: it refers to the model and the data, which a saved result must not carry along.
        result.__dict__["_variance"] = variance
        return result

    def __getstate__(self) -> None:
        return None

    def __dir__(self) -> list[str]:
        return [*self, "plot", "relative_rise", "share_worse", "to_frame"]

    def __repr__(self) -> str:
        heading, rows, footing = self._ranked_table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]) for name, *numbers in rows]
        return "\n".join([heading, *lines, *footing])

    def _repr_html_(self) -> str:
        heading, rows, footing = self._ranked_table()
        body = "".join(_html_row(row, "td") for row in rows[1:])
        table = f"<table><thead>{_html_row(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
        notes = "".join(f"<p>{escape(line)}</p>" for line in footing)
        # The classes keep Jupyter from reading a name between dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(heading)}</p>{table}{notes}</div>'

    def _ranked_table(self) -> tuple[str, list[list[str]], list[str]]:
        """A heading, the cells of the header and of the top rows, and notes. Intervals show once they are computed."""
        columns = {"importance": self.importances_mean}
        if self.importances.shape[1] > 1:
            columns["std"] = self.importances_std
        if "sampling_variance" in self:
            columns |= self._interval()
        columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
        largest = np.abs(self.importances_mean).max()
        decimals = 3 - math.floor(math.log10(largest)) if 0 < largest < np.inf else 3
        form = f"z.{max(decimals, 0)}f" if decimals <= 9 else "z.3e"
        order = np.argsort(-self.importances_mean, kind="stable")
        rows = [["feature", *columns]]
        for at in order[:PRINTED_ROWS]:
            rows.append([_printable(self.names[at]), *(format(values[at], form) for values in columns.values())])
        heading = f"Fall in score when {self.change}, from a baseline of {self.baseline:z.4g}"
        hidden = len(order) - PRINTED_ROWS
        return heading, rows, [f"… and {hidden:,} more: see to_frame()"] if hidden > 0 else []

    @property
    def share_worse(self) -> np.ndarray:
        """Per feature, the share of shuffles that score strictly worse than the baseline."""
        return (self.importances > 0).mean(axis=1)

    @property
    def relative_rise(self) -> np.ndarray:
        """Per feature, the mean importance over |baseline|: for a loss, how much it rises, as a share of itself."""
        if abs(self.baseline) <= 1e-13 * np.abs(self.importances_mean).max():  # 0, but for rounding error
            raise InputError("The baseline score is 0, so there is no rise relative to it. Use importances_mean.")
        return self.importances_mean / abs(self.baseline)

    def variance(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each mean importance over new samples of rows, with its degrees of freedom. Computed on first use."""
        if "sampling_variance" not in self:
            if "_variance" not in self.__dict__:
                raise InputError(
                    "Intervals need the model and the data, which a saved or copied result does not hold. "
                    "Call to_frame() before saving it, or to_frame(intervals=False) now."
                )
            self["sampling_variance"] = self.__dict__["_variance"]()
            del self.__dict__["_variance"]
        return self["sampling_variance"]

    def to_frame(self, *, intervals: bool = True) -> "pd.DataFrame":
        """A row per feature or group, in input order: importance, std, low, high, p_value and q_value.

        `low` and `high` are a 95% interval for this fitted model's importance on new rows. `p_value` is
        (1 + shuffles at least as good as the baseline) / (1 + repeats) (Phipson and Smyth, 2010), and NaN below 19
        repeats; `q_value` is its adjustment by Benjamini and Hochberg (1995). On held-out rows a small p-value says
        that the column is not independent of the target and the other columns, not that it adds information.
        """
        import pandas as pd
        from scipy import stats

        columns = {"importance": self.importances_mean, "std": self.importances_std}
        if intervals:
            columns |= self._interval()
        p = self._p_values()
        q, tested = np.full(len(p), np.nan), ~np.isnan(p)
        if tested.any():
            q[tested] = stats.false_discovery_control(p[tested])
        index = pd.Index(self.names, name="feature", tupleize_cols=False)
        return pd.DataFrame(columns | {"p_value": p, "q_value": q}, index=index)

    def _interval(self) -> dict[str, np.ndarray]:
        from scipy import stats

        variance, freedom = self.variance()
        margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
        return {"low": self.importances_mean - margin, "high": self.importances_mean + margin}

    def _p_values(self) -> np.ndarray:
        repeats = self.importances.shape[1]
        if repeats < FEWEST_REPEATS:
            return np.full(len(self.names), np.nan)
        # Scores that are equal but for the order of a sum are ties.
        as_good = ~(self._null_importances() > 1e-14 * abs(self.baseline))
        return (1 + as_good.sum(axis=1)) / (1 + repeats)

    def _null_importances(self) -> np.ndarray:
        """The baseline minus draws from its distribution under the null hypothesis."""
        return self.importances

    def plot(self, *, top: int | None = 30, intervals: bool = True, ax: "Axes | None" = None) -> "Axes":
        """Ranked bars of the `top` most important features, with their 95% intervals."""
        frame = self.to_frame(intervals=intervals).sort_values("importance", ascending=False, kind="stable").iloc[:top]
        intervals = intervals and bool(frame["high"].notna().any())
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(7, 1.2 + 0.28 * len(frame)), layout="constrained")
        places = np.arange(len(frame))
        margins = (frame["high"] - frame["importance"]).replace(np.inf, np.nan).to_numpy() if intervals else None
        ax.barh(places, frame["importance"], xerr=margins, color="#7fb0d8", error_kw={"lw": 1, "capsize": 2})
        labels = [_printable(name) for name in frame.index]
        ax.set_yticks(places, labels, parse_math=False, usetex=False)
        ax.set_ylim(len(frame) - 0.4, -0.6)
        ax.axvline(0, color="black", lw=0.8)
        ax.set_xlabel(f"Fall in score when {self.change}{', with 95% interval' if intervals else ''}")
        if len(frame) < len(self.names):
            ax.set_title(f"The top {len(frame)} of {len(self.names)}", loc="left", fontsize="medium")
        ax.spines[["top", "right"]].set_visible(False)
        return ax


class ImportancesByMetric(dict[str, Importances]):
    """A dict of results, which prints as one table after another."""

    def __repr__(self) -> str:
        return "\n\n".join(f"{_printable(name)}\n{result!r}" for name, result in self.items())

    def _repr_html_(self) -> str:
        return "".join(f"<h4>{escape(name)}</h4>{result._repr_html_()}" for name, result in self.items())


def one_or_several(results: Mapping[str | None, Importances]) -> Importances | ImportancesByMetric:
    """What the user gets. A lone metric's name is None."""
    named = ImportancesByMetric({name: result for name, result in results.items() if name is not None})
    return results.get(None, named)


def _html_row(cells: list[str], tag: str) -> str:
    sides = ["left", *["right"] * (len(cells) - 1)]
    parts = [
        f'<{tag} style="text-align: {side}; padding: 0.2em 0.6em">{escape(cell)}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    ]
    return f"<tr>{''.join(parts)}</tr>"


def _printable(name: Any) -> str:
    """On one short line, and without characters that a terminal would act on."""
    text = "".join(character if character.isprintable() else repr(character)[1:-1] for character in str(name))
    # Long names, such as a survey's questions or a category's dummies, often differ only at the end.
    return text if len(text) <= 40 else f"{text[:20]}…{text[-19:]}"
