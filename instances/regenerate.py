"""Write the library's instances, certificates and index: python -m instances.regenerate"""

import csv
import os
from pathlib import Path

import ccexact as cc
from ccexact.cli.program import build_parser
from ccexact.generate.decision import answer
from ccexact.io import Instance, read_instance, read_table, write_certificate, write_instance

INSTANCES, PROOFS = Path("instances"), Path("proofs/library")
SOURCES = "instances/sources"
TIME_LIMIT = 120

# The arguments of `ccexact generate`, by the instance's name.
GENERATED = {
    "sizes": "planted -n 24 --constraint sizes",
    "min-size": "planted -n 24 --constraint min-size --separation 2",
    "max-size": "planted -n 22 --constraint max-size --separation 2",
    "allowed-sizes": "planted -n 20 -k 7 --constraint allowed-sizes",
    "balanced": "planted -n 30 --separation 1",
    "must-link": "planted -n 24 --constraint must-link --separation 2",
    "cannot-link": "planted -n 24 --constraint cannot-link --separation 2",
    "chromatic": "planted -n 18 --constraint chromatic --separation 2",
    "diversity": "planted --constraint diversity --separation 2",
    "distinct-diversity": "planted --constraint distinct-diversity --separation 2",
    "fair": "planted -n 24 --constraint fair --separation 1",
    "shares": "planted -n 24 --constraint shares --separation 1",
    "min-per-color": "planted -n 24 --constraint min-per-color --separation 1",
    "max-load": "planted --constraint max-load --separation 2",
    "min-load": "planted --constraint min-load --separation 2",
    "soft-links": "links -n 10 --rate 0.3 --noise 0.2 --penalty 2",
    "prior": "planted -n 9 --constraint prior",
    "outliers": "planted -n 10 --constraint outliers",
    "fault-tolerant": "planted -n 6 --constraint fault-tolerant",
    "uncertain": "planted -n 16 -k 2 --constraint uncertain --separation 2",
    "kmedoids-radius": "planted -n 24 --objective kmedoids --constraint max-radius",
    "kcenter-diameter": "planted -n 24 --objective kcenter --constraint max-diameter",
    "diameter-separation": "planted -n 24 --objective diameter --constraint min-separation",
    "pairwise-neighbor": "planted -n 9 --objective pairwise --constraint neighbor-within",
    "kmedian": "planted -n 8 -k 2 --objective kmedian",
    "pnorm": "planted -n 14 -k 2 -d 1 --p 3 --constraint sizes",
    "mahalanobis": "planted -n 10 --objective mahalanobis --constraint links",
    "kl": "planted -n 8 -k 2 --objective kl",
    "itakura-saito": "planted -n 8 -k 2 --objective itakura-saito",
    "preference-monotonic": "planted -n 8 --objective preference --constraint monotonic",
    "sites-rows": "sites -n 24 --candidates rows --constraint fair --separation 1",
    "sites-columns": "sites -n 24 --candidates columns --constraint outliers",
    "sites-open": "sites -n 12 --condition open --constraint fault-tolerant",
    "sites-opening-cost": "sites -n 60 --count 15 --condition opening-cost",
    "sites-capacity": "sites -n 40 --count 15 --condition loads --separation 2",
    "sites-quota": "sites -n 24 --condition quota --constraint sizes",
    "sites-radii": "sites -n 24 --condition radii --constraint cannot-link",
    "duplicates": "degenerate --kind duplicates",
    "grid": "degenerate --kind grid -n 16 -k 2",
    "offset": "degenerate --kind offset -n 18",
    "list-bound": "list-bound --epsilon 1/16",
    "no-locality": "no-locality",
    "three-partition-yes": "three-partition --items 4,4,4,4,5,5",
    "three-partition-no": "three-partition --items 4,4,4,4,4,6",
    "bisection-yes": f"bisection {SOURCES}/petersen.col --cut 5",
    "bisection-no": f"bisection {SOURCES}/petersen.col --cut 4",
    "planar-3sat-yes": f"planar-3sat {SOURCES}/planar-yes.cnf",
    "planar-3sat-no": f"planar-3sat {SOURCES}/planar-no.cnf",
    "sqrt-sum-yes": "sqrt-sum --left 10,11 --right 5,18",
    "sqrt-sum-no": "sqrt-sum --left 2,8 --right 18",
    "coloring-yes": f"coloring {SOURCES}/petersen.col -k 3",
    "coloring-no": f"coloring {SOURCES}/groetzsch.col -k 3",
    "one-in-three-yes": f"one-in-three {SOURCES}/rows-and-columns.cnf",
    "one-in-three-no": f"one-in-three {SOURCES}/fano.cnf",
}
# Iris, by the instance's name: k and the constraints.
IRIS = {"iris": (3, []), "iris-equal": (3, [cc.Sizes([50, 50, 50])])}


def write_generated(arguments: str, path: Path) -> None:
    args = build_parser(["generate"]).parse_args(["generate", *arguments.split(), "-o", str(path)])
    args.run(args)


def certify(name: str, origin: str) -> dict[str, object]:
    """Solve an instance, write its certificate, and return its line of the index."""
    instance = read_instance(INSTANCES / f"{name}.json")
    result = cc.solve(instance.problem, time_limit=TIME_LIMIT, jobs=1)
    if result.status not in ("optimal", "infeasible"):
        raise SystemExit(f"{name} was not solved: {result.reason}")
    write_certificate(PROOFS / f"{name}.json.gz", result.certificate)
    print(f"{name}: {result.status} by {result.method} in {result.seconds:.1f} s", flush=True)
    return {
        "name": name,
        "origin": origin,
        "problem": instance.problem.describe(),
        "status": result.status,
        "optimum": result.objective,
        "lower_bound": result.lower_bound,
        "upper_bound": result.upper_bound,
        "threshold": instance.threshold,
        "answer": {True: "yes", False: "no", None: None}[answer(instance, result)],
    }


def main() -> None:
    os.chdir(Path(__file__).parents[1])
    rows = []
    for name, arguments in GENERATED.items():
        write_generated(arguments, INSTANCES / f"{name}.json")
        rows.append(certify(name, f"ccexact generate {arguments}"))
    points = read_table(INSTANCES / "iris.csv").points()
    for name, (k, rules) in IRIS.items():
        write_instance(INSTANCES / f"{name}.json", Instance(cc.Problem(points, k, rules)))
        rows.append(certify(name, "instances/iris.csv"))
    with open(INSTANCES / "index.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
