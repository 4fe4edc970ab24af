"""Whether two problems are the same."""

from collections import Counter

from ccexact.model.codec import PROBLEM_KEYS
from ccexact.model.problem import Problem


def difference(a: Problem, b: Problem) -> str | None:
    """What differs between two problems, or None. The order of constraints does not matter."""
    for key in reversed(PROBLEM_KEYS):
        ours, theirs = getattr(a, key), getattr(b, key)
        if (Counter(ours) != Counter(theirs)) if key == "constraints" else ours != theirs:
            return key
    return None
