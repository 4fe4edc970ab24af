from .approx import Approximation, approximate, approximate_stream
from .audit.batch import Batch, BatchRow, batch
from .audit.compare import Comparison, compare
from .audit.verify import Verification, verify
from .checker.certificate import CheckReport, check
from .io import (
    Instance,
    example,
    frame_table,
    read_centers,
    read_certificate,
    read_data,
    read_instance,
    read_labels,
    read_links,
    read_soft_links,
    read_table,
    write_certificate,
    write_instance,
    write_labels,
    write_links,
)
from .io.models import export_model
from .io.stream import read_chunks
from .lessons import reproduce
from .model.constraints.base import Limit, Penalty
from .model.constraints.colors import Chromatic, DistinctDiversity, Diversity
from .model.constraints.constraint import Constraint, Violation
from .model.constraints.fairness import Fair, MinPerColor, Shares
from .model.constraints.geometry import MaxDiameter, MaxRadius, MinSeparation, NeighborWithin
from .model.constraints.links import CannotLink, MustLink
from .model.constraints.loads import MaxLoad, MinLoad
from .model.constraints.monotonic import Monotonic
from .model.constraints.outliers import Outliers
from .model.constraints.penalties import Prior, SoftCannotLink, SoftMustLink
from .model.constraints.size_bounds import MaxSize, MinSize
from .model.constraints.size_choices import AllowedSizes, Balanced
from .model.constraints.sizes import Sizes
from .model.errors import InputError, Notice
from .model.infeasibility import infeasibility
from .model.labels import Labels
from .model.matrix import Points
from .model.objectives.base import Objective
from .model.objectives.bregman import KL, ItakuraSaito
from .model.objectives.kmeans import KMeans
from .model.objectives.kmedian import KMedian
from .model.objectives.mahalanobis import Mahalanobis
from .model.objectives.metric import Diameter, KCenter, KMedoids, Pairwise
from .model.objectives.pnorm import PNorm, centroid_exceeds, p_centroid
from .model.objectives.preference import Preference
from .model.problem import Problem
from .model.reals.enclosure import Enclosure
from .model.reformulations import fault_tolerant, item_labels, probabilistic
from .model.sites import Sites
from .solvers.closed_forms import closed_forms
from .solvers.feasibility.questions import Feasibility, dead_end, feasible, with_any_k
from .solvers.links import clean_links, least_infeasibility
from .solvers.partition import Partition, partition
from .solvers.plane import all_sizes, bitangent_sweep, divisive_linkage
from .solvers.result import Progress, Result
from .solvers.series import solve_each_k
from .solvers.sites.relaxation import Relaxation, relaxation
from .solvers.solve import solve

__all__ = [
    "KL",
    "AllowedSizes",
    "Approximation",
    "Balanced",
    "Batch",
    "BatchRow",
    "CannotLink",
    "CheckReport",
    "Chromatic",
    "Comparison",
    "Constraint",
    "Diameter",
    "DistinctDiversity",
    "Diversity",
    "Enclosure",
    "Fair",
    "Feasibility",
    "InputError",
    "Instance",
    "ItakuraSaito",
    "KCenter",
    "KMeans",
    "KMedian",
    "KMedoids",
    "Labels",
    "Limit",
    "Mahalanobis",
    "MaxDiameter",
    "MaxLoad",
    "MaxRadius",
    "MaxSize",
    "MinLoad",
    "MinPerColor",
    "MinSeparation",
    "MinSize",
    "Monotonic",
    "MustLink",
    "NeighborWithin",
    "Notice",
    "Objective",
    "Outliers",
    "PNorm",
    "Pairwise",
    "Partition",
    "Penalty",
    "Points",
    "Preference",
    "Prior",
    "Problem",
    "Progress",
    "Relaxation",
    "Result",
    "Shares",
    "Sites",
    "Sizes",
    "SoftCannotLink",
    "SoftMustLink",
    "Verification",
    "Violation",
    "all_sizes",
    "approximate",
    "approximate_stream",
    "batch",
    "bitangent_sweep",
    "centroid_exceeds",
    "check",
    "clean_links",
    "closed_forms",
    "compare",
    "dead_end",
    "divisive_linkage",
    "example",
    "export_model",
    "fault_tolerant",
    "feasible",
    "frame_table",
    "infeasibility",
    "item_labels",
    "least_infeasibility",
    "p_centroid",
    "partition",
    "probabilistic",
    "read_centers",
    "read_certificate",
    "read_chunks",
    "read_data",
    "read_instance",
    "read_labels",
    "read_links",
    "read_soft_links",
    "read_table",
    "relaxation",
    "reproduce",
    "solve",
    "solve_each_k",
    "verify",
    "with_any_k",
    "write_certificate",
    "write_instance",
    "write_labels",
    "write_links",
]
