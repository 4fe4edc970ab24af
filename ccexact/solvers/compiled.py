"""How the loops of the searches are compiled. No other module calls Numba's `njit`."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a loop that allocates nothing. Without reference counts, calls between kernels
    that pass arrays are many times cheaper."""
    return _cached(function, _nrt=False, fastmath=True, no_cfunc_wrapper=True)


def subkernel(function: Callable[P, R]) -> Callable[P, R]:
    """A part of kernels that Python never calls, which makes it much quicker to compile."""
    wrappers = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    options = {"_nrt": False, "fastmath": True, "error_model": "numpy", **wrappers}
    return cast(Callable[P, R], njit(**options)(function))


def step(function: Callable[P, R]) -> Callable[P, R]:
    """A named part of one kernel or subkernel, which is compiled as if it were written there."""
    return cast(Callable[P, R], njit(inline="always")(function))


def strict_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a loop whose floats round exactly as written. It may allocate."""
    return _cached(function)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a small part of strict kernels into each of them."""
    return cast(Callable[P, R], njit(error_model="numpy", forceinline=True)(function))


def _cached(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:  # Numba can write to no folder, so each process compiles for itself
        compiled = njit(**options)(function)
    return cast(Callable[P, R], compiled)
