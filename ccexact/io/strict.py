"""Strict reading of JSON, and so of certificates."""

import json
from decimal import Decimal
from functools import lru_cache
from typing import Any, NoReturn

from ccexact.io.reading import Source, name_of, naming, read_bytes
from ccexact.model.budget import earn, reserve
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import MAX_DIGITS, exact

MAX_NESTING = 64
MAX_VALUES = 20_000_000


def read_certificate(path: Source) -> dict[str, Any]:
    """Read a certificate. Only `check` says whether it proves anything.

    Parameters:
        path: A JSON file, gzipped or not.

    Returns:
        The JSON object, in which a number is exactly the decimal written.

    Examples:
        >>> import ccexact as cc
        >>> cc.write_certificate("proof.json", cc.solve(cc.Problem([0, 1, 5], k=2)).certificate)
        >>> cc.read_certificate("proof.json")["format"]
        'ccexact-certificate/1'
    """
    document = strict_json(read_bytes(path), name_of(path))
    if not isinstance(document, dict):
        raise InputError(f"{name_of(path)}: not a certificate: expected a JSON object")
    return document


def strict_json(data: bytes | str, name: str) -> Any:
    """JSON in which a number is the decimal that is written, and no key occurs twice."""
    if (values := values_in(data)) > MAX_VALUES:
        raise InputError(f"{name}: more than the limit of {MAX_VALUES:,} values")
    reserve(values_in(data, "[") + 3 * values_in(data, "{") + values // 2, "reading it", each=80)
    earn(values)
    try:
        with naming(name):
            document = json.loads(
                data, parse_float=_written, parse_constant=_refuse, object_pairs_hook=_unique
            )
            _check_nesting(document)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name}, {where}: not valid JSON: {error.msg}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: not valid JSON: it is no Unicode text") from None
    except RecursionError:
        raise InputError(f"{name}: nested more than {MAX_NESTING} deep") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name}: an integer has too many digits") from None
    return document


def values_in(text: bytes | str, marks: str = ",[{") -> int:
    return sum(map(text.count, marks) if isinstance(text, str) else map(text.count, marks.encode()))


@lru_cache
def _written(text: str) -> Decimal:
    if len(text) > MAX_DIGITS or "e" in text or "E" in text:
        exact(text, "a JSON number")  # refuses what is past the limits
    return Decimal(text)


def _refuse(text: str) -> NoReturn:
    raise InputError(f"{text} is not a finite number")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    earn()
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {shown(key)} occurs twice")
        found[key] = value
    return found


def _check_nesting(document: Any) -> None:
    level: list[Any] = [[document]]
    for _ in range(MAX_NESTING + 1):
        level = [
            list(item.values()) if type(item) is dict else item
            for items in level
            for item in items
            if type(item) is list or type(item) is dict
        ]
    if level:
        raise InputError(f"nested more than {MAX_NESTING} deep")
