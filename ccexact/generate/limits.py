"""How large a generated instance may be."""

from ccexact.model.errors import InputError, shown

# The most coordinates, and the most links, in a generated instance.
MAX_VALUES = 2_000_000


def check_size(count: int, what: str, limit: int = MAX_VALUES) -> None:
    if count > limit:
        raise InputError(f"the instance would have {shown(count)} {what}; the limit is {limit:,}")
