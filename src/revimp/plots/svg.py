"""The parts that charts are drawn from. Writing SVG directly takes a hundredth of a plotting library's time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

WIDTH = 360
INK, GREY, BLUE, ORANGE, PALE = "#1c2430", "#6b7480", "#3b6ea5", "#b8500a", "#dbe6f2"
_CHARACTER_WIDTH = 6.6


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto the coordinates from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def covering(cls, values: Iterable[float | None], start: float, end: float) -> "Axis":
        finite = [value for value in values if value is not None and math.isfinite(value)] or [0]
        low, high = min(finite), max(finite)
        margin = 0.03 * (high - low) if high - low > 1e-9 * abs(high) else max(0.01 * abs(high), 0.001)
        return cls(low - margin, high + margin, start, end)

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, most: int, least_step: float = 0) -> dict[str, float]:
        """The coordinates of up to `most` round values, by their labels."""
        rough = max((self.high - self.low) / most, least_step)
        power = math.floor(math.log10(rough))
        step = next(each * 10.0**power for each in (1, 2, 5, 10) if each * 10.0**power >= rough)
        values = [step * at for at in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        if step >= 1e5:
            return {f"{value:.3g}": self(value) for value in values}
        commas = "," if max(abs(self.low), abs(self.high)) >= 10_000 else ""  # so that years read as years
        return {f"{value:{commas}.12g}": self(value) for value in values}


def drawing(height: float, parts: Iterable[str]) -> str:
    size = f'width="{WIDTH}" height="{height:.0f}" viewBox="0 0 {WIDTH} {height:.0f}"'
    font = f'font-family="system-ui, sans-serif" font-size="11.5" fill="{INK}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>{"".join(parts)}</svg>\n'


def shortened(label: str, most: int = 24) -> str:
    label = "".join(character if character.isprintable() else " " for character in label)
    return label if len(label) <= most else f"{label[: most - 9]}…{label[-8:]}"


def room_for(labels: Iterable[str]) -> float:
    """An estimate, since the reader's browser draws the text in its own font."""
    return 12 + _CHARACTER_WIDTH * max((len(shortened(label)) for label in labels), default=0)


def text(x: float, y: float, label: str, anchor: str = "start", most: int = 24) -> str:
    """`y` is the middle of the line of text."""
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}">{escape(shortened(label, most))}</text>'


def line(points: Iterable[tuple[float, float]], colour: str = INK, width: float = 1, dashed: bool = False) -> str:
    dashes = ' stroke-dasharray="5 3"' if dashed else ""
    return f'<polyline points="{_path(points)}" fill="none" stroke="{colour}" stroke-width="{width:.1f}"{dashes}/>'


def area(points: Iterable[tuple[float, float]], fill: str, outline: str = "none", width: float = 0.5) -> str:
    return f'<polygon points="{_path(points)}" fill="{fill}" stroke="{outline}" stroke-width="{width}"/>'


def box(left: float, right: float, top: float, bottom: float, fill: str, outline: str = "none") -> str:
    return area([(left, top), (right, top), (right, bottom), (left, bottom)], fill, outline)


def dot(x: float, y: float, radius: float = 2.5, fill: str = BLUE, outline: str = "none") -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{fill}" stroke="{outline}"/>'


def diamond(x: float, y: float) -> str:
    return area([(x - 4.5, y), (x, y - 4.5), (x + 4.5, y), (x, y + 4.5)], "white", ORANGE, width=1.5)


def x_axis(axis: Axis, y: float, ticks: dict[str, float]) -> str:
    """A label that would touch the one before it is left out."""
    marks, taken = [], -math.inf
    for label, x in ticks.items():
        marks.append(line([(x, y), (x, y + 4)], GREY))
        half_width = _CHARACTER_WIDTH * len(label) / 2 + 2
        if x - half_width >= taken:
            marks.append(text(x, y + 12, label, "middle"))
            taken = x + half_width
    return line([(axis.start, y), (axis.end, y)], GREY) + "".join(marks)


def y_axis(axis: Axis, x: float, ticks: dict[str, float]) -> str:
    marks = [line([(x - 4, y), (x, y)], GREY) + text(x - 7, y, label, "end") for label, y in ticks.items()]
    return line([(x, axis.start), (x, axis.end)], GREY) + "".join(marks)


def _path(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points if math.isfinite(x + y))
