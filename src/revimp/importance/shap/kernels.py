"""Compiled loops for the SHAP values of trees.

Rows go down a tree in *batches* of `LANES`. A row *follows* a column at a node if it obeys every test of that column
on the way to the node. A tree's splits are visited depth first, and what is known of a node is kept in its *slot*:
1 for the root, 2 and 3 for its children, 4 and 5 for the children of whichever of those is being visited, and so on.

Tables of floats are shaped [lines, LANES]. `cells` has a line for each batch and tested column, and `out` for each
output, batch and input.
"""

# numba, not mypy, checks the types inside a kernel.
# mypy: disable-error-code="assignment, arg-type, call-arg, index, return-value, var-annotated"

from functools import partial
from typing import Any

import numpy as np
from numpy import int64, uint32, uint64

from revimp.importance.lanes import (
    ALL_LANES,
    LANES,
    above,
    at_most,
    equal,
    filled,
    load,
    lowest_bit,
    store,
    where,
)
from revimp.importance.shuffle.jit import kernel

UNTESTED, ROOT = 0, 1  # slots; every row follows a column that has not been tested
PATTERN_BITS = 16  # on a path of more columns, too few rows are alike to look for them

SPLIT = np.dtype(
    [
        ("node", np.int32),  # in the `Forest`
        ("parent", np.int32),  # a split, or −1
        ("slot", np.int32),
        ("earlier", np.int32),  # the slot just below the last test of the same column on the way here
        ("column", np.int32),  # in `cells`
        ("input", np.int32),  # in `out`
        ("left_leaf", np.int32),  # in the `Forest`, or −1 if the child is a split
        ("right_leaf", np.int32),
        ("first_category", np.int32),  # −1 if it tests a threshold
        ("end_category", np.int32),
        ("missing_left", np.bool_),
        ("threshold", np.float64),
        ("left_share", np.float64),  # of the cover
        ("earlier_share", np.float64),  # the product of the shares at the column's earlier tests
    ],
    align=True,
)
TREE = np.dtype(
    [
        ("first", np.int64),  # its splits
        ("end", np.int64),
        ("output", np.int64),
        ("slots", np.int64),
        ("path_columns", np.int64),  # the most distinct columns on one path
    ]
)

_inlined = partial(kernel, inline="always")


@kernel
def lay_out(
    roots: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    cover: np.ndarray,
    splits: np.ndarray,
    trees: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Fill in the fields that depend on the trees' shapes, and each leaf's share of its tree's cover in `chances`."""
    waiting = np.empty((len(left) + 1, 4), np.int32)
    count = 0
    for number in range(len(roots)):
        tree = trees[number]
        tree.first, tree.slots, tree.path_columns = count, ROOT + 1, 0
        waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = roots[number], -1, ROOT, 0
        chances[roots[number]] = 1.0
        height = int64(left[roots[number]] >= 0)
        while height:
            height -= 1
            node, split = waiting[height, 0], splits[count]
            split.node, split.parent, split.slot = node, waiting[height, 1], waiting[height, 2]

            below = split
            while below.parent >= 0 and feature[splits[below.parent].node] != feature[node]:
                below = splits[below.parent]
            split.earlier, split.earlier_share = UNTESTED, 1.0
            if below.parent >= 0:
                test = splits[below.parent]
                share = 1 - test.left_share if below.slot & 1 else test.left_share
                split.earlier, split.earlier_share = below.slot, test.earlier_share * share
            path_columns = waiting[height, 3] + (below.parent < 0)
            tree.path_columns = max(tree.path_columns, path_columns)
            tree.slots = max(tree.slots, _left_slot(split) + 2)

            total = cover[left[node]] + cover[right[node]]
            split.left_share = cover[left[node]] / total if total > 0 else 0.5
            chances[left[node]] = chances[node] * split.left_share
            chances[right[node]] = chances[node] - chances[left[node]]
            chances[node] = 0.0
            split.left_leaf = left[node] if left[left[node]] < 0 else -1
            split.right_leaf = right[node] if left[right[node]] < 0 else -1
            for side in range(1, -1, -1):
                child = right[node] if side else left[node]
                if left[child] >= 0:
                    waiting[height, 0], waiting[height, 1] = child, count
                    waiting[height, 2], waiting[height, 3] = _left_slot(split) + side, path_columns
                    height += 1
            count += 1
        tree.end = count


@_inlined
def _left_slot(split: Any) -> int:
    return (split.slot | 1) + 1


@_inlined
def _going_left(split: Any, values: Any, categories: np.ndarray) -> int:
    if split.first_category < 0:
        return ~above(values, split.threshold) if split.missing_left else at_most(values, split.threshold)
    mask = ~at_most(values, np.inf) if split.missing_left else 0
    for at in range(split.first_category, split.end_category):
        mask |= equal(values, categories[uint64(at)])
    return mask


@_inlined
def _surprise(split: Any, follows_left: int, follows_right: int) -> Any:
    """Whether a row goes left, less the share of the cover that does; 0 if it did not follow the column this far."""
    return where(follows_left, 1 - split.left_share, where(follows_right, -split.left_share, 0.0))


@kernel
def path_dependent(
    trees: np.ndarray,
    splits: np.ndarray,
    categories: np.ndarray,
    values: np.ndarray,
    gauss: np.ndarray,
    cells: np.ndarray,
    batches: int,
    inputs: int,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the trees' path-dependent SHAP values to `out`. `gauss[n]` holds n points in (0, 1) and their weights.

    Let each column be known with chance t. At a test of an unknown column, a row goes each way with the share of the
    cover. A column's SHAP value is the integral over t of the change in the expected prediction when it becomes known
    (Owen, 1972). That is a polynomial, of lower degree than a path has columns, so Gauss–Legendre quadrature is exact.

    With z the column's `earlier_share`, f = t + z·(1 − t) and s the row's `_surprise`, it goes left with chance
    left_share + s·t/f. The split adds s·(z/f²) × (chance of reaching it) × (left − right side's expected prediction)
    to the integrand. In `work`, a slot holds the chance on the way down, and the expected prediction on the way up.
    """
    columns = len(cells) // batches
    for number in range(len(trees)):
        tree = trees[number]
        points = (tree.path_columns + 1) // 2
        pulls, weights = np.empty((2, tree.end - tree.first, points))
        for at in range(tree.end - tree.first):
            share = splits[tree.first + at].earlier_share
            for point in range(points):
                known = gauss[points, 0, point]
                inverse = 1 / (known + share * (1 - known))
                pulls[at, point] = known * inverse
                weights[at, point] = gauss[points, 1, point] * share * inverse * inverse
        follows = np.full(tree.slots, ALL_LANES)

        for task in range(batches * values.shape[1]):
            output, batch = divmod(task, batches)
            for point in range(points):
                store(work, ROOT * points + point, 1.0)
            for visit in range(tree.first, tree.end):
                split = splits[uint64(visit)]
                slot, row = _left_slot(split), uint64(visit - tree.first)
                going_left = _going_left(split, load(cells, batch * columns + split.column), categories)
                followed = follows[uint32(split.earlier)]
                follows[uint64(slot)], follows[uint64(slot + 1)] = followed & going_left, followed & ~going_left
                if split.left_leaf < 0 or split.right_leaf < 0:
                    surprise = _surprise(split, followed & going_left, followed & ~going_left)
                    left_share, here = split.left_share, split.slot * points
                    left_splits, right_splits = split.left_leaf < 0, split.right_leaf < 0
                    for point in range(points):
                        reach = load(work, here + point)
                        reach_left = reach * (left_share + surprise * pulls[row, uint64(point)])
                        if left_splits:
                            store(work, slot * points + point, reach_left)
                        if right_splits:
                            store(work, (slot + 1) * points + point, reach - reach_left)
                    continue

                # Both children are leaves: go up through every split whose subtree is now complete.
                done, unfinished = visit, splits[uint64(visit + 1)].parent if visit + 1 < tree.end else -1
                while done != unfinished:
                    split = splits[uint64(done)]
                    slot, row = _left_slot(split), uint64(done - tree.first)
                    surprise = _surprise(split, follows[uint64(slot)], follows[uint64(slot + 1)])
                    left_share, here = split.left_share, split.slot * points
                    left_splits, right_splits = split.left_leaf < 0, split.right_leaf < 0
                    left = filled(values[uint32(max(split.left_leaf, 0)), uint64(output)])
                    right = filled(values[uint32(max(split.right_leaf, 0)), uint64(output)])
                    integral = filled(0.0)
                    for point in range(points):
                        if left_splits:
                            left = load(work, slot * points + point)
                        if right_splits:
                            right = load(work, (slot + 1) * points + point)
                        gap = left - right
                        integral += load(work, here + point) * gap * weights[row, uint64(point)]
                        store(work, here + point, right + gap * (left_share + surprise * pulls[row, uint64(point)]))
                    line = ((tree.output + output) * batches + batch) * inputs + split.input
                    store(out, line, load(out, line) + surprise * integral)
                    done = int64(split.parent)


@kernel
def interventional(
    trees: np.ndarray,
    splits: np.ndarray,
    categories: np.ndarray,
    values: np.ndarray,
    shapley: np.ndarray,
    cells: np.ndarray,
    batches: int,
    inputs: int,
    background: int,
    out: np.ndarray,
    base: np.ndarray,
) -> None:
    """Add the trees' SHAP values to `out`, and their mean prediction on the background rows to `base`.

    The first `background` rows of `cells` are the background. A mix of a row and a background row can reach a leaf
    only if one of them follows each column on its path. If the background row misses a columns and the row misses k,
    each of the a gains `shapley[a, k]` = (a − 1)!·k!/(a + k)! of the leaf's value, and each of the k loses
    `shapley[k, a]`. Rows that miss the same columns are of one *kind*, and each kind is worked out once.
    """
    columns, rows, longest = len(cells) // batches, batches * LANES, len(shapley)
    chunks, words = -(-longest // LANES), -(-background // 64)  # of columns in lanes; of background kinds in bits
    path_slots, path_inputs = np.empty((2, longest), np.int64)
    last_seen = np.full(columns, -1)
    patterns, kind_of_pattern = np.empty(rows, np.uint16), np.full(1 << PATTERN_BITS, -1, np.int32)
    kinds, examples = np.empty((2, rows), np.uint32)
    sizes, misses = np.empty(background), np.empty(background, np.uint32)
    missed = np.zeros((chunks * background, LANES))  # the kind's size where it misses the column, else 0
    followers = np.empty((words, longest), np.int64)  # the kinds that follow the column
    shares, gains = np.empty((longest, rows)), np.empty((1, LANES))

    for number in range(len(trees)):
        tree = trees[number]
        follows = np.full((tree.slots, batches), ALL_LANES, np.uint32)
        for visit in range(tree.first, tree.end):
            split = splits[visit]
            slot = _left_slot(split)
            for batch in range(batches):
                going_left = _going_left(split, load(cells, batch * columns + split.column), categories)
                followed = follows[split.earlier, batch]
                follows[slot, batch], follows[slot + 1, batch] = followed & going_left, followed & ~going_left

            for side in range(2):
                leaf = split.right_leaf if side else split.left_leaf
                if leaf < 0:
                    continue
                length, above_leaf, below = 0, visit, slot + side
                while above_leaf >= 0:
                    test = splits[above_leaf]
                    if last_seen[test.column] != leaf:
                        last_seen[test.column] = leaf
                        path_slots[length], path_inputs[length] = below, test.input
                        length += 1
                    above_leaf, below = int64(test.parent), int64(test.slot)
                path = path_slots[:length]
                background_kinds, all_kinds = _sort_into_kinds(
                    follows, path, background, patterns, kind_of_pattern, kinds, examples
                )

                sizes[:background_kinds] = 0.0
                for row in range(background):
                    sizes[kinds[row]] += 1 / background
                followers[:, :length] = 0
                for kind in range(background_kinds):
                    misses[kind] = 0
                    for place in range(length):
                        follower = _bit(follows, path[place], examples[kind])
                        followers[kind >> 6, place] |= follower << (kind & 63)
                        missed[place // LANES * background + kind, place % LANES] = (1 - follower) * sizes[kind]
                        misses[kind] += 1 - follower
                    if misses[kind] == 0:
                        for output in range(values.shape[1]):
                            base[tree.output + output] += sizes[kind] * values[leaf, output]

                for kind in range(all_kinds):
                    example, own_misses = examples[kind], uint64(0)
                    for place in range(length):
                        own_misses += uint64(1 - _bit(follows, path[place], example))
                    for chunk in range(-(-length // LANES)):
                        gain, loss = filled(0.0), 0.0
                        for word in range(-(-background_kinds // 64)):
                            remaining = background_kinds - 64 * word
                            partners = -1 if remaining >= 64 else (1 << remaining) - 1
                            for place in range(length):
                                partners &= followers[word, place] | -_bit(follows, path[place], example)
                            while partners:
                                partner = uint64(64 * word + lowest_bit(partners))
                                partners &= partners - 1
                                weight = shapley[misses[partner], own_misses]
                                gain += load(missed, chunk * background + int64(partner)) * weight
                                loss += sizes[partner] * shapley[own_misses, misses[partner]]
                        store(gains, 0, gain)
                        for lane in range(min(LANES, length - chunk * LANES)):
                            place = uint64(chunk * LANES + lane)
                            shares[place, kind] = gains[0, lane] - loss * (1 - _bit(follows, path[place], example))

                for output in range(values.shape[1]):
                    value = values[leaf, output]
                    for batch in range(batches):
                        for place in range(length):
                            line = uint64(((tree.output + output) * batches + batch) * inputs + path_inputs[place])
                            for lane in range(LANES):
                                out[line, lane] += value * shares[place, kinds[uint64(batch * LANES + lane)]]


@_inlined
def _bit(follows: np.ndarray, slot: int, row: int) -> int:
    return int64(follows[uint64(slot), uint32(row // LANES)]) >> (row % LANES) & 1


@kernel
def _sort_into_kinds(
    follows: np.ndarray,
    path: np.ndarray,
    background: int,
    patterns: np.ndarray,
    kind_of_pattern: np.ndarray,
    kinds: np.ndarray,
    examples: np.ndarray,
) -> tuple[int, int]:
    """Fill in each row's kind and an example of each kind. Returns the background's number of kinds, and all rows'."""
    if len(path) > PATTERN_BITS:
        for row in range(len(kinds)):
            kinds[row] = examples[row] = row
        return background, len(kinds)
    patterns[:] = 0
    for place in range(len(path)):
        for batch in range(follows.shape[1]):
            mask = follows[path[place], batch]
            for lane in range(LANES):
                patterns[uint64(batch * LANES + lane)] |= (mask >> lane & 1) << place
    count = background_kinds = 0
    for row in range(len(kinds)):
        if kind_of_pattern[patterns[row]] < 0:
            kind_of_pattern[patterns[row]], examples[uint64(count)] = count, row
            count += 1
            if row < background:
                background_kinds = count
        kinds[row] = kind_of_pattern[patterns[row]]
    for kind in range(count):
        kind_of_pattern[patterns[examples[kind]]] = -1
    return background_kinds, count
