"""Constraints and objectives by name, as they stand in files. Each loads when it is named."""

import inspect
from importlib import import_module
from typing import Any, TypeVar

from ccexact.model.constraints.base import Constraint
from ccexact.model.errors import InputError, shown
from ccexact.model.objectives.base import Objective

Part = TypeVar("Part", Constraint, Objective)

# The module beside base.py, and the class.
CONSTRAINTS: dict[str, tuple[str, str]] = {
    "chromatic": ("colors", "Chromatic"),
    "distinct_diversity": ("colors", "DistinctDiversity"),
    "diversity": ("colors", "Diversity"),
    "fair": ("fairness", "Fair"),
    "shares": ("fairness", "Shares"),
    "min_per_color": ("fairness", "MinPerColor"),
    "fault_tolerant": ("copies", "FaultTolerant"),
    "uncertain": ("copies", "Uncertain"),
    "max_diameter": ("geometry", "MaxDiameter"),
    "max_radius": ("geometry", "MaxRadius"),
    "min_separation": ("geometry", "MinSeparation"),
    "neighbor_within": ("geometry", "NeighborWithin"),
    "must_link": ("links", "MustLink"),
    "cannot_link": ("links", "CannotLink"),
    "max_load": ("loads", "MaxLoad"),
    "min_load": ("loads", "MinLoad"),
    "monotonic": ("monotonic", "Monotonic"),
    "outliers": ("outliers", "Outliers"),
    "soft_must_link": ("penalties", "SoftMustLink"),
    "soft_cannot_link": ("penalties", "SoftCannotLink"),
    "prior": ("penalties", "Prior"),
    "min_size": ("size_bounds", "MinSize"),
    "max_size": ("size_bounds", "MaxSize"),
    "allowed_sizes": ("size_choices", "AllowedSizes"),
    "balanced": ("size_choices", "Balanced"),
    "sizes": ("sizes", "Sizes"),
}
OBJECTIVES: dict[str, tuple[str, str]] = {
    "kl": ("bregman", "KL"),
    "itakura_saito": ("bregman", "ItakuraSaito"),
    "kmeans": ("kmeans", "KMeans"),
    "kmedian": ("kmedian", "KMedian"),
    "mahalanobis": ("mahalanobis", "Mahalanobis"),
    "kmedoids": ("metric", "KMedoids"),
    "kcenter": ("metric", "KCenter"),
    "diameter": ("metric", "Diameter"),
    "pairwise": ("metric", "Pairwise"),
    "pnorm": ("pnorm", "PNorm"),
    "preference": ("preference", "Preference"),
}


def built_in(base: type, name: str) -> Any:
    """The package's own class of this name, or None."""
    home = (OBJECTIVES if base is Objective else CONSTRAINTS).get(name)
    return home and getattr(import_module(base.__module__.replace("base", home[0])), home[1])


def check_class(part: Constraint | Objective) -> None:
    """Proofs rely on what the built-in classes mean, so no other may pass for one of them."""
    own, base = type(part), Objective if isinstance(part, Objective) else Constraint
    if (reserved := built_in(base, part.name)) is own:
        return
    from ccexact.model.extensions import check_own

    check_own(own, base, bool(reserved))


def from_json(base: type[Part], data: object) -> Part:
    what, fields = base.__name__.lower(), dict(data) if isinstance(data, dict) else {}
    name = fields.pop("type", None)
    made: Any = isinstance(name, str) and built_in(base, name)
    if not made:
        from ccexact.model.extensions import own_classes

        known = (OBJECTIVES if what == "objective" else CONSTRAINTS) | own_classes(base)
        if not (made := isinstance(name, str) and known.get(name)):
            raise InputError(
                f"unknown {what} {shown(name or data)}; choose from {', '.join(known)}"
            )
    try:
        inspect.signature(made).bind(**fields)
    except TypeError as error:
        raise InputError(f"{what} {name}: {error}") from None
    part: Part = made(**fields)
    return part
