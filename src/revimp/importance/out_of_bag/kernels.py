"""Compiled loops that send rows down the trees of a `Forest`.

Many rows take each step together, without a branch on the way that they turn, so that their waits for memory overlap.
A *walker* is one integer: its node, then its row's *place* among the rows that walk the tree.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, arg-type, call-arg, index, return-value"

from functools import partial
from typing import Any

import numpy as np
from numpy import int64, uint32, uint64

from revimp.importance.draws import draw_below
from revimp.importance.shuffle.jit import kernel
from revimp.importance.shuffle.models.forest import Forest

OWN, DONOR = 0, 1
UNTESTED = -1
WALKERS = 1_024  # at a time

BRANCH = np.dtype(
    [
        ("threshold", np.float64),
        ("children", np.int32, 2),  # left and right; a leaf is ~node
        ("feature", np.uint32),
        ("input", np.uint32),
        ("category_test", np.int32),  # the node's line in `goes_right`, or −1
        ("missing_right", np.bool_),
        ("is_leaf", np.bool_),
    ],
    align=True,
)


class Branches:
    """What decides a row's way through a `Forest`. `source` gives the input that each feature comes from.

    Its methods take X as float64, row by row.
    """

    def __init__(self, forest: Forest, source: np.ndarray) -> None:
        self.roots = np.array(forest.roots, np.int64)
        self.nodes = np.empty(len(forest.left), BRANCH)
        numbers = (np.ascontiguousarray(each, np.int64) for each in (forest.left, forest.right, forest.feature, source))
        _pack(*numbers, forest.threshold, forest.missing_left, self.nodes)
        self.goes_right = np.ones((0, 0), bool)  # [category tests, categories]
        if forest.categories:
            lists = list(forest.categories.values())
            listed = np.concatenate(lists)
            self.goes_right = np.ones((len(lists), listed.max(initial=0) + 1), bool)
            self.goes_right[np.arange(len(lists)).repeat([len(each) for each in lists]), listed] = False
            self.nodes["category_test"][list(forest.categories)] = np.arange(len(lists))

    def leaves(self, tree: int, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The leaf that each of the rows reaches."""
        untracked = np.empty((0, 0, 2), np.int32)
        return _find_leaves(self.nodes, self.goes_right, self.roots[tree], X, False, rows.astype(np.uint32), untracked)

    def sum_of_leaves(self, values: np.ndarray, X: np.ndarray) -> np.ndarray:
        """[rows, outputs]: the values of the leaves that each row reaches, summed over the trees."""
        return _sum_of_leaves(self.nodes, self.goes_right, self.roots, values, X)


@kernel
def _pack(
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    source: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """A leaf's negative `left` and `feature` are handled by their sign bits, since a branch would be unpredictable."""
    for number in range(len(nodes)):
        node, is_split = nodes[number], ~(left[number] >> 63)
        column = uint64(feature[number] & is_split)
        node.threshold, node.missing_right, node.is_leaf = threshold[number], not missing_left[number], not is_split
        node.feature, node.input, node.category_test = column, source[column], -1
        node.children[0] = left[number] ^ left[uint64(left[number] & is_split)] >> 63
        node.children[1] = right[number] ^ left[uint64(right[number] & is_split)] >> 63


@partial(kernel, inline="always")
def _child(node: Any, value: float, goes_right: np.ndarray, plain: bool) -> int:
    """`plain` promises that no value is missing and that no node tests categories."""
    right = value > node.threshold
    if not plain:
        right |= (value != value) & node.missing_right
        if node.category_test >= 0 and value == value:
            right = goes_right[node.category_test, int64(value)] if 0 <= value < goes_right.shape[1] else True
    return int64(node.children[uint32(right)])


@kernel
def _find_leaves(
    nodes: np.ndarray, goes_right: np.ndarray, root: int, X: np.ndarray, plain: bool, rows: np.ndarray, ways: np.ndarray
) -> np.ndarray:
    """The leaf that each of the rows reaches.

    `ways[input, place]`, unless it is empty, starts as `UNTESTED`. It becomes the first node on the row's way that
    tests the input, and the child that the row takes at the last such node.
    """
    leaves, walkers = np.empty(len(rows), np.uint32), np.empty(WALKERS, np.int64)
    for start in range(0, len(rows), WALKERS):
        count = min(WALKERS, len(rows) - start)
        for at in range(count):
            leaves[start + at], walkers[at] = root, root << 32 | start + at
        while count and not nodes[root].is_leaf:
            kept = 0
            for at in range(count):
                number, place = walkers[at] >> 32, uint32(walkers[at])
                node = nodes[uint64(number)]
                child = _child(node, X[rows[place], node.feature], goes_right, plain)
                if len(ways):
                    first = int64(ways[node.input, place, 0])
                    ways[node.input, place, 0] = first + ((number - first) & first >> 63)
                    ways[node.input, place, 1] = child
                leaves[place], walkers[uint64(kept)] = ~child, child << 32 | int64(place)
                kept += child >= 0
            count = kept
    return leaves


@kernel
def _sum_of_leaves(
    nodes: np.ndarray, goes_right: np.ndarray, roots: np.ndarray, values: np.ndarray, X: np.ndarray
) -> np.ndarray:
    totals, rows = np.zeros((len(X), values.shape[1])), np.empty(len(X), np.uint32)
    for row in range(len(X)):
        rows[row] = row
    for root in roots:
        leaves = _find_leaves(nodes, goes_right, root, X, np.bool_(False), rows, np.empty((0, 0, 2), np.int32))
        for output in range(values.shape[1]):
            for row in range(len(X)):
                totals[row, output] += values[leaves[row], output]
    return totals


@kernel
def loss_rises(
    nodes: np.ndarray,
    goes_right: np.ndarray,
    roots: np.ndarray,
    predictions: np.ndarray,
    in_bag: np.ndarray,
    X: np.ndarray,
    complete: bool,
    y: np.ndarray,
    random_states: np.ndarray,
    out: np.ndarray,
) -> None:
    """out[tree, input, 0] = the rise of the mean loss on the tree's out-of-bag rows, when the input is shuffled.

    With further columns in `out`, `y` and the nodes' `predictions` are the numbers of classes, the loss is the error
    rate, and those columns get its rise on each class's rows. Otherwise the loss is the squared error.
    `complete` says that X has no missing value.
    """
    inputs, classes, plain = out.shape[1], out.shape[2] - 1, complete and len(goes_right) == 0
    donors, lenders = np.empty(len(X) + 1, np.uint32), np.empty((2, len(X)), np.uint32)
    walkers, arrived = np.empty((2, len(X) + 1), np.int64)
    lender_of = np.full(inputs, OWN, np.uint8)
    for tree in range(len(roots)):
        rows = 0
        for row in range(len(X)):
            donors[uint64(rows)] = row
            rows += not in_bag[tree, row]
        sizes = np.zeros(1 + classes)
        sizes[0] = rows
        for place in range(rows):
            lenders[OWN, place] = donors[place]
            if classes:
                sizes[uint64(1 + y[donors[place]])] += 1
        ways = np.full((inputs, rows, 2), UNTESTED, np.int32)
        own_leaves = _find_leaves(nodes, goes_right, roots[tree], X, plain, donors[:rows], ways)

        for shuffled in range(inputs):
            # Only a row whose way tests the input can move. It draws a donor, without replacement.
            count = 0
            for place in range(rows):
                walkers[uint64(count)] = int64(ways[shuffled, place, 0]) << 32 | place
                count += ways[shuffled, place, 0] != UNTESTED
            for at in range(count):
                drawn = uint64(at + draw_below(random_states, tree, rows - at))
                donors[at], donors[drawn] = donors[drawn], donors[at]
                lenders[DONOR, uint32(walkers[at])] = donors[at]

            # A walker that is still on its row's own way after the input's last test drops out.
            lender_of[shuffled], arrivals = DONOR, 0
            while count:
                kept = 0
                for at in range(count):
                    node, place = nodes[uint32(walkers[at] >> 32)], uint32(walkers[at])
                    child = _child(node, X[lenders[lender_of[node.input], place], node.feature], goes_right, plain)
                    has_left = child != ways[shuffled, place, 1]
                    walkers[uint64(kept)] = arrived[uint64(arrivals)] = child << 32 | int64(place)
                    kept += has_left & (child >= 0)
                    arrivals += has_left & (child < 0)
                count = kept
            lender_of[shuffled] = OWN

            total = 0.0
            for at in range(arrivals):
                leaf, place = uint32(~arrived[at] >> 32), uint32(arrived[at])
                truth, before, after = y[lenders[OWN, place]], predictions[own_leaves[place]], predictions[leaf]
                if classes:
                    rise = 1.0 * (before == truth) - (after == truth)
                    out[tree, shuffled, uint64(1 + truth)] += rise
                else:
                    rise = (after - truth) ** 2 - (before - truth) ** 2
                total += rise
            out[tree, shuffled, 0] = total
            for group in range(1 + classes):
                out[tree, shuffled, group] /= max(sizes[group], 1.0)
