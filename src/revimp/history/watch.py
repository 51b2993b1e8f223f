"""What the history says about the present run."""

from pydantic import BaseModel

from revimp.history.comparison import Comparison
from revimp.history.store import History

RECENT, EARLIER, PLOTTED = 20, 20, 6


class MedianCourse(BaseModel):
    """A quantity's median by run number."""

    name: str
    baseline: float | None
    medians: dict[int, float]


class Watch(BaseModel):
    """`comparison` is None while there is no baseline."""

    comparison: Comparison | None = None
    timeline: list[MedianCourse] = []
    damaged: list[str] = []


def timeline(history: History, comparison: Comparison | None) -> tuple[list[MedianCourse], list[str]]:
    """The course of the first quantities that drifted, and a message for each damaged record met on the way.

    It reads the latest records and an even sample of the rest, so that a long history costs no more than a short one.
    """
    runs = history.runs()
    older = runs[:-RECENT]
    sampled = {*older[:: -(-len(older) // EARLIER) or 1], *runs[-RECENT:], *([comparison.before] if comparison else [])}
    records, damaged = history.read_sound(sorted(sampled))
    series = []
    for change in comparison.drift[:PLOTTED] if comparison else ():
        medians = {
            int(record.run.partition("-")[0]): median
            for record in records
            if (study := record.studies.get(change.study))
            and (median := study.medians().get(change.quantity)) is not None
        }
        series.append(MedianCourse(name=f"{change.study}: {change.quantity}", baseline=change.before, medians=medians))
    return series, damaged
