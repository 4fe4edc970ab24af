"""How the loops of the searches are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a loop that allocates nothing. Without reference counts, calls between kernels
    that pass arrays are many times cheaper."""
    options = {"_nrt": False, "error_model": "numpy", "fastmath": True, "no_cfunc_wrapper": True}
    return cast(Callable[P, R], njit(cache=True, nogil=True, **options)(function))
