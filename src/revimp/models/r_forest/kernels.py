"""Compiled loops that grow trees. docs/measures.md states the rules that they follow.

A tree holds each row of its sample once, with a weight that counts the times it was drawn. A split's gain is the fall
in the sum of squared errors of `targets`: the numbers to predict, or a 0/1 column for each class, which makes it the
fall in n × Gini impurity. Of two classes, only the second has a column.

Ties between thresholds or classes are broken at random. As in R, the first of those that tie counts twice.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, arg-type, call-arg, index, return-value, var-annotated"

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from revimp.importance.draws import draw_below
from revimp.importance.lanes import lowest_bit
from revimp.importance.shuffle.jit import kernel

MOST_SEARCHED_LEVELS = 10  # a classifier tries every set of so many levels

NODE = np.dtype(
    [
        ("left", np.int32),  # within the tree, or −1 at a leaf; the right child comes next
        ("feature", np.int32),
        ("threshold", np.float64),
        ("left_levels", np.int64),  # of a factor, as bits
        ("gain", np.float64),
        ("cover", np.float64),
        ("prediction", np.float64),  # a number, or the number of a class
    ]
)


class Rules(NamedTuple):
    classes: int  # 0 for regression
    mtry: int
    nodesize: int
    sampsize: int
    replace: bool
    most_nodes: int


_inlined = partial(kernel, inline="always")


@kernel
def grow(
    rules: Rules,
    columns: np.ndarray,
    orders: np.ndarray,
    ranks: np.ndarray,
    levels: np.ndarray,
    targets: np.ndarray,
    random_states: np.ndarray,
    in_bag: np.ndarray,
    sizes: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Grow a tree for each random state, level by level. Their `sizes` of nodes follow one another in `nodes`.

    `columns`, their sorting `orders` and those orders' inverses `ranks` are shaped [features, rows]. `levels` is the
    number of a factor's levels, and 0 for a column of numbers.
    """
    features, rows = columns.shape
    weights, candidates = np.empty(rows), np.empty(features, np.uint32)
    members, in_order, spare = np.empty((3, rows), np.uint32)
    marks, marked_words = np.zeros(rows // 64 + 1, np.int64), np.zeros(rows // 4096 + 1, np.int64)
    bounds = np.empty((2 * rows + 1, 2), np.int64)  # where each node's rows stand in `members`
    totals, left_totals = np.empty((2, targets.shape[1]))
    first = 0
    for tree in range(len(random_states)):
        _draw_sample(rules, random_states, tree, spare, weights)
        distinct = 0
        for row in range(rows):
            in_bag[tree, row], members[distinct] = weights[row] > 0, row
            distinct += in_bag[tree, row]
        for feature in range(features):
            candidates[feature] = feature

        bounds[0, 0], bounds[0, 1] = 0, distinct
        count, number = 1, -1
        while number + 1 < count:
            number += 1
            node, start, stop = nodes[first + number], bounds[number, 0], bounds[number, 1]
            cover, is_pure = 0.0, True
            for output in range(len(totals)):
                cover = total = 0.0
                for at in range(start, stop):
                    row = members[uint64(at)]
                    cover += weights[row]
                    total += weights[row] * targets[row, output]
                    is_pure &= targets[row, output] == targets[members[uint64(start)], output]
                totals[output] = total
            node.left, node.feature, node.threshold, node.left_levels, node.gain, node.cover = -1, 0, 0.0, 0, 0.0, cover
            node.prediction = _prediction(rules.classes, totals, cover, random_states, tree)
            # R counts a row that was drawn twice as two in regression, but as one in classification.
            size = stop - start if rules.classes else cover
            if is_pure or (number > 0 and size <= rules.nodesize) or count + 2 > rules.most_nodes:
                continue

            best_gain = -1.0
            for tried in range(rules.mtry):
                at = tried + draw_below(random_states, tree, features - tried)
                feature = candidates[at]
                candidates[at], candidates[tried] = candidates[tried], feature
                threshold, left_levels = 0.0, 0
                if levels[feature] > 2:
                    gain, left_levels = _best_levels(
                        rules.classes, columns[feature], levels[feature], members[start:stop], weights, targets
                    )
                else:
                    _sort_rows(orders, ranks, feature, members, start, stop, marks, marked_words, in_order)
                    gain, threshold = _best_threshold(
                        columns,
                        feature,
                        in_order,
                        stop - start,
                        weights,
                        targets,
                        cover,
                        totals,
                        left_totals,
                        random_states,
                        tree,
                    )
                # In classification R lets a column of numbers take over a tie half the time, but never a factor.
                may_take_tie = rules.classes > 0 and levels[feature] == 0 and gain == best_gain
                if gain > best_gain or (may_take_tie and draw_below(random_states, tree, 2) == 0):
                    best_gain, node.feature, node.threshold, node.left_levels = gain, feature, threshold, left_levels
            if best_gain < 0:  # every candidate is constant here
                continue

            middle_at = _divide(node, columns, members, start, stop, spare)
            node.left, node.gain = count, best_gain * (2 if rules.classes == 2 else 1)
            bounds[count, 0], bounds[count, 1] = start, middle_at
            bounds[count + 1, 0], bounds[count + 1, 1] = middle_at, stop
            count += 2
        sizes[tree] = count
        first += count


@_inlined
def _draw_sample(rules: Rules, random_states: np.ndarray, tree: int, undrawn: np.ndarray, weights: np.ndarray) -> None:
    rows = len(weights)
    weights[:] = 0.0
    for row in range(rows):
        undrawn[row] = row
    for drawn in range(rules.sampsize):
        if rules.replace:
            weights[draw_below(random_states, tree, rows)] += 1
        else:
            at = drawn + draw_below(random_states, tree, rows - drawn)
            weights[undrawn[at]], undrawn[at] = 1.0, undrawn[drawn]


@_inlined
def _sort_rows(
    orders: np.ndarray,
    ranks: np.ndarray,
    feature: int,
    members: np.ndarray,
    start: int,
    stop: int,
    marks: np.ndarray,
    marked_words: np.ndarray,
    in_order: np.ndarray,
) -> None:
    """Sort a node's rows by a feature: mark their ranks in a table of bits, and read that in order.

    `marked_words` has a bit for each word of `marks`. Both are left as they came, all 0.
    """
    for at in range(start, stop):
        rank = int64(ranks[feature, members[uint64(at)]])
        marks[uint64(rank >> 6)] |= 1 << (rank & 63)
        marked_words[uint64(rank >> 12)] |= 1 << (rank >> 6 & 63)
    found = uint64(0)
    for group in range(len(marked_words)):
        words, marked_words[group] = marked_words[group], 0
        while words:
            word = uint64(64 * group + lowest_bit(words))
            words &= words - 1
            bits, marks[word] = marks[word], 0
            while bits:
                in_order[found] = orders[feature, uint64(64 * int64(word) + lowest_bit(bits))]
                found += uint64(1)
                bits &= bits - 1


@_inlined
def _best_threshold(
    columns: np.ndarray,
    feature: int,
    in_order: np.ndarray,
    size: int,
    weights: np.ndarray,
    targets: np.ndarray,
    cover: float,
    totals: np.ndarray,
    left_totals: np.ndarray,
    random_states: np.ndarray,
    tree: int,
) -> tuple[float, float]:
    """The largest gain from cutting the `size` sorted rows between two distinct values, or −1; and that midpoint."""
    threshold = 0.0
    gain, ties, left_cover, left_total = -1.0, 0, 0.0, 0.0
    left_totals[:] = 0.0
    for at in range(size - 1):
        row = in_order[uint64(at)]
        left_cover += weights[row]
        left_total += weights[row] * targets[row, 0]
        squares = (left_total * cover - totals[0] * left_cover) ** 2
        for output in range(1, len(totals)):
            left_totals[output] += weights[row] * targets[row, output]
            squares += (left_totals[output] * cover - totals[output] * left_cover) ** 2
        here = squares / (left_cover * (cover - left_cover) * cover)
        value, following = columns[feature, row], columns[feature, in_order[uint64(at + 1)]]
        if (here >= gain) & (value < following):
            ties = ties + 1 if here == gain else 2
            if here > gain or draw_below(random_states, tree, ties) == 0:
                middle = value / 2 + following / 2
                gain, threshold = here, middle if middle < following else value
    return gain, threshold


@_inlined
def _divide(node: Any, columns: np.ndarray, members: np.ndarray, start: int, stop: int, spare: np.ndarray) -> int:
    """Move the node's rows that go left to the front. Returns where the others start."""
    middle_at, moved, feature = start, 0, node.feature
    for at in range(start, stop):
        row = members[uint64(at)]
        value = columns[feature, row]
        goes_left = node.left_levels >> int64(value) & 1 if node.left_levels else int64(value <= node.threshold)
        members[uint64(middle_at)] = spare[uint64(moved)] = row
        middle_at += goes_left
        moved += 1 - goes_left
    for at in range(moved):
        members[uint64(middle_at + at)] = spare[at]
    return middle_at


@_inlined
def _prediction(classes: int, totals: np.ndarray, cover: float, random_states: np.ndarray, tree: int) -> float:
    """The mean, or the commonest class, with ties broken at random."""
    if classes == 0:
        return totals[0] / cover
    best, most, ties = 0, -1.0, 0
    for label in range(classes):
        count = cover - totals[0] if classes == 2 and label == 0 else totals[min(label, len(totals) - 1)]
        if count >= most:
            ties = ties + 1 if count == most else 2
            if count > most or draw_below(random_states, tree, ties) == 0:
                best, most = label, count
    return best


@kernel
def _best_levels(
    classes: int, codes: np.ndarray, levels: int, rows: np.ndarray, weights: np.ndarray, targets: np.ndarray
) -> tuple[float, int]:
    """The largest gain from splitting the rows by a factor, or −1; and the levels that then go left, as bits."""
    outputs = targets.shape[1]
    sums = np.zeros((levels + 1, outputs + 1))  # the last column is the weight, and the last line all levels'
    for row in rows:
        for line in (int64(codes[row]), levels):
            sums[line, outputs] += weights[row]
            for output in range(outputs):
                sums[line, output] += weights[row] * targets[row, output]
    present, last = 0, 0
    for level in range(levels):
        if sums[level, outputs] > 0:
            present, last = present | 1 << level, level

    best_gain, best_levels = -1.0, 0
    if classes and levels <= MOST_SEARCHED_LEVELS:
        # Every set of the levels that are here, but for the last. Absent levels go right, with that one.
        others = present ^ 1 << last
        subset = others & -others
        while subset:
            gain = _gain_of(subset, sums)
            if gain > best_gain:
                best_gain, best_levels = gain, subset
            subset = (subset - others) & others
        return best_gain, best_levels

    # The best set is a run of the levels in the order of their means. R gives an absent level the mean of the whole
    # table, to which `targets` are centred, or else the second class.
    means = np.full(levels, 1.0 if classes else 0.0)
    for level in range(levels):
        if present >> level & 1:
            means[level] = sums[level, 0] / sums[level, outputs]
    for level in range(levels):
        following, subset = np.inf, 0
        for other in range(levels):
            if present >> other & 1 and means[other] > means[level]:
                following = min(following, means[other])
        if not present >> level & 1 or following == np.inf:
            continue
        for other in range(levels):
            subset |= int64(means[other] <= means[level] or means[other] < (means[level] + following) / 2) << other
        gain = _gain_of(subset, sums)
        if gain > best_gain:
            best_gain, best_levels = gain, subset
    return best_gain, best_levels


@_inlined
def _gain_of(left_levels: int, sums: np.ndarray) -> float:
    whole, weight = sums.shape[0] - 1, sums.shape[1] - 1
    left_cover, squares = 0.0, 0.0
    for output in range(weight, -1, -1):
        left_total, remaining = 0.0, left_levels
        while remaining:
            left_total += sums[lowest_bit(remaining), output]
            remaining &= remaining - 1
        if output == weight:
            left_cover = left_total
        else:
            squares += (left_total * sums[whole, weight] - sums[whole, output] * left_cover) ** 2
    return squares / (left_cover * (sums[whole, weight] - left_cover) * sums[whole, weight])
