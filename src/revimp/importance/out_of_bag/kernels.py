"""Compiled loops that send rows down the trees of a `Forest`.

Many rows take each step together, without a branch on the way that they turn, so that their waits for memory overlap.
A *walker* is one integer: its node, then its row's *place* among the rows that walk the tree.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, arg-type, call-arg, index"

import numpy as np
from numpy import int64, uint32, uint64

from revimp.importance.draws import draw_below
from revimp.importance.shuffle.jit import kernel
from revimp.importance.shuffle.models.forest import Forest

OWN, DONOR = 0, 1
UNTESTED = 2**32 - 1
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
    """What decides a row's way through a `Forest`. `source` gives the input that each feature comes from."""

    def __init__(self, forest: Forest, source: np.ndarray) -> None:
        self.roots, self.inputs = np.array(forest.roots, np.int64), int(source.max()) + 1
        self.nodes = np.empty(len(forest.left), BRANCH)
        numbers = (np.ascontiguousarray(each, np.int64) for each in (forest.left, forest.right, forest.feature, source))
        _pack(*numbers, forest.threshold, forest.missing_left, self.nodes)

        lists = list(forest.categories.values())
        listed = np.concatenate([np.empty(0, int), *lists])
        self.goes_right = np.ones((len(lists), listed.max(initial=0) + 1), bool)  # [category tests, categories]
        self.goes_right[np.arange(len(lists)).repeat([len(each) for each in lists]), listed] = False
        self.nodes["category_test"][list(forest.categories)] = np.arange(len(lists))

    def leaves(self, tree: int, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The leaf that each of the rows reaches. X is float64, row by row."""
        lenders, untracked = np.array([rows], np.uint32), np.empty((self.inputs, 0), np.uint32)
        return _find_leaves(self.nodes, self.goes_right, self.roots[tree], X, lenders, untracked)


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
    for number in range(len(nodes)):
        node, column = nodes[number], uint64(max(feature[number], 0))
        node.threshold, node.missing_right, node.is_leaf = threshold[number], not missing_left[number], left[number] < 0
        node.feature, node.input, node.category_test = column, source[column], -1
        node.children[0] = left[number] ^ left[uint64(max(left[number], 0))] >> 63
        node.children[1] = right[number] ^ left[uint64(max(right[number], 0))] >> 63


@kernel
def _walk(
    nodes: np.ndarray,
    goes_right: np.ndarray,
    X: np.ndarray,
    lenders: np.ndarray,
    lender_of: np.ndarray,
    walkers: np.ndarray,
    leaves: np.ndarray,
    first_tests: np.ndarray,
) -> None:
    """Take walkers from their splits to `leaves[place]`.

    They read an input from the row `lenders[lender_of[input], place]`: their own, or a donor's.
    `first_tests[input, place]`, unless it has no places, becomes the first node on the way that tests the input.
    """
    for start in range(0, len(walkers), WALKERS):
        some = walkers[start : start + WALKERS]
        count = len(some)
        while count:
            kept = 0
            for at in range(count):
                number, place = uint32(some[at] >> 32), uint32(some[at])
                node = nodes[number]
                if first_tests.shape[1]:  # a node has a lower number than those below it
                    first_tests[node.input, place] = min(first_tests[node.input, place], number)
                value = X[lenders[lender_of[node.input], place], node.feature]
                right = (value > node.threshold) | ((value != value) & node.missing_right)
                if node.category_test >= 0 and value == value:
                    right = goes_right[node.category_test, int64(value)] if 0 <= value < goes_right.shape[1] else True
                child = int64(node.children[uint32(right)])
                leaves[place], some[uint64(kept)] = ~child, child << 32 | int64(place)
                kept += child >= 0
            count = kept


@kernel
def _find_leaves(
    nodes: np.ndarray, goes_right: np.ndarray, root: int, X: np.ndarray, lenders: np.ndarray, first_tests: np.ndarray
) -> np.ndarray:
    leaves, walkers = np.empty(lenders.shape[1], np.uint32), np.empty(lenders.shape[1], np.int64)
    for place in range(len(leaves)):
        leaves[place], walkers[place] = root, root << 32 | place
    if not nodes[root].is_leaf:
        _walk(nodes, goes_right, X, lenders, np.zeros(len(first_tests), np.uint8), walkers, leaves, first_tests)
    return leaves


@kernel
def sum_of_leaves(
    nodes: np.ndarray, goes_right: np.ndarray, roots: np.ndarray, values: np.ndarray, X: np.ndarray
) -> np.ndarray:
    """[rows, outputs]: the values of the leaves that each row reaches, summed over the trees. Inputs are features."""
    totals, lenders = np.zeros((len(X), values.shape[1])), np.empty((1, len(X)), np.uint32)
    for row in range(len(X)):
        lenders[OWN, row] = row
    for root in roots:
        leaves = _find_leaves(nodes, goes_right, root, X, lenders, np.empty((X.shape[1], 0), np.uint32))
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
    y: np.ndarray,
    random_states: np.ndarray,
    out: np.ndarray,
) -> None:
    """out[tree, input, 0] = the rise of the mean loss on the tree's out-of-bag rows, when the input is shuffled.

    With further columns in `out`, `y` and the nodes' `predictions` are the numbers of classes, the loss is the error
    rate, and those columns get its rise on each class's rows. Otherwise the loss is the squared error.
    """
    inputs, classes = out.shape[1], out.shape[2] - 1
    donors, moving, leaves = np.empty((3, len(X) + 1), np.uint32)
    walkers, untracked = np.empty(len(X) + 1, np.int64), np.empty((inputs, 0), np.uint32)
    lender_of = np.zeros(inputs, np.uint8)
    for tree in range(len(roots)):
        rows = 0
        for row in range(len(X)):
            donors[uint64(rows)] = row
            rows += not in_bag[tree, row]
        lenders, first_tests = np.empty((2, rows), np.uint32), np.full((inputs, rows), UNTESTED, np.uint32)
        sizes = np.zeros(1 + classes)
        sizes[0] = rows
        for place in range(rows):
            lenders[OWN, place] = donors[place]
            if classes:
                sizes[1 + int64(y[donors[place]])] += 1
        own_leaves = _find_leaves(nodes, goes_right, roots[tree], X, lenders, first_tests)

        for shuffled in range(inputs):
            # Only a row whose path tests the input can move. It draws a donor, without replacement.
            count = 0
            for place in range(rows):
                moving[uint64(count)] = place
                count += first_tests[shuffled, place] != UNTESTED
            for at in range(count):
                drawn, mover = uint64(at + draw_below(random_states, tree, rows - at)), moving[at]
                donors[at], donors[drawn] = donors[drawn], donors[at]
                lenders[DONOR, mover], walkers[at] = donors[at], int64(first_tests[shuffled, mover]) << 32 | mover
            lender_of[shuffled] = DONOR
            _walk(nodes, goes_right, X, lenders, lender_of, walkers[:count], leaves, untracked)
            lender_of[shuffled] = OWN

            total = 0.0
            for at in range(count):
                mover = moving[at]
                truth = y[lenders[OWN, mover]]
                before, after = predictions[own_leaves[mover]], predictions[leaves[mover]]
                if classes:
                    rise = 1.0 * (before == truth) - (after == truth)
                    out[tree, shuffled, uint64(1 + truth)] += rise
                else:
                    rise = (after - truth) ** 2 - (before - truth) ** 2
                total += rise
            out[tree, shuffled, 0] = total
            for group in range(1 + classes):
                out[tree, shuffled, group] /= max(sizes[group], 1.0)
