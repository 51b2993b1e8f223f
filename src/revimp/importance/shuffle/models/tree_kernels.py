"""Compiled loops for tree ensembles.

Shuffling a column moves a row to another leaf only if its path tests that column. So rows are sorted by leaf once,
which makes the rows of any node a contiguous run. For each node that tests a shuffled column, each of its rows finds
in one vector comparison the repeats that now turn the other way, and sends a *walker* down that side for all of them
together. Walkers advance one level at a time, without a branch on the way that they turn.

A walker is one integer: its repeats as a bit mask, then its node or leaf within the tree, then its row in the tile.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, arg-type, call-arg"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import int64, uint32, uint64

from revimp.importance.shuffle.jit import kernel, spread, vector_at

LANES = 32  # repeats per pass
ROW_BITS = 11
TILE = 1 << ROW_BITS  # most rows per pass
ROW = TILE - 1
MOST_LEAVES = 1 << (32 - ROW_BITS)
PLACE = MOST_LEAVES - 1
REPEATS_AND_ROW = ~(PLACE << ROW_BITS)

# A node's fields. A row goes right if its code exceeds CUT; a negative CUT is ~(where the node's table of codes that
# go right starts). A negative child is ~leaf. Nodes and leaves count from 0 in each tree, in depth-first order.
COLUMN, CUT, LEFT, RIGHT = range(4)
# The leaves below a node are FIRST to END; its right side's start at MIDDLE.
FIRST, MIDDLE, END, TREE = range(4)


@kernel
def lay_out(
    roots: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    nodes: np.ndarray,
    reach: np.ndarray,
    starts: np.ndarray,
    old_nodes: np.ndarray,
    old_leaves: np.ndarray,
) -> None:
    """Renumber the trees depth first. `starts[t]` becomes tree t's first node and first leaf."""
    stack = np.empty(len(left) + 2, int64)
    node = leaf = 0
    for tree in range(len(roots)):
        first_node, first_leaf = node, leaf
        starts[tree, 0], starts[tree, 1] = node, leaf
        old, parent, side, depth = int64(roots[tree]), -1, LEFT, 0
        while True:
            child = ~(leaf - first_leaf) if left[old] < 0 else node - first_node
            if parent >= 0:
                nodes[parent, side] = child
            if left[old] >= 0:
                old_nodes[node] = old
                reach[node, FIRST], reach[node, MIDDLE], reach[node, TREE] = leaf - first_leaf, -1, tree
                stack[depth] = node
                old, parent, side, depth, node = int64(left[old]), node, LEFT, depth + 1, node + 1
                continue
            old_leaves[leaf] = old
            leaf += 1
            while depth and reach[stack[depth - 1], MIDDLE] >= 0:
                depth -= 1
                reach[stack[depth], END] = leaf - first_leaf
            if not depth:
                break
            parent, side = stack[depth - 1], RIGHT
            reach[parent, MIDDLE] = leaf - first_leaf
            old = int64(right[old_nodes[parent]])
    starts[len(roots), 0], starts[len(roots), 1] = node, leaf


@kernel
def count_below(cuts: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """out[i] = 1 + the number of `cuts` below values[i]. They are sorted, and padded with infinity to a power of two.

    Many binary searches take each step together, each finding one more bit of its answer without a branch.
    """
    for start in range(0, len(values), 512):
        some, found = values[start : start + 512], out[start : start + 512]
        for i in range(len(some)):
            found[i] = 0
        half = len(cuts) >> 1
        while half:
            for i in range(len(some)):
                found[i] = 2 * found[i] + (cuts[uint64((2 * found[i] + 1) * half - 1)] < some[i])
            half >>= 1
        for i in range(len(some)):
            found[i] += 1


@kernel
def sort_by_leaf(
    nodes: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    codes: np.ndarray,
    start: int,
    trees: np.ndarray,
    order: np.ndarray,
) -> None:
    """order[t] = leaf << ROW_BITS | row, ascending, for the tile of rows from `start` and each of `trees`."""
    rows = order.shape[1]
    spare = np.empty(rows, uint32)
    stack = np.empty((rows + 1, 3), int64)
    for tree in trees:
        run, first = order[tree], starts[tree, 0]
        for row in range(rows):
            run[row] = row
        node, low, high, depth = 0 if starts[tree + 1, 0] > first else -1, 0, rows, 0
        while True:
            if node < 0:
                for at in range(low, high):
                    run[uint64(at)] |= ~node << ROW_BITS
                if not depth:
                    break
                depth -= 1
                node, low, high = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                continue
            here = uint64(first + node)
            column, cut = uint32(nodes[here, COLUMN]), int64(nodes[here, CUT])
            kept, moved = low, 0
            for at in range(low, high):
                row = run[uint64(at)]
                code = int64(codes[column, uint64(start + row)])
                right = int64(code > cut) if cut >= 0 else int64(members[uint64(~cut + code)])
                run[uint64(kept)] = spare[uint64(moved)] = row
                kept += 1 - right
                moved += right
            for at in range(moved):
                run[uint64(kept + at)] = spare[at]
            if kept == low:
                node = int64(nodes[here, RIGHT])
                continue
            if moved:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = nodes[here, RIGHT], kept, high
                depth += 1
            node, high = int64(nodes[here, LEFT]), kept


@kernel
def add_leaves(order: np.ndarray, starts: np.ndarray, outputs: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Add each row's leaves to out[output, row]."""
    for tree in range(len(order)):
        first = starts[tree, 1]
        for k in range(values.shape[1]):
            sums = out[outputs[tree] + k]
            for at in range(order.shape[1]):
                entry = order[tree, at]
                sums[entry & ROW] += values[uint64(first + (entry >> ROW_BITS)), k]


@intrinsic
def _above(_: Any, codes: Any, index: Any, cut: Any) -> Any:
    """Bit k says whether codes[index + k] > cut, for LANES codes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        some = builder.load(vector_at(context, builder, codes, arguments[0], arguments[1], LANES), align=2)
        limit = spread(builder, builder.trunc(arguments[2], some.type.element), LANES)
        return builder.zext(builder.bitcast(builder.icmp_unsigned(">", some, limit), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(codes, types.int64, types.int64), generate


@intrinsic
def _add_where(_: Any, sums: Any, index: Any, mask: Any, amount: Any) -> Any:
    """sums[index + k] += amount for each of the lowest eight bits k that `mask` has."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = vector_at(context, builder, sums, arguments[0], arguments[1], 8)
        chosen = builder.bitcast(builder.trunc(arguments[2], ir.IntType(8)), ir.VectorType(ir.IntType(1), 8))
        old = builder.load(pointer, align=8)
        builder.store(
            builder.select(chosen, builder.fadd(old, spread(builder, arguments[3], 8)), old), pointer, align=8
        )

    return types.void(sums, types.int64, types.int64, types.float64), generate


@kernel
def shuffled_tile(
    nodes: np.ndarray,
    reach: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    codes: np.ndarray,
    order: np.ndarray,
    tests: np.ndarray,
    columns: np.ndarray,
    slots: np.ndarray,
    lenders: np.ndarray,
    donors: np.ndarray,
    start: int,
    totals: np.ndarray,
    lent: np.ndarray,
    sums: np.ndarray,
    queues: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill out[repeat, output, row] for one tile and at most LANES repeats.

    `tests` are the nodes that test a shuffled column, ascending. `donors` are positions in the codes `lenders`.
    Those of `columns` are gathered first, into `lent`. `slots` gives each column's place among those, or len(columns)
    for any other shuffled one, or −1. `sums` and `queues` are room to work in.
    """
    rows, repeats = order.shape[1], len(donors)
    width = (repeats + 7) & ~7
    for slot in range(len(columns)):
        source = lenders[columns[slot]]
        for row in range(rows):
            for repeat in range(repeats):
                lent[uint64((slot * rows + row) * LANES + repeat)] = source[uint32(donors[repeat, uint64(start + row)])]
    for at in range(len(totals) * rows * width):
        sums[at] = 0.0
    walking, forking, landed, loyal, own = queues[0], queues[1], queues[2], queues[3], queues[4]
    everyone = (1 << repeats) - 1
    categorical = len(members) > 1

    def rightward(column: int, slot: int, row: int, cut: int) -> int:
        """The repeats in which the row's borrowed value goes right."""
        at, mask = (slot * rows + row) * LANES, 0
        if slot == len(columns):
            for repeat in range(repeats - 1, -1, -1):
                code = int64(lenders[column, uint32(donors[uint64(repeat), uint64(start + row)])])
                mask = 2 * mask + (int64(code > cut) if cut >= 0 else int64(members[uint64(~cut + code)]))
        elif cut < 0:
            for repeat in range(repeats - 1, -1, -1):
                mask = 2 * mask + members[uint64(~cut + lent[uint64(at + repeat)])]
        else:
            mask = _above(lent, at, cut)
        return mask

    test = 0
    while test < len(tests):
        tree = reach[tests[test], TREE]
        first_node, first_leaf = starts[tree, 0], starts[tree, 1]
        walkers = arrivals = covered = 0
        # Where repeats leave a row's own path, a walker starts. Queues are always written; counts decide what stays.
        while test < len(tests) and reach[tests[test], TREE] == tree:
            node = tests[test]
            test += 1
            at, size, key = 0, rows, int64(reach[node, FIRST]) << ROW_BITS
            while size > 1:
                half = size >> 1
                at += half & -int64(order[tree, uint64(at + half - 1)] < key)
                size -= half
            at += order[tree, at] < key
            # Below another test, only the repeats that have stayed on the row's own path so far count.
            fresh = everyone if reach[node, FIRST] >= covered else 0
            covered = int64(reach[node, END]) if fresh else covered
            column, cut = uint32(nodes[node, COLUMN]), int64(nodes[node, CUT])
            slot = int64(slots[column])
            for side in range(2):
                stop, other = int64(reach[node, MIDDLE + side]) << ROW_BITS, int64(nodes[node, RIGHT - side])
                queue, count = (2, arrivals) if other < 0 else (0, walkers)
                place = (~other if other < 0 else other) << ROW_BITS
                while at < rows and order[tree, uint64(at)] < stop:
                    entry = int64(order[tree, uint64(at)])
                    at += 1
                    row = entry & ROW
                    staying = (loyal[row] | fresh) & everyone
                    leaving = staying & (rightward(column, slot, row, cut) ^ -side)
                    loyal[row], own[row] = staying ^ leaving, entry >> ROW_BITS
                    queues[queue, uint64(count)] = leaving << 32 | place | row
                    count += leaving != 0
                walkers, arrivals = (walkers, count) if other < 0 else (count, arrivals)

        # A walker follows its row's own values, and forks where a shuffled column is tested again.
        while walkers:
            kept = forks = 0
            for at in range(walkers):
                walker = walking[at]
                here = uint64(first_node + (walker >> ROW_BITS & PLACE))
                column, cut = uint32(nodes[here, COLUMN]), int64(nodes[here, CUT])
                if slots[column] >= 0:
                    forking[uint64(forks)] = walker
                    forks += 1
                    continue
                code = int64(codes[column, uint64(start + (walker & ROW))])
                right = int64(code > cut)
                if categorical:
                    right = (right & ~(cut >> 63)) | members[uint64((~cut + code) & cut >> 63)]
                child = int64(nodes[here, uint64(LEFT + right)])
                leaf = child >> 63
                walking[uint64(kept)] = landed[uint64(arrivals)] = walker & REPEATS_AND_ROW | (child ^ leaf) << ROW_BITS
                kept += 1 + leaf
                arrivals -= leaf
            for at in range(forks):
                walker = forking[at]
                here = uint64(first_node + (walker >> ROW_BITS & PLACE))
                row, column = walker & ROW, uint32(nodes[here, COLUMN])
                rights = rightward(column, int64(slots[column]), row, int64(nodes[here, CUT]))
                for side in range(2):
                    going = (walker >> 32) & (rights ^ (side - 1)) & everyone
                    child = int64(nodes[here, LEFT + side])
                    leaf = child >> 63
                    walking[uint64(kept)] = landed[uint64(arrivals)] = going << 32 | (child ^ leaf) << ROW_BITS | row
                    kept += int64(going != 0) & ~leaf
                    arrivals += int64(going != 0) & leaf
            walkers = kept

        # Its repeats gain the leaf that it landed on, and lose the row's own.
        for k in range(values.shape[1]):
            base = (outputs[tree] + k) * rows
            for at in range(arrivals):
                walker = landed[at]
                row = walker & ROW
                gain = (
                    values[uint64(first_leaf + (walker >> ROW_BITS & PLACE)), k]
                    - values[uint64(first_leaf + own[row]), k]
                )
                cell = (base + row) * width
                _add_where(sums, cell, walker >> 32, gain)
                if width > 8:
                    _add_where(sums, cell + 8, walker >> 40, gain)
                    if width > 16:
                        _add_where(sums, cell + 16, walker >> 48, gain)
                        if width > 24:
                            _add_where(sums, cell + 24, walker >> 56, gain)

    for output in range(len(totals)):
        for block in range(0, rows, 64):
            for repeat in range(repeats):
                for row in range(block, block + 64 if block + 64 < rows else rows):
                    at = uint64(start + row)
                    out[repeat, output, at] = totals[output, at] + sums[uint64((output * rows + row) * width + repeat)]
