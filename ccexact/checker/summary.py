"""What a notebook shows of a check."""

from typing import TYPE_CHECKING

from ccexact.checker.fields import rational
from ccexact.model.display import Facts

if TYPE_CHECKING:
    from ccexact.checker.certificate import CheckReport


def check_facts(report: "CheckReport") -> Facts:
    # A claim that is not proved is not shown.
    claim = report.claim if report else {}
    bounds = {key: claim.get(key) for key in ("lower_bound", "upper_bound")}
    return [
        ("certificate", "valid" if report else "rejected" if report.checked else "not checked"),
        ("reason", report.reason),
        ("problem", report.problem and report.problem.describe()),
        ("proves", claim.get("status")),
        *((key.replace("_", " "), rational(x)) for key, x in bounds.items() if x is not None),
        ("rules", ", ".join(report.rules) or None),
    ]
