"""A ranking, and what its numbers allow to be said."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from revimp.rank import chance
from revimp.rank.findings import Finding, Topic, counted, figure, joined, listed
from revimp.rank.measure import Measured
from revimp.rank.plan import RankPlan
from revimp.rank.request import FOLDS, Task

NEARLY_PERFECT = 0.99
MOST_IN_HEADLINE = 5
MOST_PRINTED = 10
MOST_PER_TOPIC = 5
_FLAGS = {Topic.LEAK: "possible leak", Topic.CORRELATED: "correlated", Topic.GROUP_LEVEL: "constant within groups"}


@dataclass(frozen=True, repr=False, eq=False)
class RankedTable:
    """What `rank` found. `sets` are the correlated columns, each set with its weakest association."""

    plan: RankPlan
    measured: Measured
    sets: list[tuple[list[str], float]]
    written: list[str] = field(default_factory=list)  # sentences on the files that were written

    def to_frame(self) -> pd.DataFrame:
        """As importance.csv: a row per ranked column, the most important first."""
        flags: dict[str, list[str]] = {name: [] for name in self.measured.columns.index}
        for finding in self.findings:
            for name in finding.columns:
                if finding.kind in _FLAGS and name in flags:
                    flags[name].append(_FLAGS[finding.kind])
        frame = self.measured.columns.assign(flags=["; ".join(each) for each in flags.values()])
        return frame.set_axis(pd.Index(list(flags), name="feature"))

    @property
    def beats_chance(self) -> bool:
        return self.measured.p_value < chance.LEVEL

    @property
    def scores(self) -> str:
        score, guess = figure(self.measured.score, 4), figure(self.measured.guess, 4)
        return f"Held-out {self.plan.metric}: {score}, against {guess} for a guess that ignores the columns."

    @cached_property
    def findings(self) -> list[Finding]:
        order = list(Topic)
        found = [*self._on_model(), *self._on_sets(), *self.plan.findings]
        return sorted(found, key=lambda finding: order.index(finding.kind))

    @property
    def suspects(self) -> list[str]:
        """The ranked columns that may leak the target."""
        leaking = {name for each in self.plan.findings if each.kind is Topic.LEAK for name in each.columns}
        return [name for name in self.measured.columns.index if name in leaking]

    @property
    def doubtful(self) -> bool:
        return not self.beats_chance or bool(self.suspects)

    @cached_property
    def members(self) -> list[list[str]]:
        """Each set's columns, the most important first."""
        place = {name: at for at, name in enumerate(self.measured.columns.index)}
        return [sorted(names, key=place.__getitem__) for names, _ in self.sets]

    @property
    def headline(self) -> str:
        plan, sentences = self.plan, []
        if plan.target_codes:
            codes = joined([f"{code:g}" for code in plan.target_codes])
            share = plan.source[plan.request.target].isin(plan.target_codes).mean()
            sentences.append(f"The target is {codes} in {share:.0%} of the rows, which was taken to mean missing.")
        sentences.append(self._verdict())
        if plan.input_taken_for_group:
            label = listed([plan.input_taken_for_group])
            sentences.append(f"The target differs by {label}, which groups the rows and is ranked only with --keep.")
        return " ".join(sentences)

    def _verdict(self) -> str:
        if not self.beats_chance and self._too_few_groups:
            return f"With {self._too_few_groups} groups, the model cannot be told from chance: the ranking is rough."
        if not self.beats_chance:
            return "The model is no better than chance: do not rely on this ranking."
        if self.suspects:
            return f"Check {listed(self.suspects, 3)} for a leak before you rely on this ranking."
        clear = self._clear()
        if not clear and self.measured.steady_leader:
            leader = listed([self.measured.steady_leader])
            return f"The model relies on {leader} most, but how much is uncertain: every column's interval includes 0."
        if not clear:
            return "The model beats chance, but the order is uncertain: every column's interval includes 0."
        if len(clear) > MOST_IN_HEADLINE:
            clear = [*clear[:MOST_IN_HEADLINE], f"{len(clear) - MOST_IN_HEADLINE:,} more"]
        given = "Given the other columns, the" if self.plan.request.conditional else "The"
        verdict = f"{given} model clearly relies on {joined(clear)}."
        if self._uncertain_leader:
            verdict += f" The largest importance, though uncertain, is that of {listed([self._uncertain_leader])}."
        return verdict

    @property
    def _uncertain_leader(self) -> str | None:
        """The first column, if neither its own interval nor that of its set lies above 0."""
        columns, sets = self.measured.columns, self.measured.sets
        first = columns.index[0]
        set_lows = [sets.loc[number, "low"] for number, names in enumerate(self.members) if first in names]
        return None if max([columns.loc[first, "low"], *set_lows]) > 0 else first

    @property
    def _too_few_groups(self) -> int:
        """Their number, if the model does much better than a guess, but the groups are too few to prove it."""
        groups = self.plan.groups
        if groups is None or self.measured.explained <= 0.25:
            return 0
        count = int(groups.max()) + 1
        return count if count < 2 * FOLDS else 0

    def _clear(self) -> list[str]:
        """Whatever has an interval above 0, the largest first. A set stands for its columns, unless one carries it."""
        columns, sets = self.measured.columns, self.measured.sets
        sizes = columns["importance"][columns["low"] > 0].to_dict()
        clear = []
        for number, names in enumerate(self.members):
            whole = sets.loc[number]
            if whole["low"] > 0 and sizes.get(names[0], 0) < 0.8 * whole["importance"]:
                clear.append((whole["importance"], f"the correlated set of {listed(names, 4)}"))
                sizes = {name: size for name, size in sizes.items() if name not in names}
        clear += [(size, listed([name])) for name, size in sizes.items()]
        ordered = [words for _, words in sorted(clear, key=lambda each: -each[0])]
        # After a set's own list of names, "on" shows where the next item begins.
        if len(clear) > len(sizes):
            return [ordered[0], *(f"on {words}" for words in ordered[1:])]
        return ordered

    def _on_model(self) -> Iterator[Finding]:
        measured = self.measured
        if not self.beats_chance:
            yield Finding(
                Topic.CHANCE,
                f"Its predictions for held-out rows follow the target no more than luck could (p = "
                f"{measured.p_value:.2f}). The columns say little about it, or there are too few "
                f"{'rows' if self.plan.groups is None else 'independent groups of rows'} to tell.",
            )
        elif not measured.beats_guess:
            yield Finding(
                Topic.WEAK,
                f"The model finds a pattern, but its {self.plan.metric} is no better than a guess's. Trust the "
                "order more than the sizes, and compare another --model or --metric.",
            )
        if measured.explained >= NEARLY_PERFECT and not self.suspects:
            what = "class" if self.plan.task is Task.CLASSIFICATION else "target"
            yield Finding(
                Topic.NOTE,
                f"The model predicts the {what} almost perfectly. Check that it was not computed from the top columns.",
            )
        for note in measured.notes:
            yield Finding(Topic.NOTE, note)

    def _on_sets(self) -> Iterator[Finding]:
        for number, whole in self.measured.sets.sort_values("importance", ascending=False, kind="stable").iterrows():
            names, weakest = self.members[number], self.sets[number][1]
            strength = f"{weakest:.2f} or more" if len(names) > 2 else f"{weakest:.2f}"
            yield Finding(
                Topic.CORRELATED,
                f"{listed(names)} are correlated ({strength}) and share their importance, so their own order says "
                f"little. Shuffled together: {figure(whole['importance'])} "
                f"({figure(whole['low'])} to {figure(whole['high'])}).",
                names,
            )

    def __repr__(self) -> str:
        """What the command prints."""
        plan = self.plan
        about = f"{plan.task.capitalize()} of {plan.request.target!r} on {len(plan.frame):,} rows ({plan.task_reason})."
        told = []
        for topic in Topic:
            texts = [finding.text for finding in self.findings if finding.kind is topic]
            if len(texts) > MOST_PER_TOPIC:
                texts[MOST_PER_TOPIC:] = [f"{len(texts) - MOST_PER_TOPIC:,} more in the report."]
            told += [f"{topic.capitalize()}: {text}" for text in texts]
        blocks = [[self.headline, about, self.scores], self._top_rows(), told, self.written]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)

    def _top_rows(self) -> list[str]:
        columns, directions = self.measured.columns, self.measured.directions
        shapes = {name: each.shape for name, each in directions.items()}
        outcomes = {each.outcome for each in directions.values()}
        if len(outcomes) > 1:  # each column is shown with the class that it moves most
            heading = "direction"
            shapes = {name: f"{each.outcome}: {each.shape}" for name, each in directions.items()}
        else:
            heading = _printable("".join(outcomes), 60)
        rows = [("column", "importance", "95% interval", heading)]
        for name, value, low, high, _ in columns[:MOST_PRINTED].itertuples():
            rows.append((_printable(name, 40), figure(value), f"{figure(low)} to {figure(high)}", shapes.get(name, "")))
        first, _, third, _ = (max(map(len, cells)) for cells in zip(*rows, strict=True))
        lines = [f"{name:{first}}  {value:>10}  {span:{third}}  {shape}".rstrip() for name, value, span, shape in rows]
        if len(columns) > MOST_PRINTED:
            lines.append(f"and {counted(len(columns) - MOST_PRINTED, 'more column')}")
        return lines


def _printable(text: str, most: int) -> str:
    return text[:most] if text.isprintable() else repr(text[:most])
