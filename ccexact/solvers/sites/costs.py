"""The checker's rounded costs as floats, in units that suit the cost of a solution."""

from fractions import Fraction

import numpy as np

from ccexact.checker.programs.screen import LENGTH_BITS, Rounded, top_of
from ccexact.checker.programs.sites import Facilities
from ccexact.model.distances import denominator, strips, term
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.reals.radicals import root_sum

# So many costs are kept. The others are worked out again whenever they are needed.
KEPT = 40_000_000


def _farthest(found: Facilities) -> int:
    """About the largest key."""
    return 4 * magnitude(found.keys(np.arange(0, found.count, found.count // 16 + 1))[0])


def first_scale(found: Facilities) -> Fraction:
    """About the most that one row, one site and the penalties cost together."""
    problem = found.node.problem
    heaviest = Fraction(int(problem.weight_numerators.max()), problem.weight_denominator)
    serving = root_sum([term(problem, _farthest(found), heaviest)]).high
    return Fraction(serving + max(found.opening) + problem.most_penalty or 1)


class Costs:
    """A cost beyond about 4·`scale` counts as that much. With no scale, every cost is 0."""

    def __init__(self, found: Facilities, scale: Fraction | None) -> None:
        problem, top, farthest = found.node.problem, top_of(found), _farthest(found)
        bits = -(-farthest.bit_length() // (1 if problem.rational_distances else 2)) + 1
        unit = None
        if scale is not None:
            lightest = Fraction(int(problem.weight_numerators.min()), problem.weight_denominator)
            heaviest = Fraction(int(problem.weight_numerators.max()), problem.weight_denominator)
            bits = min(bits, int(4 * scale * denominator(problem) / lightest).bit_length())
            longest = Fraction(2**bits, denominator(problem))
            # The factor of a length has 32 bits.
            least = max(4 * scale / top, heaviest * longest / 2**62)
            unit = Fraction(2) ** (
                least.numerator.bit_length() - least.denominator.bit_length() + 1
            )
        self.found, self.rounded = found, Rounded(found, unit, max(bits, 1) - LENGTH_BITS)
        self.unit = unit or Fraction(1)
        self.groups, self._lines = len(found.node.group_sizes), dict[int, Array]()

    def at(self, sites: Array) -> Array:
        """A line for each site, with ∞ for the groups that it cannot serve."""
        table, known = np.empty((len(sites), self.groups)), self._lines
        missing = np.array([t for t, j in enumerate(sites.tolist()) if j not in known], int)
        for t, j in enumerate(sites.tolist()):
            if j in known:
                table[t] = known[j]
        for run in strips(missing, self.found.node.problem.n):
            costs, fits = self.rounded.costs(sites[run])
            table[run] = np.where(fits, costs, np.inf)
            if (len(known) + len(run)) * self.groups <= KEPT:
                known.update(zip(sites[run].tolist(), table[run], strict=True))
        return table
