"""Plots as SVG text, narrow enough for a phone. Shape and lightness carry what colour carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from revimp.plots import svg
from revimp.plots.svg import BLUE, GREY, INK, ORANGE, PALE, WIDTH, Axis

MOST_BARS = 30
MOST_POINTS = 400
_FILLS = ["#6f9fd2", "#fbe0c6", "#4a5360", "white"]
_AXIS_HEIGHT = 22

Coordinates = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Bar:
    value: float
    low: float | None = None
    high: float | None = None
    published: float | None = None


def ranked_bars(bars: Mapping[str, Bar]) -> str:
    """The largest first, as far as `MOST_BARS`. A line is a range; a diamond is a published value."""
    largest = sorted(bars, key=lambda label: -abs(bars[label].value))[:MOST_BARS]
    return side_by_side({"": {label: bars[label] for label in largest}})


def side_by_side(series: Mapping[str, Mapping[str, Bar]]) -> str:
    """A group of bars per item, in the order of the first series. There may be four series."""
    first = next(iter(series.values()))
    ordered = sorted(first, key=lambda item: -first[item].value)
    items = list(dict.fromkeys([*ordered, *(item for bars in series.values() for item in bars)]))[:MOST_BARS]
    shown = [bars[item] for bars in series.values() for item in items if item in bars]
    ends = [end for bar in shown for end in (0, bar.value, bar.low, bar.high, bar.published)]
    axis = Axis.covering(ends, svg.room_for(items), WIDTH - svg.room_for(map(_value_of, shown)))

    parts, top = [], 3
    for name, fill in zip(series, _FILLS, strict=False):
        if name:
            parts += [svg.box(1, 19, top + 2, top + 12, fill, INK), svg.text(25, top + 7, name, most=48)]
            top += 17
    row_height = 13 * len(series) + 5
    for item in items:
        parts.append(svg.text(axis.start - 5, top + row_height / 2, item, "end"))
        for at, bars in enumerate(series.values()):
            if item in bars:
                parts.append(_bar(bars[item], axis, top + 9 + 13 * at, _FILLS[at]))
        top += row_height
    return svg.drawing(top + _AXIS_HEIGHT, [*parts, svg.x_axis(axis, top + 1, axis.ticks(4))])


def _bar(bar: Bar, axis: Axis, y: float, fill: str) -> str:
    drawn = svg.box(axis(0), axis(bar.value), y - 6, y + 6, fill, INK)
    if bar.low is not None and bar.high is not None:
        drawn += svg.line([(axis(bar.low), y), (axis(bar.high), y)], width=1.4)
    if bar.published is not None:
        drawn += svg.diamond(axis(bar.published), y)
    return drawn + svg.text(axis.end + 6, y, _value_of(bar))


def _value_of(bar: Bar) -> str:
    return f"{bar.value:,.0f}" if 1000 <= abs(bar.value) < 1e6 else f"{bar.value:.3g}"


def distribution(values: np.ndarray, published: float) -> str:
    """A histogram over the seeds, with the published value as a diamond."""
    axis, bottom = Axis.covering([values.min(), values.max(), published], 22, WIDTH - 22), 62
    counts, edges = np.histogram(values, bins=41, range=(axis.low, axis.high))
    heights = np.where(counts, np.maximum(50 * counts / counts.max(), 1.5), 0)  # a single seed stays visible
    outline = zip(map(axis, np.repeat(edges, 2)), bottom - np.pad(np.repeat(heights, 2), 1), strict=True)
    x = axis(published)
    marker = svg.line([(x, bottom), (x, 6)], ORANGE, 1.5) + svg.diamond(x, 6)
    return svg.drawing(
        bottom + _AXIS_HEIGHT, [svg.area(outline, BLUE), svg.x_axis(axis, bottom, axis.ticks(5)), marker]
    )


def curve(
    x: Coordinates | Sequence[str],
    y: Coordinates,
    *,
    low: Coordinates | None = None,
    high: Coordinates | None = None,
    x_label: str = "",
    rule: float | None = None,
    joined: bool = True,
) -> str:
    """A small plot of `y` against numbers or text levels, with a band from `low` to `high` and a dashed `rule`."""
    lows, highs = (y, y) if low is None or high is None else (low, high)
    bottom = 104
    up = Axis.covering([*y, *lows, *highs, rule], bottom, 8)
    left = svg.room_for(up.ticks(4))
    if any(isinstance(each, str) for each in x):
        across, joined = Axis(-0.5, len(x) - 0.5, left, WIDTH - 6), False
        places = [across(at) for at in range(len(x))]
        letters = max(2, 44 // len(x))
        labels = [
            svg.text(place, bottom + 12, str(level)[:letters], "middle") for level, place in zip(x, places, strict=True)
        ]
        axis = svg.x_axis(across, bottom, {}) + "".join(labels)
    else:
        numbers = [float(each) for each in x]
        across = Axis.covering(numbers, left, WIDTH - 18)
        places = [across(number) for number in numbers]
        whole = all(number.is_integer() for number in numbers)
        axis = svg.x_axis(across, bottom, across.ticks(5, least_step=1 if whole else 0))

    points, lower, upper = (list(zip(places, map(up, each), strict=True)) for each in (y, lows, highs))
    if joined:
        parts = [svg.area([*lower, *reversed(upper)], PALE), svg.line(points, BLUE, 1.8)]
    else:
        parts = [svg.line(ends, GREY) for ends in zip(lower, upper, strict=True) if ends[0] != ends[1]]
    if not joined or len(points) <= 40:
        step = -(-len(points) // MOST_POINTS) or 1
        parts += [svg.dot(*point) for point in points[::step] if np.isfinite(point).all()]
    if rule is not None:
        parts.append(svg.line([(across.start, up(rule)), (across.end, up(rule))], ORANGE, dashed=True))
    parts += [axis, svg.y_axis(up, left, up.ticks(4))]
    parts.append(svg.text((left + WIDTH) / 2, bottom + 28, x_label, "middle", most=48))
    return svg.drawing(bottom + _AXIS_HEIGHT + (16 if x_label else 0), parts)


def timeline(medians: Mapping[int, float], baseline: float | None) -> str:
    return curve(list(medians), list(medians.values()), x_label="run", rule=baseline)


def network(layers: Sequence[Sequence[str]], weights: Sequence[np.ndarray]) -> str:
    """A line per weight: as thick as it is large, and dashed where it is negative."""
    height = min(45 * max(map(len, layers)), 540)
    across = Axis(0, len(weights), svg.room_for(layers[0]) + 6, WIDTH - svg.room_for(layers[-1]) - 6)
    places = [
        [(across(depth), 6 + height * (at + 0.5) / len(units)) for at in range(len(units))]
        for depth, units in enumerate(layers)
    ]
    largest = max(np.abs(matrix).max() for matrix in weights) or 1
    parts = []
    for depth, matrix in enumerate(weights):
        for sender, receiver in np.argwhere(matrix):
            weight, ends = matrix[sender, receiver], [places[depth][sender], places[depth + 1][receiver]]
            parts.append(svg.line(ends, BLUE if weight > 0 else ORANGE, 0.5 + 4.5 * abs(weight) / largest, weight < 0))
    for depth, units in enumerate(layers):
        for unit, (x, y) in zip(units, places[depth], strict=True):
            parts.append(svg.dot(x, y, 7, "white", INK))
            if depth == 0:
                parts.append(svg.text(x - 11, y, unit, "end"))
            elif depth == len(weights):
                parts.append(svg.text(x + 11, y, unit))
            else:
                parts.append(svg.text(x, y - 15, unit, "middle"))
    return svg.drawing(height + 8, parts)


def agreement(labels: Sequence[str], matrix: np.ndarray) -> str:
    """The lower triangle of a correlation matrix, each cell with its number. Columns go by the rows' numbers."""
    rows, height = [f"{label} {number}" for number, label in enumerate(labels, 1)], 22
    across = Axis(0, max(len(rows) - 1, 1), svg.room_for(rows), WIDTH - 2)
    parts = [svg.text(across.start - 5, height * (row + 0.5), label, "end") for row, label in enumerate(rows)]
    for column, row in combinations(range(len(rows)), 2):
        value = matrix[row, column]
        fill = f"hsl({212 if value > 0 else 22},60%,{98 - 30 * abs(value):.0f}%)"
        parts.append(svg.box(across(column), across(column + 1), height * row, height * (row + 1), fill, "white"))
        parts.append(svg.text(across(column + 0.5), height * (row + 0.5), f"{value:.2f}".replace("0.", "."), "middle"))
    numbers = {str(column + 1): across(column + 0.5) for column in range(len(rows) - 1)}
    return svg.drawing(height * len(rows) + _AXIS_HEIGHT, [*parts, svg.x_axis(across, height * len(rows), numbers)])
