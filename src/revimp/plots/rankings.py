"""A family of quantities as ranked bars."""

from collections.abc import Mapping

import numpy as np

from revimp.plots import charts
from revimp.plots.picture import Picture
from revimp.quantities import Quantities, Quantity


def bar_of(quantity: Quantity, published: float | None = None) -> charts.Bar:
    low, high = (None, None) if quantity.seeds is None else np.quantile(quantity.values, [0.025, 0.975])
    return charts.Bar(quantity.median, low, high, published)


def key_to(bars: list[charts.Bar]) -> str:
    sentences = []
    if any(bar.low is not None for bar in bars):
        sentences.append("Bars are medians over the seeds; lines cover the central 95% of seeds.")
    if any(bar.published is not None for bar in bars):
        sentences.append("◇ marks the published value.")
    return " ".join(sentences)


def ranked_picture(title: str, items: Quantities, published: Mapping[str, float]) -> Picture:
    """`published` holds printed values by quantity name."""
    bars = {item: bar_of(quantity, published.get(quantity.key.name)) for item, quantity in items.items()}
    cut = f" The {charts.MOST_BARS} largest of {len(bars):,}." if len(bars) > charts.MOST_BARS else ""
    return Picture(title, key_to(list(bars.values())) + cut, charts.ranked_bars(bars))
