"""Compiled loops that send rows down the trees of a `Forest`.

Many rows take each step together, without a branch on the way that they turn, so that their waits for memory overlap.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, arg-type, call-arg"

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from revimp.importance.draws import draw_below
from revimp.importance.shuffle.jit import kernel
from revimp.importance.shuffle.models.forest import Forest

NODE, ROW, DONOR, PLACE = range(4)  # a walker's fields; its place is its position among the tree's out-of-bag rows
WALKERS = 1_024  # at a time


class Branches(NamedTuple):
    """The fields of a `Forest` that decide a row's way, as the kernels take them."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    category_test: np.ndarray  # the node's line in `goes_left`, or −1; empty if no node tests categories
    goes_left: np.ndarray  # [category tests, categories]


def branches_of(forest: Forest) -> Branches:
    lists = list(forest.categories.values())
    listed = np.concatenate([np.empty(0, int), *lists])
    goes_left = np.zeros((len(lists), listed.max(initial=0) + 1), bool)
    goes_left[np.arange(len(lists)).repeat([len(each) for each in lists]), listed] = True
    category_test = np.full(len(forest.left) if lists else 0, -1)
    category_test[list(forest.categories)] = np.arange(len(lists))
    links = (np.ascontiguousarray(each, np.int64) for each in (forest.left, forest.right, forest.feature))
    left, right, feature = links
    return Branches(left, right, feature, forest.threshold, forest.missing_left, category_test, goes_left)


@partial(kernel, inline="always")
def _child(branches: Branches, node: int, value: float) -> int:
    goes_left = (value <= branches.threshold[node]) | ((value != value) & branches.missing_left[node])
    if len(branches.category_test) and branches.category_test[node] >= 0 and value == value:
        is_listed = 0 <= value < branches.goes_left.shape[1]
        goes_left = is_listed and branches.goes_left[branches.category_test[node], int64(value)]
    right = branches.right[node]
    return right + (branches.left[node] - right) * goes_left


@kernel
def _walk(
    branches: Branches, X: np.ndarray, source: np.ndarray, shuffled: int, walkers: np.ndarray, leaves: np.ndarray
) -> None:
    """Take walkers from their splits to `leaves[place]`. They read the `shuffled` input from their donors' rows."""
    for start in range(0, len(walkers), WALKERS):
        some = walkers[start : start + WALKERS]
        count = len(some)
        while count:
            kept = 0
            for at in range(count):
                node, row, donor, place = some[at, NODE], some[at, ROW], some[at, DONOR], some[at, PLACE]
                column = uint64(branches.feature[node])
                lender = donor if source[column] == shuffled else row
                child = uint32(_child(branches, node, X[lender, column]))
                leaves[place] = child
                to = uint64(kept)
                some[to, NODE], some[to, ROW], some[to, DONOR], some[to, PLACE] = child, row, donor, place
                kept += branches.left[child] >= 0
            count = kept


@kernel
def find_leaves(branches: Branches, root: int, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The leaf that each of the rows reaches in one tree."""
    leaves = np.full(len(rows), root, np.uint32)
    if branches.left[root] >= 0:
        walkers = np.empty((len(rows), 4), np.uint32)
        for place in range(len(rows)):
            walkers[place, NODE], walkers[place, PLACE] = root, place
            walkers[place, ROW] = walkers[place, DONOR] = rows[place]
        _walk(branches, X, np.zeros(X.shape[1], np.int64), int64(-1), walkers, leaves)
    return leaves


@kernel
def sum_of_leaves(branches: Branches, roots: np.ndarray, values: np.ndarray, X: np.ndarray) -> np.ndarray:
    """[rows, outputs]: the values of the leaves that each row reaches, summed over the trees."""
    totals, rows = np.zeros((len(X), values.shape[1])), np.arange(len(X))
    for root in roots:
        leaves = find_leaves(branches, root, X, rows)
        for row in range(len(X)):
            for output in range(values.shape[1]):
                totals[row, output] += values[leaves[row], output]
    return totals


@kernel
def loss_rises(
    branches: Branches,
    roots: np.ndarray,
    predictions: np.ndarray,
    in_bag: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    source: np.ndarray,
    random_states: np.ndarray,
    out: np.ndarray,
) -> None:
    """out[tree, input, 0] = the rise of the mean loss on the tree's out-of-bag rows, when the input is shuffled.

    With further columns in `out`, `y` and the nodes' `predictions` are the numbers of classes, the loss is the error
    rate, and those columns get its rise on each class's rows. Otherwise the loss is the squared error.
    """
    inputs, classes = out.shape[1], out.shape[2] - 1
    for tree in range(len(roots)):
        rows = np.flatnonzero(~in_bag[tree])
        own_leaves = find_leaves(branches, roots[tree], X, rows)
        tests, first_test, order = _sort_by_path(branches, roots[tree], source, inputs, own_leaves)
        walkers, leaves, donors = np.empty((len(rows), 4), np.uint32), own_leaves.copy(), rows.copy()
        moved = np.empty(len(rows), np.uint32)
        sizes = np.zeros(1 + classes)
        sizes[0] = len(rows)
        if classes:
            for row in rows:
                sizes[1 + int64(y[row])] += 1

        for shuffled in range(inputs):
            # Only a row whose path tests the input can move. It draws a donor, without replacement.
            count, test = 0, first_test[shuffled]
            while test >= 0:
                node, start, stop, test = tests[test, 0], tests[test, 1], tests[test, 2], tests[test, 3]
                for at in range(start, stop):
                    to, place = uint64(count), order[uint64(at)]
                    drawn = uint64(count + draw_below(random_states, tree, len(rows) - count))
                    donors[to], donors[drawn] = donors[drawn], donors[to]
                    walkers[to, NODE], walkers[to, ROW], walkers[to, DONOR] = node, rows[place], donors[to]
                    walkers[to, PLACE] = moved[to] = place
                    count += 1
            _walk(branches, X, source, shuffled, walkers[:count], leaves)

            total = 0.0
            for at in range(count):
                place = moved[at]
                truth, before, after = (
                    y[uint64(rows[place])],
                    predictions[own_leaves[place]],
                    predictions[leaves[place]],
                )
                if classes:
                    rise = 1.0 * (before == truth) - (after == truth)
                    out[tree, shuffled, 1 + int64(truth)] += rise
                else:
                    rise = (after - truth) ** 2 - (before - truth) ** 2
                total += rise
            out[tree, shuffled, 0] = total
            for group in range(1 + classes):
                out[tree, shuffled, group] /= max(sizes[group], 1.0)


@kernel
def _sort_by_path(
    branches: Branches, root: int, source: np.ndarray, inputs: int, leaves: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Order the rows so that each node's are consecutive, and list the splits that first test an input on their way.

    Returns such splits as (node, start and stop in the order, the input's next such split or −1), each input's first
    one, and the order. A tree's nodes must be numbered consecutively from its root, each after its parent.
    """
    size, node = 1, 0
    while node < size:
        size = max(size, branches.left[root + node] - root + 1, branches.right[root + node] - root + 1)
        node += 1
    counts, starts = np.zeros((2, size), np.int64)
    for leaf in leaves:
        counts[leaf - root] += 1
    for node in range(size - 1, -1, -1):
        if branches.left[root + node] >= 0:
            counts[node] = counts[branches.left[root + node] - root] + counts[branches.right[root + node] - root]

    tests, first_test, found = np.empty((size, 4), np.int64), np.full(inputs, -1), 0
    covered = np.zeros(inputs, np.int64)  # the rows before this place have met the input, if they ever do
    waiting, height = np.empty(size + 1, np.int64), 1
    waiting[0] = 0
    while height:
        height -= 1
        node = waiting[height]
        if counts[node] == 0 or branches.left[root + node] < 0:
            continue
        tested = source[branches.feature[root + node]]
        if starts[node] >= covered[tested]:
            covered[tested] = starts[node] + counts[node]
            tests[found, 0], tests[found, 1], tests[found, 2] = root + node, starts[node], covered[tested]
            tests[found, 3], first_test[tested] = first_test[tested], found
            found += 1
        left, right = branches.left[root + node] - root, branches.right[root + node] - root
        starts[left], starts[right] = starts[node], starts[node] + counts[left]
        waiting[height], waiting[height + 1] = right, left
        height += 2

    order = np.empty(len(leaves), np.uint32)
    for place in range(len(leaves)):
        order[starts[leaves[place] - root]] = place
        starts[leaves[place] - root] += 1
    return tests, first_test, order
