"""A problem's links as the file that --links or --soft-links reads."""

from ccexact.io.files import Source, write_text
from ccexact.model.clustering import linked_pairs
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.errors import InputError
from ccexact.model.numbers import exact_text
from ccexact.model.problem import Problem


def write_links(path: Source, problem: Problem) -> None:
    """One line for each link. That of a soft link ends in its penalty."""
    if not any(isinstance(rule, Links | SoftLinks) for rule in problem.constraints):
        raise InputError(f"{path} is not written, since the problem has no links")
    hard = (("ML", MustLink), ("CL", CannotLink))
    lines = [f"{kind} {i} {j}\n" for kind, rule in hard for i, j in linked_pairs(problem, rule)]
    if lines and problem.soft_links:
        raise InputError(f"{path} is not written, since hard and soft links need a file each")
    for i, j, joins, penalty in problem.soft_links:
        lines.append(f"{'ML' if joins else 'CL'} {i} {j} {exact_text(penalty)}\n")
    write_text(path, "".join(lines))
