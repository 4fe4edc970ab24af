"""Constraints and objectives by name, as they stand in files. Each loads when it is named."""

import inspect
from importlib import import_module
from typing import Any, TypeVar

from ccexact.model.constraints.constraint import Constraint
from ccexact.model.errors import InputError
from ccexact.model.objectives.base import Objective

Part = TypeVar("Part", Constraint, Objective)


def _homes(**names: str) -> dict[str, str]:
    """For each name, the module that defines its class."""
    return {name: module for module, listed in names.items() for name in listed.split()}


CONSTRAINTS = _homes(
    colors="chromatic distinct_diversity diversity",
    fairness="fair shares min_per_color",
    copies="fault_tolerant uncertain",
    geometry="max_diameter max_radius min_separation neighbor_within",
    links="must_link cannot_link",
    loads="max_load min_load",
    monotonic="monotonic",
    outliers="outliers",
    penalties="soft_must_link soft_cannot_link prior",
    size_bounds="min_size max_size",
    size_choices="allowed_sizes balanced",
    sizes="sizes",
)
OBJECTIVES = _homes(
    bregman="kl itakura_saito",
    kmeans="kmeans",
    kmedian="kmedian",
    mahalanobis="mahalanobis",
    metric="kmedoids kcenter diameter pairwise",
    pnorm="pnorm",
    preference="preference",
)


def built_in(base: type, name: str) -> Any:
    """The package's own class of this name, or None."""
    if not (home := (OBJECTIVES if base is Objective else CONSTRAINTS).get(name)):
        return None
    defined = vars(import_module(f"ccexact.model.{base.__name__.lower()}s.{home}")).values()
    return next(x for x in defined if isinstance(x, type) and vars(x).get("name") == name)


def check_class(part: Constraint | Objective) -> None:
    """Proofs rely on what the built-in classes mean, so no other may pass for one of them."""
    own, base = type(part), Objective if isinstance(part, Objective) else Constraint
    if (reserved := built_in(base, part.name)) is not own:
        from ccexact.model.extensions import check_own

        check_own(own, base, bool(reserved))


def from_json(base: type[Part], data: object) -> Part:
    what, fields = base.__name__.lower(), dict(data) if isinstance(data, dict) else {}
    name = fields.pop("type", None)
    made: Any = isinstance(name, str) and built_in(base, name)
    if not made:
        from ccexact.model.extensions import own_class

        made = own_class(base, name or data, OBJECTIVES if what == "objective" else CONSTRAINTS)
    try:
        inspect.signature(made).bind(**fields)
    except TypeError as error:
        raise InputError(f"{what} {name}: {error}") from None
    part: Part = made(**fields)
    return part
