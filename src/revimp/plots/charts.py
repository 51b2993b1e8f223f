"""Plots as SVG text, narrow enough for a phone. Shape and hatching carry what colour carries."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

WIDTH = 4.0
MOST_BARS = 30
INK, BLUE, ORANGE, PALE = "#1c2430", "#3b6ea5", "#b8500a", "#e4e9ef"
_FILLS = [("#8fb4dc", ""), ("#f3c9a3", "////"), ("white", "...."), ("#b9c2cc", "\\\\\\\\")]
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "revimp",
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#6b7480",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
}


@dataclass(frozen=True)
class Bar:
    value: float
    low: float | None = None
    high: float | None = None
    published: float | None = None


@dataclass
class _Canvas:
    axes: Axes
    svg: str = ""


@contextmanager
def _canvas(
    height: float, *, left: float, right: float = 0.2, top: float = 0.08, bottom: float = 0.3
) -> Iterator[_Canvas]:
    """Margins are in inches, and given, since measuring them would draw each plot twice."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the reader's browser draws the text, with its own fonts
        total = height + top + bottom
        figure = Figure((WIDTH, total))
        canvas = _Canvas(figure.add_axes((left / WIDTH, bottom / total, 1 - (left + right) / WIDTH, height / total)))
        canvas.axes.xaxis.set_major_locator(MaxNLocator(4 if left < 1 else 3, steps=[1, 2, 5, 10], min_n_ticks=3))
        yield canvas
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
        canvas.svg = text.getvalue()


def _short(label: str, most: int = 24) -> str:
    label = "".join(character if character.isprintable() else " " for character in label)
    return label if len(label) <= most else f"{label[: most - 9]}…{label[-8:]}"


def _margin(labels: Sequence[str]) -> float:
    return 0.15 + 0.072 * max((len(_short(label)) for label in labels), default=0)


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks([])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    for row, label in enumerate(labels):
        axes.text(-0.02, row, _short(label), ha="right", va="center", transform=axes.get_yaxis_transform())


def _draw_bars(axes: Axes, rows: Sequence[float], bars: Sequence[Bar], thickness: float, fill: int, label: str) -> None:
    half, (colour, hatch) = thickness / 2, _FILLS[fill]
    placed = list(zip(rows, bars, strict=True))
    boxes = [[(0, y - half), (bar.value, y - half), (bar.value, y + half), (0, y + half)] for y, bar in placed]
    axes.add_collection(PolyCollection(boxes, facecolor=colour, edgecolor=INK, linewidth=0.4, hatch=hatch, label=label))
    if ranges := [[(bar.low, y), (bar.high, y)] for y, bar in placed if bar.low is not None]:
        axes.add_collection(LineCollection(list(np.array(ranges)), color=INK, linewidth=1.2))
    if marks := [(bar.published, y) for y, bar in placed if bar.published is not None]:
        axes.plot(*zip(*marks, strict=True), "D", markerfacecolor="white", color=ORANGE, markersize=5, clip_on=False)
    for y, bar in placed:
        shown = f"{bar.value:,.0f}" if 1000 <= abs(bar.value) < 1e6 else f"{bar.value:.3g}"
        axes.text(1.03, y, shown, va="center", size=8, transform=axes.get_yaxis_transform())
    axes.autoscale_view(scaley=False)


def ranked_bars(bars: Mapping[str, Bar]) -> str:
    """The largest first, as far as `MOST_BARS`. A line is a range; a diamond is a published value."""
    largest = sorted(bars, key=lambda label: -abs(bars[label].value))[:MOST_BARS]
    labels = sorted(largest, key=lambda label: -bars[label].value)
    with _canvas(0.2 * len(labels) + 0.05, left=_margin(labels), right=0.68) as canvas:
        _draw_bars(canvas.axes, range(len(labels)), [bars[label] for label in labels], 0.7, 0, "")
        _label_rows(canvas.axes, labels)
    return canvas.svg


def side_by_side(series: Mapping[str, Mapping[str, Bar]]) -> str:
    """A group of bars per item, in the order of the first series."""
    first = next(iter(series.values()))
    ordered = sorted(first, key=lambda item: -first[item].value)
    labels = list(dict.fromkeys([*ordered, *(item for bars in series.values() for item in bars)]))[:MOST_BARS]
    count = len(series)
    with _canvas(
        (0.14 * count + 0.06) * len(labels) + 0.05, left=_margin(labels), right=0.68, top=0.19 * count + 0.1
    ) as canvas:
        for at, (name, bars) in enumerate(series.items()):
            rows = [row + (at - (count - 1) / 2) * 0.84 / count for row, item in enumerate(labels) if item in bars]
            _draw_bars(canvas.axes, rows, [bars[item] for item in labels if item in bars], 0.78 / count, at, name)
        _label_rows(canvas.axes, labels)
        handles = [each for each in canvas.axes.collections if isinstance(each, PolyCollection)]
        canvas.axes.figure.legend(handles, [_short(name, 48) for name in series], loc="upper left")
    return canvas.svg


def distribution(values: np.ndarray, published: float, passing: Sequence[tuple[float, float]]) -> str:
    """A histogram over the seeds, the published value as a diamond, and a hatched strip of the values that pass."""
    low, high = min(values.min(), published), max(values.max(), published)
    pad = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else max(abs(high) * 0.01, 0.001)
    counts, edges = np.histogram(values, bins=41, range=(low - pad, high + pad))
    with _canvas(0.8, left=0.25, top=0.12) as canvas:
        axes, tall = canvas.axes, counts.max()
        axes.fill(np.repeat(edges, 2), [0, *np.repeat(counts, 2), 0], color=BLUE, linewidth=0.5)
        strip = [[(a, -0.2 * tall), (b, -0.2 * tall), (b, -0.05 * tall), (a, -0.05 * tall)] for a, b in passing]
        axes.add_collection(PolyCollection(strip, facecolor=PALE, edgecolor=INK, linewidth=0.4, hatch="////"))
        marker: dict[str, Any] = {
            "marker": "D",
            "markevery": [1],
            "markerfacecolor": "white",
            "markersize": 6,
            "clip_on": False,
        }
        axes.plot([published] * 2, [-0.22 * tall, 1.05 * tall], color=ORANGE, linewidth=1.3, **marker)
        axes.set(xlim=(low - 2 * pad, high + 2 * pad), ylim=(-0.22 * tall, 1.05 * tall), yticks=[])
        axes.spines["left"].set_visible(False)
    return canvas.svg


def network(layers: Sequence[Sequence[str]], weights: Sequence[np.ndarray]) -> str:
    """A line per weight: as thick as it is large, and dashed where it is negative."""
    heights = [(np.arange(len(units)) + 0.5) / len(units) for units in layers]
    largest = max(np.abs(matrix).max() for matrix in weights) or 1
    size = min(0.5 * max(map(len, layers)), 6)
    with _canvas(size, left=_margin(layers[0]), right=_margin(layers[-1]), bottom=0.05) as canvas:
        axes = canvas.axes
        for depth, matrix in enumerate(weights):
            for chosen, colour, dashes in ((matrix > 0, BLUE, "solid"), (matrix < 0, ORANGE, "dashed")):
                lines = [
                    [(depth, heights[depth][i]), (depth + 1, heights[depth + 1][j])] for i, j in np.argwhere(chosen)
                ]
                widths = 0.4 + 3.6 * np.abs(matrix[chosen]) / largest
                axes.add_collection(
                    LineCollection(lines, color=colour, linewidths=widths if lines else 1, linestyle=dashes)
                )
        for depth, units in enumerate(layers):
            axes.plot([depth] * len(units), heights[depth], "o", markersize=11, markerfacecolor="white", color=INK)
            offset, side = (
                ((-9, 0), "right") if depth == 0 else ((9, 0), "left") if depth == len(weights) else ((0, 11), "center")
            )
            for height, unit in zip(heights[depth], units, strict=True):
                axes.annotate(_short(unit), (depth, height), offset, textcoords="offset points", ha=side, va="center")
        axes.set(xlim=(-0.1, len(weights) + 0.1), ylim=(1, 0))
        axes.set_axis_off()
    return canvas.svg


def agreement(labels: Sequence[str], matrix: np.ndarray) -> str:
    """The lower triangle of a correlation matrix, each cell with its number. Columns go by the rows' numbers."""
    rows = [f"{label} {number}" for number, label in enumerate(labels, 1)]
    with _canvas(0.25 * len(labels), left=_margin(rows), right=0.03) as canvas:
        lower = np.where(np.tri(len(labels), k=-1, dtype=bool), matrix, np.nan)[:, :-1]
        canvas.axes.pcolormesh(
            *(np.arange(size + 1) - 0.5 for size in lower.shape[::-1]), lower, cmap="RdBu", vmin=-2, vmax=2
        )
        for row, column in np.argwhere(~np.isnan(lower)):
            canvas.axes.text(
                column, row, f"{lower[row, column]:.2f}".replace("0.", "."), ha="center", va="center", size=7.5
            )
        canvas.axes.set_xticks(range(len(labels) - 1), map(str, range(1, len(labels))))
        _label_rows(canvas.axes, rows)
    return canvas.svg


def timeline(medians: Mapping[int, float], baseline: float | None) -> str:
    """A quantity by run number, with the baseline's value as a dashed line."""
    with _canvas(1.0, left=0.85, top=0.2, bottom=0.45) as canvas:
        canvas.axes.plot(list(medians), list(medians.values()), "o-", color=BLUE, markersize=3.5)
        if baseline is not None:
            canvas.axes.axhline(baseline, color=ORANGE, linestyle="dashed", linewidth=1)
        canvas.axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        canvas.axes.yaxis.set_major_locator(MaxNLocator(3))
        canvas.axes.set_xlabel("run")
    return canvas.svg
