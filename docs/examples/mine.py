"""An algorithm of one's own, for `ccexact audit` and `ccexact compare`."""

import numpy as np


def widest_gap(problem, seed):
    """Cut the first coordinate at its k − 1 widest gaps."""
    x = np.array(problem.points)[:, 0]
    ordered = np.sort(x)
    widest = np.argsort(-np.diff(ordered), kind="stable")[: problem.k - 1]
    return np.searchsorted(np.sort(ordered[widest]), x)
