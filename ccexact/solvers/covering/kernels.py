"""The compiled loops of the searches for covers and colourings."""

import numpy as np

from ccexact.model.numbers import Array
from ccexact.solvers.compiled import strict_kernel


@strict_kernel
def dominators(words: Array, order: Array, stand_ins: Array) -> None:
    """For each line of bits in `order`: itself, or an earlier one that has all its bits."""
    kept, count, width = np.empty(len(order), np.int64), 0, words.shape[1]
    for j in order:
        stand_ins[j] = j
        for t in range(count - 1, -1, -1):
            w, other = 0, kept[t]
            while w < width and not words[j, w] & ~words[other, w]:
                w += 1
            if w == width:
                stand_ins[j] = other
                # Columns that come together are often alike, so this one is asked early next time.
                kept[t], kept[count - 1] = kept[count - 1], other
                break
        else:
            kept[count] = j
            count += 1


@strict_kernel
def swap_centers(
    by_column: tuple[Array, Array],
    by_row: tuple[Array, Array],
    chosen: Array,
    fixed: int,
    colors: Array,
    quotas: Array,
    weights: Array,
    free: Array,
    spare: int,
    work: int,
    seed: int,
) -> bool:
    """Swap `chosen` columns but the first `fixed`, until only `spare` `free` rows are uncovered.

    Each swap covers a random row, at the least loss of weight. Rows gain weight while they are
    uncovered, which leads out of local optima. False if the `work` runs out first.
    """
    (starts, rows), (row_starts, columns), k = by_column, by_row, len(chosen)
    # `owner` is the sum of the slots that cover a row, so it names the slot if there is one.
    times, owner = np.zeros(len(weights), np.int64), np.zeros(len(weights), np.int64)
    loss, saved, room = np.zeros(k, np.int64), np.zeros(k, np.int64), quotas.copy()
    moved, bare = np.zeros(len(colors), np.int64), np.empty(len(weights), np.int64)
    for slot in range(k):
        room[colors[chosen[slot]]] -= 1
        for t in range(starts[chosen[slot]], starts[chosen[slot] + 1]):
            times[rows[t]] += 1
            owner[rows[t]] += slot
    step = 2
    while True:
        count, owed, step = 0, 0, step + 1
        for slot in range(k):
            loss[slot] = 0
        for i in range(len(weights)):
            if times[i] == 0:
                bare[count], count = i, count + 1
                weights[i] += 1
                owed += 1 if free[i] else spare + 1
            elif times[i] == 1:
                loss[owner[i]] += weights[i]
        if owed <= spare or work <= 0:
            return owed <= spare
        seed = (seed * 48271 + 1) % 2147483647
        row, best, oldest, enters, leaves = bare[seed % count], -(2**62), 0, -1, -1
        work -= len(weights) + 50
        for s in range(row_starts[row], row_starts[row + 1]):
            j, gain = columns[s], 0
            if moved[j] >= step - 1 - seed % 2:
                continue
            for slot in range(k):
                saved[slot] = 0
            for t in range(starts[j], starts[j + 1]):
                if times[rows[t]] == 0:
                    gain += weights[rows[t]]
                elif times[rows[t]] == 1:
                    saved[owner[rows[t]]] += weights[rows[t]]
            work -= starts[j + 1] - starts[j] + k
            for slot in range(fixed, k):
                value, out = gain + saved[slot] - loss[slot], chosen[slot]
                if value < best or (moved[out] == step - 1 and k > fixed + 1):
                    continue
                age = moved[j] + moved[out]
                if (value > best or age < oldest) and (room[colors[j]] or colors[j] == colors[out]):
                    best, oldest, enters, leaves = value, age, j, slot
        if enters >= 0:
            for j, sign in ((chosen[leaves], -1), (enters, 1)):
                moved[j] = step
                room[colors[j]] -= sign
                for t in range(starts[j], starts[j + 1]):
                    times[rows[t]] += sign
                    owner[rows[t]] += sign * leaves
            chosen[leaves] = enters


@strict_kernel
def recolor(
    apart: Array, colors: Array, k: int, free: Array, spare: int, work: int, seed: int
) -> bool:
    """Tabu search for `colors` below k without a conflict. Up to `spare` `free` ones may be k.

    False if the `work` runs out first.
    """
    n, step = len(colors), 0
    clashes, until = np.zeros((k + 1, n), np.int64), np.zeros((k + 1, n), np.int64)
    for v in range(n):
        for u in range(n):
            clashes[colors[v], u] += apart[v, u] and u != v
    while True:
        count, out, best, ties, mover, target, step = 0, 0, 2**62, 0, -1, -1, step + 1
        for v in range(n):
            out += colors[v] == k
        for v in range(n):
            now = clashes[colors[v], v] + apart[v, v] if colors[v] < k else 0
            count += now > 0
            for c in range(k + 1 if now or colors[v] == k else 0):
                if (
                    c == colors[v]
                    or until[c, v] > step
                    or (c == k and (out >= spare or not free[v]))
                ):
                    continue
                change = (clashes[c, v] + apart[v, v] if c < k else 0) - now
                seed = (seed * 48271 + 1) % 2147483647
                if change < best:
                    best, ties = change, 0
                if change == best:
                    ties += 1
                    if seed % ties == 0:
                        mover, target = v, c
        work -= 3 * n + 20 * k * (count + out)
        if count == 0 or work <= 0:
            return count == 0
        if mover >= 0:
            until[colors[mover], mover] = step + 2 + seed % 10 + 3 * count // 5
            for u in range(n):
                if apart[mover, u] and u != mover:
                    clashes[colors[mover], u] -= 1
                    clashes[target, u] += 1
            colors[mover] = target
