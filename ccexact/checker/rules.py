"""The proof rules that close a leaf. proofs/ has the argument for each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """`module`, in this package, is loaded only when a proof names the rule.

    Its `bound(node, leaf)` says that each of the node's clusterings costs at least that, or at
    least as much as a feasible one that the leaf lists under "except". It may be infinite. It
    raises Rejected if the leaf is malformed or the rule does not apply.
    """

    module: str
    # The argument holds when rows may be left out.
    outliers: bool
    # The checker runs a search of its own, and does not only follow what the leaf lists.
    searches: bool
    # The argument holds when centres come from sites.
    sites: bool = False


RULES = {
    "zero": Rule("dual.zero", outliers=True, searches=False, sites=True),
    "empty": Rule("dual.empty", outliers=True, searches=False, sites=True),
    "clique": Rule("dual.clique", outliers=True, searches=False, sites=True),
    "cycle": Rule("dual.cycle", outliers=False, searches=False, sites=True),
    "limits": Rule("dual.limits", outliers=True, searches=False, sites=True),
    "matrix": Rule("dual.matrix", outliers=True, searches=False),
    "spectral": Rule("dual.spectral", outliers=False, searches=False),
    "neighbors": Rule("dual.neighbors", outliers=True, searches=False, sites=True),
    "split": Rule("dual.split", outliers=False, searches=False),
    "witness": Rule("dual.witness", outliers=True, searches=False),
    "medoids": Rule("dual.medoids", outliers=True, searches=False),
    "sites": Rule("dual.sites", outliers=True, searches=False, sites=True),
    "threshold": Rule("dual.threshold", outliers=True, searches=False, sites=True),
    "cover": Rule("dual.cover", outliers=True, searches=False, sites=True),
    "colors": Rule("dual.colors", outliers=True, searches=False),
    "plane": Rule("dual.plane", outliers=False, searches=False),
    "centers": Rule("dual.centers", outliers=True, searches=False),
    "line": Rule("dual.line", outliers=False, searches=False),
    "exhaust": Rule("enumerating.exhaust", outliers=True, searches=True),
    "counts": Rule("enumerating.counts", outliers=False, searches=True),
    "coloring": Rule("enumerating.coloring", outliers=False, searches=True),
    "price": Rule("enumerating.price", outliers=True, searches=True),
    "boxes": Rule("enumerating.boxes", outliers=False, searches=True),
}
