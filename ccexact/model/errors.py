"""How the library tells of bad or doubtful input."""

import warnings


class InputError(ValueError):
    """The data, the problem or an option is not valid. The message names the cause.

    Examples:
        >>> import ccexact as cc
        >>> cc.MinSize(-1)
        Traceback (most recent call last):
        ccexact.model.errors.InputError: min size must be at least 0, not -1
    """


class Notice(UserWarning):
    """A warning of something that was left out or assumed, such as a file's column of text.

    Examples:
        >>> import ccexact as cc
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=cc.Notice):
        ...     problem = cc.Problem([[0, 0.3], [0.1 + 0.2, 0]], 1, (), "kcenter", precomputed=True)
    """


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


def shown(value: object) -> str:
    """Quote a user's value for a one-line message."""
    try:
        text = repr(value) if isinstance(value, str) else " ".join(str(value).split())
    except ValueError:  # Python refuses to print very long integers
        return "a huge number"
    return text if len(text) <= 40 else text[:37] + "..."


def printable(text: str, keep: str = "") -> str:
    """The text with its control characters spelt out, except those to `keep`."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def counted(count: int, thing: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {thing if count == 1 else plural or thing + 's'}"
